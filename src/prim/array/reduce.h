/* What the reductions share.
 *
 * A reduction broadcasts its operands, and folds the axes that its param `axes` names. They stay in
 * the result with size 1, so that it still lines up with the operands. Without that param it folds
 * all the axes, to an array of rank 0. */
#ifndef SN_PRIM_ARRAY_REDUCE_H
#define SN_PRIM_ARRAY_REDUCE_H

#include "prim/array/slope.h"
#include "prim/array/sweep.h"

typedef struct {
    extent space;  /* That of the operands, broadcast together. */
    extent result; /* The space, with size 1 for each folded axis. */
    extent fold;   /* The cells that make one cell of the result: size 1 for each other axis. */
} reduction;

/* Works out an equation's extents. Returns NULL, or a failure if its operands or axes are wrong. */
sn_value *plan_reduction(const sn_eqn *eqn, sn_value *const *in, reduction *plan);

/* Returns a reduction's result type, given its cell type. It fails as plan_reduction does. */
sn_type *reduction_type(const sn_eqn *eqn, sn_value *const *in, sn_type *cell_type);

/* A sweep over the space of a reduction. */
typedef struct {
    sweep cells;
    size_t count; /* The number of cells in the space. */
    const sweep_cursor *in_result;
    const sweep_cursor *in_fold; /* It counts the cells that go into one result, from 0. */
    const sweep_cursor *in_x;
    const sweep_cursor *in_y; /* NULL unless there is a second operand. */
} reduction_sweep;

/* Starts the sweep, which must then stay where it is. It fails as plan_reduction does. */
sn_value *start_reduction(const sn_eqn *eqn, sn_value *const *in, reduction_sweep *folding);

/* Sets each cell of a result of this type. */
void fill_with(const sn_type *type, sn_cell *out, sn_cell cell);

/* The slopes of other reductions emit this one. */
extern number_op reduce_sum_op;

/* For the slope of a reduction: emits another reduction over the same axes. */
sn_value *emit_reduction(const slope_point *at, number_op *op, sn_value *operand);

#endif
