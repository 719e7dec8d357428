/* Planning a reduction, and sweeping over it. */
#include "prim/array/reduce.h"

enum { X, Y };

/* Sets the plan's `result` and `fold` from its `space`. Returns NULL or a failure. */
static sn_value *fold_axes(reduction *plan, const sn_value *axes) {
    if (!is_container(axes))
        return sn_fail(SN_FAULT_TYPE, "axes must be a tuple, not %s", SHOW(axes));

    plan->result = plan->space;
    plan->fold = plan->space;
    for (size_t axis = 0; axis < plan->space.rank; axis++)
        plan->fold.dims[axis] = 1;

    for (size_t i = 0; i < axes->length; i++) {
        const sn_value *given = axes->items[i];
        size_t axis = (size_t)sn_as_int(given);
        if (given->kind != SN_INT || axis >= plan->space.rank)
            return sn_fail(SN_FAULT_VALUE, "the shape %s has no axis %s", SHOW_EXTENT(&plan->space),
                           SHOW(given));
        plan->result.dims[axis] = 1;
        plan->fold.dims[axis] = plan->space.dims[axis];
    }
    return NULL;
}

sn_value *plan_reduction(const sn_eqn *eqn, sn_value *const *in, reduction *plan) {
    *plan = (reduction){.space.is_array = true, .result.is_array = true};
    sn_value *failure = broadcast_all(&plan->space, in, eqn->in_count);
    if (failure != NULL)
        return failure;

    const sn_value *axes = sn_field(eqn->params, "axes");
    if (axes != NULL)
        return fold_axes(plan, axes);
    plan->fold = plan->space;
    return NULL;
}

sn_type *reduction_type(const sn_eqn *eqn, sn_value *const *in, sn_type *cell_type) {
    reduction plan;
    sn_value *failure = plan_reduction(eqn, in, &plan);
    if (failure != NULL)
        return failure;
    return extent_type(&plan.result, cell_type);
}

sn_value *start_reduction(const sn_eqn *eqn, sn_value *const *in, reduction_sweep *folding) {
    reduction plan;
    sn_value *failure = plan_reduction(eqn, in, &plan);
    if (failure != NULL)
        return failure;

    *folding = (reduction_sweep){.cells.space = plan.space, .count = extent_cells(&plan.space)};
    folding->in_result = sweep_add(&folding->cells, plan.result);
    folding->in_fold = sweep_add(&folding->cells, plan.fold);
    folding->in_x = sweep_add(&folding->cells, number_extent(in[X]));
    if (eqn->in_count > Y)
        folding->in_y = sweep_add(&folding->cells, number_extent(in[Y]));
    return NULL;
}

void fill_with(const sn_type *type, sn_cell *out, sn_cell cell) {
    size_t count = type_cell_count(type);
    for (size_t i = 0; i < count; i++)
        out[i] = cell;
}

sn_value *emit_reduction(const slope_point *at, number_op *op, sn_value *operand) {
    return emit_one(at->builder, &op->prim, VALUES(operand), at->params);
}
