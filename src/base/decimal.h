/* Numbers as decimal text, the same in every locale, and which floats can pass for integers. */
#ifndef SN_BASE_DECIMAL_H
#define SN_BASE_DECIMAL_H

#include "base/buffer.h"
#include <stdint.h>

/* Appends an integer. */
void buffer_int(buffer *out, int64_t number);

/* Appends a float as Python's repr writes it: with the fewest digits that read back as the same
 * number, and always with a point or an exponent. It may be "nan", "inf" or "-inf". */
void buffer_float(buffer *out, double number);

/* Whether a float is a whole number, and small enough that no rounding can have made it one. */
static inline bool is_exactly_whole(double number) {
    const double exact_limit = 0x1p53;
    return number > -exact_limit && number < exact_limit && number == (double)(int64_t)number;
}

#endif
