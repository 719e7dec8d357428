#ifndef SN_IO_SHA256_H
#define SN_IO_SHA256_H

#include <stddef.h>

typedef struct {
    unsigned char bytes[32];
} digest;

digest sha256(const void *data, size_t size);

#endif
