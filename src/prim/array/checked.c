/* Checked arithmetic on ints, and its failures. */
#include "prim/array/checked.h"

int64_t checked_add(int64_t x, int64_t y, arithmetic_fault *fault) {
    int64_t sum;
    if (__builtin_add_overflow(x, y, &sum))
        *fault = ARITHMETIC_OVERFLOW;
    return sum;
}

int64_t checked_sub(int64_t x, int64_t y, arithmetic_fault *fault) {
    int64_t difference;
    if (__builtin_sub_overflow(x, y, &difference))
        *fault = ARITHMETIC_OVERFLOW;
    return difference;
}

int64_t checked_mul(int64_t x, int64_t y, arithmetic_fault *fault) {
    int64_t product;
    if (__builtin_mul_overflow(x, y, &product))
        *fault = ARITHMETIC_OVERFLOW;
    return product;
}

sn_value *arithmetic_failure(arithmetic_fault fault) {
    static const failure_info zero_division = {.reason = SN_REASON_ZERO_DIVISION};
    switch (fault) {
    case ARITHMETIC_OVERFLOW:
        return sn_fail(SN_FAULT_ARITHMETIC, "integer overflow");
    case ARITHMETIC_ZERO_DIVISION:
        return failure_new(SN_FAULT_ARITHMETIC, &zero_division, "division by zero");
    case ARITHMETIC_NEGATIVE_POWER:
        return sn_fail(SN_FAULT_ARITHMETIC, "an int has no negative power; make the base a float");
    case ARITHMETIC_OK:
        break;
    }
    return NULL;
}
