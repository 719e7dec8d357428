/* Arithmetic on 64-bit ints that notes what goes wrong.
 *
 * A function here sets `*fault` when it cannot give the right result, and never clears it. So a
 * kernel checks once, after its last cell. */
#ifndef SN_PRIM_ARRAY_CHECKED_H
#define SN_PRIM_ARRAY_CHECKED_H

#include "value/value.h"

typedef enum {
    ARITHMETIC_OK,
    ARITHMETIC_OVERFLOW,
    ARITHMETIC_ZERO_DIVISION,
    ARITHMETIC_NEGATIVE_POWER
} arithmetic_fault;

/* Return x + y, x - y and x * y. */
int64_t checked_add(int64_t x, int64_t y, arithmetic_fault *fault);
int64_t checked_sub(int64_t x, int64_t y, arithmetic_fault *fault);
int64_t checked_mul(int64_t x, int64_t y, arithmetic_fault *fault);

/* Returns the failure for a fault, or NULL for ARITHMETIC_OK. That for a division by zero has the
 * reason SN_REASON_ZERO_DIVISION, by which a host tells it from an overflow. */
sn_value *arithmetic_failure(arithmetic_fault fault);

#endif
