/* Writing a file whole or not at all. */
#include "os/file.h"
#include "value/repr.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Closes `fd`. Gives 0, or the number of the error. */
static int write_all(int fd, const sn_value *text, bool sync) {
    int error = 0;
    for (size_t done = 0; !error && done < text->length;) {
        ssize_t size = write(fd, text->bytes + done, text->length - done);
        error = size < 0 && errno != EINTR ? errno : 0;
        done += size < 0 ? 0 : (size_t)size;
    }
    if (!error && sync && fsync(fd) && errno != EINVAL)
        error = errno;
    return close(fd) && !error ? errno : error;
}

/* Writes beside the file and renames, so that a reader finds the old text or the new. */
static int replace_file(const char *path, const sn_value *text) {
    static _Atomic unsigned serial;
    char target[PATH_MAX], draft[PATH_MAX + 48];
    struct stat old;
    bool exists = !stat(path, &old);
    if (exists && !S_ISREG(old.st_mode)) { /* a pipe or a device is not ours to replace */
        int fd = open(path, O_WRONLY | O_CLOEXEC);
        return fd < 0 ? errno : write_all(fd, text, false);
    }
    if (exists && (access(path, W_OK) || !(path = realpath(path, target))))
        return errno;
    const char *slash = strrchr(path, '/');
    int fd, folder = slash ? (int)(slash + 1 - path) : 0;
    do {
        snprintf(draft, sizeof draft, "%.*s.sennit-%d-%u", folder, path, (int)getpid(), serial++);
        fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (fd < 0 && errno == EEXIST);
    if (fd < 0)
        return errno;
    if (exists)
        fchmod(fd, old.st_mode & 0777);
    int error = write_all(fd, text, true);
    if (!error && rename(draft, path))
        error = errno;
    if (error)
        unlink(draft);
    return error;
}

sn_value *save_text(sn_value *text, const char *path) {
    if (text->kind != SN_TEXT)
        return failed(text) ? retain(text) : sn_fail(SN_FAULT_TYPE, "%s is not text", SHOW(text));
    int error = text->length > 1 << 30 ? EFBIG : replace_file(path, text);
    return error ? sn_fail(SN_FAULT_IO, "cannot write %s: %s", path, strerror(error)) : sn_none();
}
