/* Scratch files. They have no name, so they vanish when they are closed or the process dies. */
#ifndef SN_OS_SCRATCH_H
#define SN_OS_SCRATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Opens an empty scratch file for reading and writing. It lies beside the file `neighbour`, which
 * need not exist, or among the system's temporary files if that is NULL. Returns a descriptor for
 * the caller to close, or -1 with errno set. */
int scratch_file(const char *neighbour);

/* Writes all `size` bytes at `offset`, which may be past the file's end. On failure it returns
 * false with errno set. */
bool scratch_write(int fd, const void *bytes, size_t size, uint64_t offset);

/* Reads exactly `size` bytes from `offset`. On failure it returns false with errno set. */
bool scratch_read(int fd, void *bytes, size_t size, uint64_t offset);

#endif
