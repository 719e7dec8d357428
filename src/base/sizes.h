/* Small sums on sizes and counts, which C does not offer. */
#ifndef SN_BASE_SIZES_H
#define SN_BASE_SIZES_H

#include <stddef.h>

/* The number of elements of an array whose size the compiler knows. */
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns the smaller of two sizes. */
static inline size_t min_size(size_t a, size_t b) {
    if (a < b)
        return a;
    return b;
}

/* Returns the larger of two sizes. */
static inline size_t max_size(size_t a, size_t b) {
    if (a > b)
        return a;
    return b;
}

/* Returns the ending that a regular noun takes after `count`: "" or "s". */
static inline const char *plural_ending(size_t count) {
    if (count == 1)
        return "";
    return "s";
}

#endif
