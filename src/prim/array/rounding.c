/* floor (x), ceil (x) and round (x), cell by cell. A float stays a float, and `round` takes a half
 * to the even number. */
#include "prim/array/elementwise.h"
#include <math.h>

static int64_t already_whole(int64_t x, arithmetic_fault *fault) {
    (void)fault;
    return x;
}

number_op floor_op = {
    ELEMENTWISE("floor"),
    .arity = 1,
    .kernel = {.domain = CELLS_ANY, .on_float = floor, .on_int = already_whole},
    .slopes = {slope_flat},
};

number_op ceil_op = {
    ELEMENTWISE("ceil"),
    .arity = 1,
    .kernel = {.domain = CELLS_ANY, .on_float = ceil, .on_int = already_whole},
    .slopes = {slope_flat},
};

number_op round_op = {
    ELEMENTWISE("round"),
    .arity = 1,
    .kernel = {.domain = CELLS_ANY, .on_float = nearbyint, .on_int = already_whole},
    .slopes = {slope_flat},
};
