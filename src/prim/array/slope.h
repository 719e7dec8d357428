/* The chain rule, for operations whose results line up with their operands by broadcasting.
 *
 * Such an operation has a slope for each operand: a function that emits the partial derivative of
 * the result with respect to it. The rules here multiply tangents and feedback by the slopes. An
 * operand without a slope only steers.
 *
 * The order in which a slope emits is part of the program that a user sees. C leaves the order of a
 * call's arguments open, so no call may have two arguments that emit. */
#ifndef SN_PRIM_ARRAY_SLOPE_H
#define SN_PRIM_ARRAY_SLOPE_H

#include "prim/array/op.h"

/* Where a slope is taken. All of it is borrowed, and so is what a slope returns. */
struct slope_point {
    sn_builder *builder;
    sn_value *x; /* The first operand. */
    sn_value *y; /* The second operand, or NULL. */
    sn_value *result;
    sn_value *params; /* The equation's. */
};

/* ---- For writing slopes ---- */

/* Returns a constant float. */
sn_value *slope_constant(const slope_point *at, double number);

/* Emit an operation that has no params on one operand or two, and return its result. */
sn_value *emit_unary(const slope_point *at, number_op *op, sn_value *x);
sn_value *emit_binary(const slope_point *at, number_op *op, sn_value *x, sn_value *y);

/* ---- Common slopes ---- */

/* The constant 1. */
sn_value *slope_one(const slope_point *at);

/* That of a step function: no derivative passes, but a note does. */
sn_value *slope_flat(const slope_point *at);

/* The first operand, and the second. */
sn_value *slope_x(const slope_point *at);
sn_value *slope_y(const slope_point *at);

/* ---- The rules ---- */

/* Lets everything pass through an operand that has a slope, and only steering through another. */
passage slope_passes(const sn_eqn *eqn, size_t operand);

/* Gives the result the sum of each operand's tangent times its slope. */
void slope_push(derivation *rule);

/* Gives each operand the result's feedback times its slope. */
void slope_pull(derivation *rule);

/* All three, for the initialiser of an sn_prim. */
#define SLOPE_RULES .passes = slope_passes, .push = slope_push, .pull = slope_pull

#endif
