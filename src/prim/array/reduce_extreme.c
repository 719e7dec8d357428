/* Reductions that choose the largest or the smallest cell of each fold. The first of equal cells
 * wins, and a NaN beats any number. */
#include "prim/array/elementwise.h"
#include "prim/array/reduce.h"
#include <math.h>

enum { X, OPERAND_COUNT };

typedef enum { LARGEST, SMALLEST } extreme;

/* Does what reduction_type does, but also refuses a fold without cells. */
static sn_type *choice_type(const sn_eqn *eqn, sn_value *const *in, sn_type *cell_type) {
    reduction plan;
    sn_value *failure = plan_reduction(eqn, in, &plan);
    if (failure != NULL)
        return failure;
    if (extent_cells(&plan.fold) == 0)
        return sn_fail(SN_FAULT_VALUE, "there is nothing to choose from in an array of shape %s",
                       SHOW_EXTENT(&plan.space));
    return extent_type(&plan.result, cell_type);
}

static bool float_beats(double candidate, double best, extreme sought) {
    if (isnan(best))
        return false;
    if (isnan(candidate))
        return true;
    if (sought == LARGEST)
        return candidate > best;
    return candidate < best;
}

static bool beats(sn_cell candidate, sn_cell best, cell_reading reading, extreme sought) {
    if (reading == AS_FLOATS)
        return float_beats(candidate.real, best.real, sought);
    if (sought == LARGEST)
        return candidate.integer > best.integer;
    return candidate.integer < best.integer;
}

/* Stores the winner of each fold in `winners`, and its place within the fold in `places`, unless
 * that is NULL. Returns NULL or a failure. */
static sn_value *find_extremes(const sn_eqn *eqn, sn_value *const *in, extreme sought,
                               sn_cell *winners, sn_cell *places) {
    reduction_sweep folding;
    sn_value *failure = start_reduction(eqn, in, &folding);
    if (failure != NULL)
        return failure;

    cell_reading reading = reading_for(number_cell_type(in[X]));
    cell_reader candidates = cells_of(in[X], reading);
    for (size_t i = 0; i < folding.count; i++) {
        size_t fold = folding.in_result->cell;
        size_t place = folding.in_fold->cell;
        sn_cell candidate = read_cell(&candidates, folding.in_x->cell);
        if (place == 0 || beats(candidate, winners[fold], reading, sought)) {
            winners[fold] = candidate;
            if (places != NULL)
                places[fold].integer = (int64_t)place;
        }
        sweep_step(&folding.cells);
    }
    return NULL;
}

/* ---- reduce_max (x) {axes} and reduce_min (x) {axes}: the winning cells ---- */

static sn_type *winner_result(const sn_eqn *eqn, sn_value *const *in) {
    return choice_type(eqn, in, widest_cell(TYPE_BOOL, in, OPERAND_COUNT));
}

static sn_value *max_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    (void)type;
    return find_extremes(eqn, in, LARGEST, out, NULL);
}

static sn_value *min_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    (void)type;
    return find_extremes(eqn, in, SMALLEST, out, NULL);
}

/* The cells that equal the result share its derivative evenly. They are counted in floats. */
static sn_value *winner_slope(const slope_point *at) {
    sn_value *wins = emit_binary(at, &eq_op, at->x, at->result);
    sn_value *counted = emit_binary(at, &eq_op, at->x, at->result);
    sn_value *ones = emit_binary(at, &mul_op, counted, slope_constant(at, 1));
    sn_value *winner_count = emit_reduction(at, &reduce_sum_op, ones);
    return emit_binary(at, &div_op, wins, winner_count);
}

number_op reduce_max_op = {
    .prim = {.name = "reduce_max", OP_RULES, SLOPE_RULES},
    .arity = OPERAND_COUNT,
    .result = winner_result,
    .fill = max_fill,
    .slopes = {[X] = winner_slope},
};

number_op reduce_min_op = {
    .prim = {.name = "reduce_min", OP_RULES, SLOPE_RULES},
    .arity = OPERAND_COUNT,
    .result = winner_result,
    .fill = min_fill,
    .slopes = {[X] = winner_slope},
};

/* ---- argmax (x) {axes} and argmin (x) {axes}: their places within each fold ---- */

static sn_type *place_result(const sn_eqn *eqn, sn_value *const *in) {
    return choice_type(eqn, in, TYPE_INT);
}

static sn_value *find_places(const sn_eqn *eqn, sn_value *const *in, extreme sought,
                             size_t fold_count, sn_cell *places) {
    sn_cell *winners = mem_zeroed(fold_count, sizeof *winners);
    if (winners == NULL)
        return out_of_memory();
    sn_value *failure = find_extremes(eqn, in, sought, winners, places);
    mem_free(winners);
    return failure;
}

static sn_value *argmax_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    return find_places(eqn, in, LARGEST, type_cell_count(type), out);
}

static sn_value *argmin_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    return find_places(eqn, in, SMALLEST, type_cell_count(type), out);
}

number_op argmax_op = {
    .prim = {.name = "argmax", OP_RULES, SLOPE_RULES},
    .arity = OPERAND_COUNT,
    .result = place_result,
    .fill = argmax_fill,
};

number_op argmin_op = {
    .prim = {.name = "argmin", OP_RULES, SLOPE_RULES},
    .arity = OPERAND_COUNT,
    .result = place_result,
    .fill = argmin_fill,
};
