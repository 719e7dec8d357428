/* Copying the few bytes that most texts have, for which a call of memcpy costs more than the work.
 */
#ifndef SN_BASE_COPY_H
#define SN_BASE_COPY_H

#include <stddef.h>
#include <string.h>

/* Copies from `width` to twice as many bytes, as two runs of `width` bytes that may overlap. */
static inline void copy_both_ends(char *out, const char *bytes, size_t size, size_t width) {
    memcpy(out, bytes, width);
    memcpy(out + size - width, bytes + size - width, width);
}

/* Copies bytes to `out`, and returns the address that follows them. */
static inline char *copy_bytes(char *out, const char *bytes, size_t size) {
    if (size > 16)
        memcpy(out, bytes, size);
    else if (size >= 8)
        copy_both_ends(out, bytes, size, 8);
    else if (size >= 4)
        copy_both_ends(out, bytes, size, 4);
    else if (size >= 2)
        copy_both_ends(out, bytes, size, 2);
    else if (size == 1)
        *out = *bytes;
    return out + size;
}

#endif
