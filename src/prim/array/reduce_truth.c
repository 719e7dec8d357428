/* reduce_and (x) {axes} and reduce_or (x) {axes}: whether all the cells of each fold are true, or
 * any is. A number is true unless it is 0. */
#include "prim/array/reduce.h"

enum { X, OPERAND_COUNT };

static sn_type *truth_result(const sn_eqn *eqn, sn_value *const *in) {
    return reduction_type(eqn, in, TYPE_BOOL);
}

/* Gives `deciding` for each fold that has a cell with that truth, and the opposite for the rest. */
static sn_value *fold_truths(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out,
                             bool deciding) {
    reduction_sweep folding;
    sn_value *failure = start_reduction(eqn, in, &folding);
    if (failure != NULL)
        return failure;

    fill_with(type, out, (sn_cell){.integer = !deciding});
    cell_reader numbers = cells_of(in[X], AS_FLOATS);
    for (size_t i = 0; i < folding.count; i++) {
        bool truth = read_cell(&numbers, folding.in_x->cell).real != 0;
        if (truth == deciding)
            out[folding.in_result->cell].integer = deciding;
        sweep_step(&folding.cells);
    }
    return NULL;
}

static sn_value *all_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    return fold_truths(eqn, in, type, out, false);
}

static sn_value *any_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    return fold_truths(eqn, in, type, out, true);
}

number_op reduce_and_op = {
    .prim = {.name = "reduce_and", OP_RULES, SLOPE_RULES},
    .arity = OPERAND_COUNT,
    .result = truth_result,
    .fill = all_fill,
};

number_op reduce_or_op = {
    .prim = {.name = "reduce_or", OP_RULES, SLOPE_RULES},
    .arity = OPERAND_COUNT,
    .result = truth_result,
    .fill = any_fill,
};
