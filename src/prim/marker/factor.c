/* factor (weight) {name, counted}: multiplies the weight of the run, which sn_weighted gives out.
 * It has no result, and by itself only checks the weight. */
#include "prim/array/elementwise.h"
#include <math.h>

enum { WEIGHT };

static bool is_valid_weight(sn_value *weight) {
    if (!is_single_number(weight) || number_cell_type(weight) == TYPE_BOOL)
        return false;
    double size = first_cell(weight, AS_FLOATS).real;
    return size >= 0 && isfinite(size);
}

static sn_value *factor_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (!is_valid_weight(in[WEIGHT]))
        return sn_fail(SN_FAULT_ASSERT, "a factor must be a finite number of at least 0, not %s",
                       SHOW(in[WEIGHT]));
    return empty_tuple();
}

/* A constant is checked at once, and a tracer that may be a float is checked by the run. */
static sn_value *factor_type(const sn_eqn *eqn, sn_value *const *in) {
    const sn_value *weight = in[WEIGHT];
    if (weight->kind == SN_TRACER && type_fits(TYPE_FLOAT, carried_type(weight)))
        return empty_tuple();
    return factor_eval(eqn, in);
}

sn_prim factor_prim = {
    .name = "factor",
    .effects = EFFECT_FACTOR,
    .shape = one_operand,
    .type = factor_type,
    .eval = factor_eval,
    .multiplies = &mul_op.prim,
    .passes = passes_nothing,
};
