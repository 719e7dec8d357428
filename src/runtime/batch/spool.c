/* Writing and reading spools. */
#include "runtime/batch/spool.h"
#include "base/memory.h"
#include "os/scratch.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { READ_AHEAD_BYTES = 4096 };

void spool_add(spool *self, const void *bytes, size_t size) {
    if (self->error != 0)
        return;
    if (!self->is_open) {
        self->fd = scratch_file(self->neighbour);
        self->is_open = self->fd >= 0;
    }
    if (self->is_open && scratch_write(self->fd, bytes, size, self->size))
        self->size += size;
    else
        self->error = errno;
}

size_t spool_read(spool *self, void *bytes, size_t size, uint64_t offset) {
    if (self->error != 0 || offset >= self->size)
        return 0;
    size = min_size(size, self->size - offset);
    if (scratch_read(self->fd, bytes, size, offset))
        return size;
    self->error = errno;
    return 0;
}

bool spool_read_line(spool *self, uint64_t *offset, buffer *line) {
    line->size = 0;
    if (*offset >= self->size)
        return false;

    const char *end = NULL;
    char ahead[READ_AHEAD_BYTES];
    while (end == NULL && *offset < self->size && self->error == 0) {
        size_t size = spool_read(self, ahead, sizeof ahead, *offset);
        end = memchr(ahead, '\n', size);
        if (end != NULL)
            size = (size_t)(end - ahead) + 1;
        buffer_add(line, ahead, size);
        *offset += size;
    }
    if (line->exhausted)
        self->error = ENOMEM;
    return self->error == 0;
}

sn_value *spool_failure(const spool *self) {
    if (self->error == 0)
        return NULL;
    if (self->error == ENOMEM)
        return out_of_memory();
    return sn_fail(SN_FAULT_STOPPED, "cannot keep a batch in a scratch file beside %s: %s",
                   self->neighbour, strerror(self->error));
}

void spool_clear(spool *self) {
    if (self->is_open)
        close(self->fd);
    *self = (spool){.neighbour = self->neighbour};
}
