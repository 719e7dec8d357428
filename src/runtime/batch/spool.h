/* A spool: a large document on its way to or from a provider, kept in a scratch file. */
#ifndef SN_RUNTIME_BATCH_SPOOL_H
#define SN_RUNTIME_BATCH_SPOOL_H

#include "base/buffer.h"
#include "value/value.h"

/* It starts zeroed, but for `neighbour`. Like a buffer, it remembers a failure for later. */
typedef struct {
    const char *neighbour; /* The file beside which it lies. */
    bool is_open;
    int fd;
    uint64_t size;
    int error; /* The errno of the first write or read that failed, or 0. */
} spool;

/* Appends bytes. */
void spool_add(spool *self, const void *bytes, size_t size);

/* Reads up to `size` bytes at `offset`, and returns how many. That is 0 after a failure. */
size_t spool_read(spool *self, void *bytes, size_t size, uint64_t offset);

/* Replaces the contents of `line` with the line at `*offset`, which it moves past that. It returns
 * false if there are no more, or after a failure. */
bool spool_read_line(spool *self, uint64_t *offset, buffer *line);

/* Returns NULL, or a failure that ends the run if something was not written or read. */
sn_value *spool_failure(const spool *self);

/* Closes the file, and leaves the spool empty and ready for more. */
void spool_clear(spool *self);

#endif
