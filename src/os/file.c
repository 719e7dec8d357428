/* Writing a file whole or not at all. */
#include "os/file.h"
#include "base/unicode.h"
#include "os/path.h"
#include "value/repr.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NEW_FILE_MODE = 0666, /* The user's umask takes away from this. */
    PERMISSION_BITS = 0777,
    MAX_NAME_IN_DRAFT = 200, /* A file's name has room for 255 bytes. */
    MAX_SAVED_TEXT_SIZE = 1 << 30
};

/* ---- Drafts ----
 *
 * The drafts of NAME are .NAME.0.part, .NAME.1.part and so on, and a writer takes the first that is
 * free. It holds a lock on it, so a draft without one was left by a writer that was killed. */

/* Stores the path of draft `number` in `draft->path`. It is in the target's folder, because a
 * rename cannot cross file systems. */
static void name_draft(file_draft *draft, unsigned number) {
    const char *name = draft->target;
    const char *last_slash = strrchr(name, '/');
    if (last_slash != NULL)
        name = last_slash + 1;

    size_t name_size = strnlen(name, MAX_NAME_IN_DRAFT);
    while (name_size > 0 && is_continuation_byte(name[name_size]))
        name_size--;
    snprintf(draft->path, sizeof draft->path, "%.*s.%.*s.%u.part", (int)(name - draft->target),
             draft->target, (int)name_size, name, number);
}

/* Whether `path` still leads to an open file, which another writer may have removed or renamed. */
static bool is_still_at(int fd, const char *path) {
    struct stat opened;
    struct stat named;
    if (fstat(fd, &opened) != 0 || lstat(path, &named) != 0)
        return false;
    return opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

static void remove_if_abandoned(const char *path) {
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 && is_still_at(fd, path))
        unlink(path);
    close(fd);
}

static void remove_abandoned_drafts(file_draft *draft) {
    /* Writers that ran together leave gaps in the numbers, so the first few are always tried. */
    enum { ALWAYS_TRIED = 8 };
    for (unsigned number = 0;; number++) {
        name_draft(draft, number);
        if (access(draft->path, F_OK) == 0)
            remove_if_abandoned(draft->path);
        else if (number >= ALWAYS_TRIED)
            return;
    }
}

/* Locks a draft that has just been created. Returns false if another writer has come first, and
 * taken it for an abandoned one. On a file system without locks no writer does that. */
static bool lock_new_draft(int fd, const char *path) {
    if (flock(fd, LOCK_EX | LOCK_NB) != 0)
        return errno != EWOULDBLOCK;
    return is_still_at(fd, path);
}

/* Creates an empty draft, and stores its path in `draft->path`. Returns its descriptor, or -1. */
static int create_draft_file(file_draft *draft) {
    remove_abandoned_drafts(draft);
    for (unsigned number = 0;; number++) {
        name_draft(draft, number);
        int fd = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
        if (fd < 0 && errno != EEXIST)
            return -1;
        if (fd < 0)
            continue;
        if (lock_new_draft(fd, draft->path))
            return fd;
        close(fd);
    }
}

void file_remove_abandoned_drafts(const char *path) {
    file_draft draft;
    if (resolve_file_path(path, draft.target) == 0)
        remove_abandoned_drafts(&draft);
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
        unlink(draft->path);
        close(fd);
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
    /* Closing gives up the lock, so it comes last. By then it has nothing left to write. */
    if (error == 0 && rename(draft->path, draft->target) != 0)
        error = errno;
    if (error != 0)
        unlink(draft->path);
    fclose(draft->stream);
    return error;
}

void file_draft_discard(file_draft *draft) {
    unlink(draft->path);
    fclose(draft->stream);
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
