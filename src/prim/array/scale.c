/* scale (feedback, factor) {about}: multiplies the two, and spreads or sums the product to the
 * extent of `about`. So this one operation applies slopes to both tangents and feedback. */
#include "prim/array/scale.h"
#include "derive/emit.h"
#include "prim/array/slope.h"
#include "prim/array/sweep.h"

enum { FEEDBACK, FACTOR, OPERAND_COUNT };

/* ---- The param `about` ---- */

static sn_type *about_type(const sn_eqn *eqn) { return sn_type_of(sn_field(eqn->params, "about")); }

sn_value *feedback_op_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_arity(eqn);
    if (failure != NULL)
        return failure;
    return feedback_type(eqn, in);
}

sn_type *derivative_type(const sn_eqn *eqn) { return type_with_cell(about_type(eqn), TYPE_FLOAT); }

sn_value *pass_feedback(const sn_eqn *eqn, sn_value *feedback) {
    if (is_zero(feedback))
        return sn_zero(about_type(eqn));
    return retain(feedback);
}

/* ---- scale ---- */

static sn_type *scale_result(const sn_eqn *eqn, sn_value *const *in) {
    sn_type *type = derivative_type(eqn);
    extent space = extent_of(type);
    sn_value *failure = broadcast_all(&space, in, OPERAND_COUNT);
    if (failure != NULL)
        return failure;
    if (type_is_number(type_cell(about_type(eqn))))
        return type;
    /* `about` tells no extent, so the product keeps its own. */
    return extent_type(&space, TYPE_FLOAT);
}

static sn_value *scale_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    (void)eqn;
    sweep cells = {.space = extent_of(type)};
    sn_value *failure = broadcast_all(&cells.space, in, OPERAND_COUNT);
    if (failure != NULL)
        return failure;
    const sweep_cursor *in_feedback = sweep_add(&cells, number_extent(in[FEEDBACK]));
    const sweep_cursor *in_factors = sweep_add(&cells, number_extent(in[FACTOR]));
    const sweep_cursor *in_result = sweep_add(&cells, extent_of(type));

    cell_reader feedback = cells_of(in[FEEDBACK], AS_FLOATS);
    cell_reader factors = cells_of(in[FACTOR], AS_FLOATS);
    /* Where a mask is false it hides even a NaN, as multiplying by 0 would not. */
    bool is_mask = number_cell_type(in[FACTOR]) == TYPE_BOOL;
    size_t count = extent_cells(&cells.space);
    for (size_t i = 0; i < count; i++) {
        double factor = read_cell(&factors, in_factors->cell).real;
        if (!is_mask || factor != 0)
            out[in_result->cell].real += read_cell(&feedback, in_feedback->cell).real * factor;
        sweep_step(&cells);
    }
    return NULL;
}

static bool is_single_false(sn_value *factor) {
    return factor->kind != SN_FLOAT && is_single_number(factor) &&
           number_cell_type(factor) == TYPE_BOOL && first_cell(factor, AS_STORED).integer == 0;
}

/* Does what scale_fill does for one float, which needs no extents. */
static sn_value *scale_float(sn_value *const *in) {
    double total = 0;
    total += sn_as_float(in[FEEDBACK]) * sn_as_float(in[FACTOR]);
    return sn_float(total);
}

static sn_value *scale_eval(const sn_eqn *eqn, sn_value *const *in) {
    if (is_single_false(in[FACTOR]))
        return sn_zero(about_type(eqn));
    if (!is_numeric(in[FEEDBACK]))
        return pass_feedback(eqn, in[FEEDBACK]);
    if (!is_numeric(in[FACTOR]))
        return sn_zero(about_type(eqn));
    if (is_plain_number(in[FEEDBACK]) && is_plain_number(in[FACTOR]) &&
        about_type(eqn) == TYPE_FLOAT)
        return scale_float(in);
    return op_compute(eqn, in);
}

number_op scale_op = {
    .prim = {.name = "scale",
             .type = feedback_op_type,
             .eval = scale_eval,
             .eval_column = eval_each_row,
             SLOPE_RULES},
    .arity = OPERAND_COUNT,
    .result = scale_result,
    .fill = scale_fill,
    .slopes = {[FEEDBACK] = slope_y, [FACTOR] = slope_x},
};

sn_value *emit_scale(sn_builder *builder, sn_value *feedback, sn_value *factor, sn_type *about) {
    if (is_zero(feedback))
        return sn_zero(about);
    return emit_one(builder, &scale_op.prim, VALUES(feedback, factor),
                    about_params(builder, about));
}
