/* and (x, y), or (x, y), xor (x, y) and not (x), cell by cell: logic on bools, and the same on each
 * bit of ints. They have no slopes, so their operands only steer. */
#include "prim/array/elementwise.h"

static int64_t and_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    (void)fault;
    return x & y;
}

number_op and_op = {
    ELEMENTWISE("and"),
    .arity = 2,
    .kernel = {.domain = CELLS_BITS, .on_ints = and_ints},
};

static int64_t or_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    (void)fault;
    return x | y;
}

number_op or_op = {
    ELEMENTWISE("or"),
    .arity = 2,
    .kernel = {.domain = CELLS_BITS, .on_ints = or_ints},
};

static int64_t xor_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    (void)fault;
    return x ^ y;
}

number_op xor_op = {
    ELEMENTWISE("xor"),
    .arity = 2,
    .kernel = {.domain = CELLS_BITS, .on_ints = xor_ints},
};

static int64_t not_int(int64_t x, arithmetic_fault *fault) {
    (void)fault;
    return ~x;
}

number_op not_op = {
    ELEMENTWISE("not"),
    .arity = 1,
    .kernel = {.domain = CELLS_BITS, .on_int = not_int},
};
