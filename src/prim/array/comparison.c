/* Elementwise tests, which give bools, and the choice of the larger or the smaller number. */
#include "prim/array/elementwise.h"
#include <math.h>

/* ---- eq, ne, lt, le, gt and ge (x, y). They have no slopes, so their operands only steer. ---- */

static double eq_floats(double x, double y) { return x == y; }

static int64_t eq_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    (void)fault;
    return x == y;
}

number_op eq_op = {
    ELEMENTWISE("eq"),
    .arity = 2,
    .kernel = {.domain = CELLS_ANY,
               .gives_bools = true,
               .on_floats = eq_floats,
               .on_ints = eq_ints},
};

static double ne_floats(double x, double y) { return x != y; }

static int64_t ne_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    (void)fault;
    return x != y;
}

number_op ne_op = {
    ELEMENTWISE("ne"),
    .arity = 2,
    .kernel = {.domain = CELLS_ANY,
               .gives_bools = true,
               .on_floats = ne_floats,
               .on_ints = ne_ints},
};

static double lt_floats(double x, double y) { return x < y; }

static int64_t lt_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    (void)fault;
    return x < y;
}

number_op lt_op = {
    ELEMENTWISE("lt"),
    .arity = 2,
    .kernel = {.domain = CELLS_ANY,
               .gives_bools = true,
               .on_floats = lt_floats,
               .on_ints = lt_ints},
};

static double le_floats(double x, double y) { return x <= y; }

static int64_t le_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    (void)fault;
    return x <= y;
}

number_op le_op = {
    ELEMENTWISE("le"),
    .arity = 2,
    .kernel = {.domain = CELLS_ANY,
               .gives_bools = true,
               .on_floats = le_floats,
               .on_ints = le_ints},
};

static double gt_floats(double x, double y) { return x > y; }

static int64_t gt_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    (void)fault;
    return x > y;
}

number_op gt_op = {
    ELEMENTWISE("gt"),
    .arity = 2,
    .kernel = {.domain = CELLS_ANY,
               .gives_bools = true,
               .on_floats = gt_floats,
               .on_ints = gt_ints},
};

static double ge_floats(double x, double y) { return x >= y; }

static int64_t ge_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    (void)fault;
    return x >= y;
}

number_op ge_op = {
    ELEMENTWISE("ge"),
    .arity = 2,
    .kernel = {.domain = CELLS_ANY,
               .gives_bools = true,
               .on_floats = ge_floats,
               .on_ints = ge_ints},
};

/* ---- is_finite (x) and isnan (x). Every int is a finite float. ---- */

static double is_finite_float(double x) { return isfinite(x) != 0; }

number_op is_finite_op = {
    ELEMENTWISE("is_finite"),
    .arity = 1,
    .kernel = {.domain = CELLS_FLOATS, .gives_bools = true, .on_float = is_finite_float},
};

static double isnan_float(double x) { return isnan(x) != 0; }

number_op isnan_op = {
    ELEMENTWISE("isnan"),
    .arity = 1,
    .kernel = {.domain = CELLS_FLOATS, .gives_bools = true, .on_float = isnan_float},
};

/* ---- max (x, y) and min (x, y). A NaN wins, and of two equal numbers x gets the feedback. ---- */

static double max_floats(double x, double y) {
    if (x >= y || isnan(x))
        return x;
    return y;
}

static int64_t max_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    (void)fault;
    if (x >= y)
        return x;
    return y;
}

static sn_value *max_slope_x(const slope_point *at) {
    return emit_binary(at, &ge_op, at->x, at->y);
}

static sn_value *max_slope_y(const slope_point *at) {
    return emit_binary(at, &lt_op, at->x, at->y);
}

number_op max_op = {
    ELEMENTWISE("max"),
    .arity = 2,
    .kernel = {.domain = CELLS_ANY, .on_floats = max_floats, .on_ints = max_ints},
    .slopes = {max_slope_x, max_slope_y},
};

static double min_floats(double x, double y) {
    if (x <= y || isnan(x))
        return x;
    return y;
}

static int64_t min_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    (void)fault;
    if (x <= y)
        return x;
    return y;
}

static sn_value *min_slope_x(const slope_point *at) {
    return emit_binary(at, &le_op, at->x, at->y);
}

static sn_value *min_slope_y(const slope_point *at) {
    return emit_binary(at, &gt_op, at->x, at->y);
}

number_op min_op = {
    ELEMENTWISE("min"),
    .arity = 2,
    .kernel = {.domain = CELLS_ANY, .on_floats = min_floats, .on_ints = min_ints},
    .slopes = {min_slope_x, min_slope_y},
};
