/* Scratch files. */
#include "os/scratch.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    if (folder == NULL || folder[0] == '\0')
        return "/tmp";
    return folder;
}

int scratch_file(const char *neighbour) {
    char name[PATH_MAX + sizeof "/sennit.XXXXXX"];
    if (neighbour != NULL)
        snprintf(name, sizeof name, "%s.XXXXXX", neighbour);
    else
        snprintf(name, sizeof name, "%s/sennit.XXXXXX", temporary_folder());

    int fd = mkostemp(name, O_CLOEXEC);
    if (fd >= 0)
        unlink(name);
    return fd;
}

bool scratch_write(int fd, const void *bytes, size_t size, uint64_t offset) {
    size_t done = 0;
    while (done < size) {
        ssize_t count = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool scratch_read(int fd, void *bytes, size_t size, uint64_t offset) {
    ssize_t count = pread(fd, bytes, size, (off_t)offset);
    if (count < 0)
        return false;
    if ((size_t)count < size) {
        errno = EIO;
        return false;
    }
    return true;
}
