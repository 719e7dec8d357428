/* The hash by which the journal knows a request. */
#ifndef SN_BASE_SHA256_H
#define SN_BASE_SHA256_H

#include <stddef.h>

typedef struct {
    unsigned char bytes[32];
} digest;

/* Returns the SHA-256 of `size` bytes. `data` is not NULL, even if `size` is 0. */
digest sha256(const void *data, size_t size);

#endif
