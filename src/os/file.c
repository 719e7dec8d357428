/* Writing a file whole or not at all. */
#include "os/file.h"
#include "os/path.h"
#include "value/repr.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NEW_FILE_MODE = 0666, /* The user's umask takes away from this. */
    PERMISSION_BITS = 0777,
    MAX_SAVED_TEXT_SIZE = 1 << 30
};

/* Creates an empty file under an unused name, which it stores in `draft->path`. The file is in the
 * target's folder, because a rename cannot cross file systems. Returns its descriptor, or -1. */
static int create_draft_file(file_draft *draft) {
    static _Atomic unsigned next_serial;

    int folder_size = 0;
    const char *last_slash = strrchr(draft->target, '/');
    if (last_slash != NULL)
        folder_size = (int)(last_slash + 1 - draft->target);

    for (;;) {
        unsigned serial = atomic_fetch_add(&next_serial, 1);
        snprintf(draft->path, sizeof draft->path, "%.*s.sennit-%d-%u", folder_size, draft->target,
                 (int)getpid(), serial);
        int fd = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
}

int file_draft_open(file_draft *draft, const char *path) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    int error = resolve_file_path(path, draft->target);
    if (error != 0)
        return error;

    int fd = create_draft_file(draft);
    if (fd < 0)
        return errno;
    if (exists)
        fchmod(fd, old.st_mode & PERMISSION_BITS);

    draft->stream = fdopen(fd, "w");
    if (draft->stream == NULL) {
        error = errno;
        close(fd);
        unlink(draft->path);
    }
    return error;
}

/* Waits until all that was written to a stream is on the disk. Returns 0 or an errno. */
static int flush_to_disk(FILE *stream) {
    if (fflush(stream) != 0 || ferror(stream))
        return errno != 0 ? errno : EIO;
    /* EINVAL comes from a file system that cannot be asked to do this. */
    if (fsync(fileno(stream)) != 0 && errno != EINVAL)
        return errno;
    return 0;
}

int file_draft_commit(file_draft *draft) {
    int error = flush_to_disk(draft->stream);
    if (error != 0) {
        file_draft_discard(draft);
        return error;
    }

    if (fclose(draft->stream) != 0 || rename(draft->path, draft->target) != 0) {
        error = errno;
        unlink(draft->path);
    }
    return error;
}

void file_draft_discard(file_draft *draft) {
    fclose(draft->stream);
    unlink(draft->path);
}

/* ---- Saving a text. The next three functions return 0 or an errno. ---- */

static int write_all(int fd, const sn_value *text) {
    size_t done = 0;
    while (done < text->length) {
        ssize_t count = write(fd, text->bytes + done, text->length - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int write_in_place(const sn_value *text, const char *path) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = write_all(fd, text);
    if (close(fd) != 0 && error == 0)
        error = errno;
    return error;
}

static int write_text(const sn_value *text, const char *path) {
    if (text->length > MAX_SAVED_TEXT_SIZE)
        return EFBIG;

    struct stat old;
    if (stat(path, &old) == 0) {
        /* A pipe or a device is not ours to replace. */
        if (!S_ISREG(old.st_mode))
            return write_in_place(text, path);
        /* A rename would replace even a file that its owner has made read-only. */
        if (access(path, W_OK) != 0)
            return errno;
    }

    file_draft draft = {0};
    int error = file_draft_open(&draft, path);
    if (error != 0)
        return error;
    fwrite(text->bytes, 1, text->length, draft.stream);
    return file_draft_commit(&draft);
}

static sn_value *unwritable(const char *path, int error) {
    return sn_fail(SN_FAULT_IO, "cannot write %s: %s", path, strerror(error));
}

sn_value *save_text(sn_value *text, const char *path) {
    if (failed(text))
        return retain(text);
    if (text->kind != SN_TEXT)
        return sn_fail(SN_FAULT_TYPE, "%s is not text", SHOW(text));

    int error = write_text(text, path);
    if (error != 0)
        return unwritable(path, error);
    return NULL;
}

/* ---- Checking beforehand ---- */

/* Returns 0, or the errno that write_text would give however short the text. */
static int probe_path(const char *path) {
    struct stat old;
    if (stat(path, &old) == 0) {
        if (S_ISDIR(old.st_mode))
            return EISDIR;
        if (access(path, W_OK) != 0)
            return errno;
        if (!S_ISREG(old.st_mode))
            return 0;
    }

    char resolved[PATH_MAX];
    int error = resolve_file_path(path, resolved);
    if (error != 0)
        return error;
    return check_folder_of(resolved);
}

sn_value *check_can_save(const char *path) {
    int error = probe_path(path);
    if (error != 0)
        return unwritable(path, error);
    return NULL;
}
