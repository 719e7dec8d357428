/* Elementwise arithmetic as Python does it, but in 64 bits: an int that overflows is a failure. */
#include "prim/array/elementwise.h"
#include <math.h>

/* ---- add (x, y), sub (x, y) and mul (x, y) ---- */

static double add_floats(double x, double y) { return x + y; }

number_op add_op = {
    ELEMENTWISE("add"),
    .arity = 2,
    .kernel = {.domain = CELLS_NUMBERS, .on_floats = add_floats, .on_ints = checked_add},
    .slopes = {slope_one, slope_one},
};

static double sub_floats(double x, double y) { return x - y; }

static sn_value *slope_minus_one(const slope_point *at) { return slope_constant(at, -1); }

number_op sub_op = {
    ELEMENTWISE("sub"),
    .arity = 2,
    .kernel = {.domain = CELLS_NUMBERS, .on_floats = sub_floats, .on_ints = checked_sub},
    .slopes = {slope_one, slope_minus_one},
};

static double mul_floats(double x, double y) { return x * y; }

number_op mul_op = {
    ELEMENTWISE("mul"),
    .arity = 2,
    .kernel = {.domain = CELLS_NUMBERS, .on_floats = mul_floats, .on_ints = checked_mul},
    .slopes = {slope_y, slope_x},
};

/* ---- div (x, y): always a float ---- */

static double div_floats(double x, double y) { return x / y; }

/* 1 / y */
static sn_value *div_slope_x(const slope_point *at) {
    return emit_binary(at, &div_op, slope_constant(at, 1), at->y);
}

/* -(result / y) */
static sn_value *div_slope_y(const slope_point *at) {
    sn_value *quotient = emit_binary(at, &div_op, at->result, at->y);
    return emit_unary(at, &neg_op, quotient);
}

number_op div_op = {
    ELEMENTWISE("div"),
    .arity = 2,
    .kernel = {.domain = CELLS_FLOATS, .divides = true, .on_floats = div_floats},
    .slopes = {div_slope_x, div_slope_y},
};

/* ---- floordiv (x, y) and rem (x, y) ----
 *
 * C rounds a quotient towards zero, and Python rounds it down. They differ when C's remainder has
 * another sign than y. The ints treat -1 apart, since INT64_MIN / -1 traps. */

static bool float_signs_differ(double remainder, double y) {
    return remainder != 0 && (remainder < 0) != (y < 0);
}

static bool int_signs_differ(int64_t remainder, int64_t y) {
    return remainder != 0 && (remainder < 0) != (y < 0);
}

static double floordiv_floats(double x, double y) {
    if (y == 0)
        return x / y;
    double remainder = fmod(x, y);
    double quotient = round((x - remainder) / y);
    if (float_signs_differ(remainder, y))
        quotient -= 1;
    if (quotient == 0)
        return copysign(0, x / y);
    return quotient;
}

static int64_t floordiv_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    if (y == -1)
        return checked_sub(0, x, fault);
    if (int_signs_differ(x % y, y))
        return x / y - 1;
    return x / y;
}

number_op floordiv_op = {
    ELEMENTWISE("floordiv"),
    .arity = 2,
    .kernel = {.domain = CELLS_NUMBERS,
               .divides = true,
               .on_floats = floordiv_floats,
               .on_ints = floordiv_ints},
    .slopes = {slope_flat, slope_flat},
};

static double rem_floats(double x, double y) {
    double remainder = fmod(x, y);
    if (remainder == 0)
        return copysign(0, y);
    if (float_signs_differ(remainder, y))
        return remainder + y;
    return remainder;
}

static int64_t rem_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    (void)fault;
    if (y == -1)
        return 0;
    int64_t remainder = x % y;
    if (int_signs_differ(remainder, y))
        return remainder + y;
    return remainder;
}

/* -(x // y), in floats */
static sn_value *rem_slope_y(const slope_point *at) {
    sn_value *float_x = emit_binary(at, &mul_op, at->x, slope_constant(at, 1));
    sn_value *quotient = emit_binary(at, &floordiv_op, float_x, at->y);
    return emit_unary(at, &neg_op, quotient);
}

number_op rem_op = {
    ELEMENTWISE("rem"),
    .arity = 2,
    .kernel = {.domain = CELLS_NUMBERS,
               .divides = true,
               .on_floats = rem_floats,
               .on_ints = rem_ints},
    .slopes = {slope_one, rem_slope_y},
};

/* ---- pow (x, y) ---- */

/* It squares x for each bit of y but the last, where an unused square could overflow. */
static int64_t pow_ints(int64_t x, int64_t y, arithmetic_fault *fault) {
    if (y < 0)
        *fault = ARITHMETIC_NEGATIVE_POWER;
    int64_t power = 1;
    for (; y > 0; y /= 2) {
        if (y % 2 == 1)
            power = checked_mul(power, x, fault);
        if (y > 1)
            x = checked_mul(x, x, fault);
    }
    return power;
}

/* x ** (y - 1) * y. Where both are 0 the base counts as 1, so that the slope is 0 and not NaN. */
static sn_value *pow_slope_x(const slope_point *at) {
    sn_value *x_is_zero = emit_is_zero(at, at->x);
    sn_value *y_is_zero = emit_is_zero(at, at->y);
    sn_value *both_are_zero = emit_binary(at, &and_op, x_is_zero, y_is_zero);
    sn_value *base = emit_select(at, both_are_zero, slope_constant(at, 1), at->x);
    sn_value *exponent = emit_binary(at, &sub_op, at->y, slope_constant(at, 1));
    sn_value *power = emit_binary(at, &pow_op, base, exponent);
    return emit_binary(at, &mul_op, power, at->y);
}

/* log(x) * result, or 0 where x is 0. */
static sn_value *pow_slope_y(const slope_point *at) {
    sn_value *base = emit_ones_for_zeros(at, at->x);
    sn_value *logarithm = emit_unary(at, &log_op, base);
    return emit_binary(at, &mul_op, logarithm, at->result);
}

number_op pow_op = {
    ELEMENTWISE("pow"),
    .arity = 2,
    .kernel = {.domain = CELLS_NUMBERS, .on_floats = pow, .on_ints = pow_ints},
    .slopes = {pow_slope_x, pow_slope_y},
};

/* ---- neg (x), sign (x) and abs (x) ---- */

static double neg_float(double x) { return -x; }

static int64_t neg_int(int64_t x, arithmetic_fault *fault) { return checked_sub(0, x, fault); }

number_op neg_op = {
    ELEMENTWISE("neg"),
    .arity = 1,
    .kernel = {.domain = CELLS_NUMBERS, .on_float = neg_float, .on_int = neg_int},
    .slopes = {slope_minus_one},
};

/* Either zero, and a NaN, is its own sign. */
static double sign_float(double x) {
    if (x > 0)
        return 1;
    if (x < 0)
        return -1;
    return x;
}

static int64_t sign_int(int64_t x, arithmetic_fault *fault) {
    (void)fault;
    if (x > 0)
        return 1;
    if (x < 0)
        return -1;
    return 0;
}

number_op sign_op = {
    ELEMENTWISE("sign"),
    .arity = 1,
    .kernel = {.domain = CELLS_NUMBERS, .on_float = sign_float, .on_int = sign_int},
    .slopes = {slope_flat},
};

static int64_t abs_int(int64_t x, arithmetic_fault *fault) {
    if (x < 0)
        return neg_int(x, fault);
    return x;
}

static sn_value *abs_slope(const slope_point *at) { return emit_unary(at, &sign_op, at->x); }

number_op abs_op = {
    ELEMENTWISE("abs"),
    .arity = 1,
    .kernel = {.domain = CELLS_NUMBERS, .on_float = fabs, .on_int = abs_int},
    .slopes = {abs_slope},
};
