/* Elementwise operations: each cell of the result comes from one cell of each operand, and the
 * operands broadcast. One takes x, or x and y, and is defined by its kernel and its slopes. */
#ifndef SN_PRIM_ARRAY_ELEMENTWISE_H
#define SN_PRIM_ARRAY_ELEMENTWISE_H

#include "prim/array/slope.h"

/* The `result` and `fill` of an operation with a kernel, and its `eval` and `eval_column` rules,
 * which have a fast path for plain numbers. */
sn_type *elementwise_result(const sn_eqn *eqn, sn_value *const *in);
sn_value *elementwise_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out);
sn_value *elementwise_eval(const sn_eqn *eqn, sn_value *const *in);
void elementwise_column(const column_step *step);

/* What all elementwise operations share, for the initialiser of a number_op. */
#define ELEMENTWISE(op_name)                                                                       \
    .prim = {.name = (op_name),                                                                    \
             .type = op_type,                                                                      \
             .eval = elementwise_eval,                                                             \
             .eval_column = elementwise_column,                                                    \
             SLOPE_RULES},                                                                         \
    .takes_unknown_types = true, .result = elementwise_result, .fill = elementwise_fill

/* The operations that slopes in other files emit. */
extern number_op add_op;
extern number_op sub_op;
extern number_op mul_op;
extern number_op div_op;
extern number_op pow_op;
extern number_op neg_op;
extern number_op log_op;
extern number_op eq_op;
extern number_op lt_op;
extern number_op le_op;
extern number_op gt_op;
extern number_op ge_op;
extern number_op and_op;
extern number_op not_op;
extern number_op select_op;

/* For a slope: emits `select`, and returns its result. */
sn_value *emit_select(const slope_point *at, sn_value *condition, sn_value *if_true,
                      sn_value *if_false);

/* For a slope: emits the test whether each cell of `number` is 0. */
sn_value *emit_is_zero(const slope_point *at, sn_value *number);

/* For a slope: emits `number` with 1 in place of each 0, which is safe to divide by. */
sn_value *emit_ones_for_zeros(const slope_point *at, sn_value *number);

#endif
