/* match (left, right): whether any two values are equal. Numbers compare by value, so 1 is 1.0. */
#include "prim/text/text.h"

enum { LEFT, RIGHT };

static bool is_traced(const sn_value *operand) { return (operand->holds & HOLDS_TRACER) != 0; }

/* Comparing a traced value with what it can never equal is surely a mistake, so it is refused. */
static sn_value *match_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (!is_traced(in[LEFT]) && !is_traced(in[RIGHT]))
        return TYPE_BOOL;
    sn_type *left_type = sn_type_of(in[LEFT]);
    sn_type *right_type = sn_type_of(in[RIGHT]);
    if (type_is_number(left_type) && type_is_number(right_type))
        return TYPE_BOOL;

    sn_type *common = sn_type_unify(left_type, right_type);
    if (!failed(common))
        return TYPE_BOOL;
    if (common == out_of_memory())
        return common;
    release(common);
    return sn_fail(SN_FAULT_TYPE, "%s can never equal %s", SHOW(left_type), SHOW(right_type));
}

static sn_value *match_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *left = in[LEFT];
    sn_value *right = in[RIGHT];
    if (is_container(left) || is_container(right))
        return sn_bool(sn_equal(left, right)); /* Its type would take a pass over its items. */

    bool both_numbers = type_is_number(sn_type_of(left)) && type_is_number(sn_type_of(right));
    /* Two ints are compared exactly, since a float cannot hold every int. */
    bool both_ints = left->kind == SN_INT && right->kind == SN_INT;
    if (both_numbers && !both_ints)
        return sn_bool(sn_as_float(left) == sn_as_float(right));
    return sn_bool(sn_equal(left, right));
}

sn_prim match_prim = {
    .name = "match",
    .shape = two_operands,
    .type = match_type,
    .eval = match_eval,
    .eval_column = eval_each_row,
    .passes = passes_steering,
    .pull = pull_as_note,
};
