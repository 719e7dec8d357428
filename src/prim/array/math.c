/* Trigonometric functions, exponentials, logarithms and roots, cell by cell. Each takes one operand
 * x, and gives floats. */
#include "prim/array/elementwise.h"
#include <math.h>

/* The slope of sin emits this, and its slope emits sin. */
extern number_op cos_op;

/* cos(x) */
static sn_value *sin_slope(const slope_point *at) { return emit_unary(at, &cos_op, at->x); }

number_op sin_op = {
    ELEMENTWISE("sin"),
    .arity = 1,
    .kernel = {.domain = CELLS_FLOATS, .on_float = sin},
    .slopes = {sin_slope},
};

/* -sin(x) */
static sn_value *cos_slope(const slope_point *at) {
    sn_value *sine = emit_unary(at, &sin_op, at->x);
    return emit_unary(at, &neg_op, sine);
}

number_op cos_op = {
    ELEMENTWISE("cos"),
    .arity = 1,
    .kernel = {.domain = CELLS_FLOATS, .on_float = cos},
    .slopes = {cos_slope},
};

/* 1 + result * result */
static sn_value *tan_slope(const slope_point *at) {
    sn_value *square = emit_binary(at, &mul_op, at->result, at->result);
    return emit_binary(at, &add_op, slope_constant(at, 1), square);
}

number_op tan_op = {
    ELEMENTWISE("tan"),
    .arity = 1,
    .kernel = {.domain = CELLS_FLOATS, .on_float = tan},
    .slopes = {tan_slope},
};

/* 1 - result * result */
static sn_value *tanh_slope(const slope_point *at) {
    sn_value *square = emit_binary(at, &mul_op, at->result, at->result);
    return emit_binary(at, &sub_op, slope_constant(at, 1), square);
}

number_op tanh_op = {
    ELEMENTWISE("tanh"),
    .arity = 1,
    .kernel = {.domain = CELLS_FLOATS, .on_float = tanh},
    .slopes = {tanh_slope},
};

static sn_value *exp_slope(const slope_point *at) { return at->result; }

number_op exp_op = {
    ELEMENTWISE("exp"),
    .arity = 1,
    .kernel = {.domain = CELLS_FLOATS, .on_float = exp},
    .slopes = {exp_slope},
};

/* exp(x) */
static sn_value *expm1_slope(const slope_point *at) { return emit_unary(at, &exp_op, at->x); }

number_op expm1_op = {
    ELEMENTWISE("expm1"),
    .arity = 1,
    .kernel = {.domain = CELLS_FLOATS, .on_float = expm1},
    .slopes = {expm1_slope},
};

/* x ** -1. Unlike 1 / x, this does not fail for the int 0. */
static sn_value *log_slope(const slope_point *at) {
    return emit_binary(at, &pow_op, at->x, slope_constant(at, -1));
}

number_op log_op = {
    ELEMENTWISE("log"),
    .arity = 1,
    .kernel = {.domain = CELLS_FLOATS, .on_float = log},
    .slopes = {log_slope},
};

/* 1 / (1 + x) */
static sn_value *log1p_slope(const slope_point *at) {
    sn_value *sum = emit_binary(at, &add_op, slope_constant(at, 1), at->x);
    return emit_binary(at, &div_op, slope_constant(at, 1), sum);
}

number_op log1p_op = {
    ELEMENTWISE("log1p"),
    .arity = 1,
    .kernel = {.domain = CELLS_FLOATS, .on_float = log1p},
    .slopes = {log1p_slope},
};

/* 1 / (2 * result) */
static sn_value *sqrt_slope(const slope_point *at) {
    sn_value *twice = emit_binary(at, &add_op, at->result, at->result);
    return emit_binary(at, &div_op, slope_constant(at, 1), twice);
}

number_op sqrt_op = {
    ELEMENTWISE("sqrt"),
    .arity = 1,
    .kernel = {.domain = CELLS_FLOATS, .on_float = sqrt},
    .slopes = {sqrt_slope},
};
