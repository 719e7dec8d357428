/* or_default (optional, default): the first, or the second if the first is none. */
#include "prim/text/text.h"

enum { OPTIONAL, DEFAULT };

static sn_value *or_default_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_type *type = sn_type_of(in[OPTIONAL]);
    if (in[OPTIONAL]->kind == SN_NONE || type_is_none(type))
        return sn_type_of(in[DEFAULT]);
    return sn_type_unify(type_present(type), in[DEFAULT]);
}

static sn_value *or_default_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (in[OPTIONAL]->kind == SN_NONE)
        return retain(in[DEFAULT]);
    return retain(in[OPTIONAL]);
}

static sn_value *emit_is_none(derivation *rule) {
    sn_value *optional = values_get(rule->in, OPTIONAL);
    return emit_one(rule->builder, &match_prim, VALUES(optional, sn_none()), NULL);
}

/* The tangent is that of the operand that was chosen. */
static void or_default_push(derivation *rule) {
    sn_type *type = sn_type_of(primal(rule));
    sn_value *if_none = emit_retyped(rule->builder, values_get(rule->given, DEFAULT), type);
    sn_value *if_present = emit_retyped(rule->builder, values_get(rule->given, OPTIONAL), type);
    sn_value *is_none = emit_is_none(rule);
    rule->derived = emit_choice(rule->builder, is_none, VALUES(if_present), VALUES(if_none));
}

/* The feedback goes to the operand that was chosen, and the other gets a zero. */
static void or_default_pull(derivation *rule) {
    sn_value *feedback = values_get(rule->given, 0);
    sn_value *zero = zero_for(feedback);
    sn_value *is_none = emit_is_none(rule);
    rule->derived =
        emit_choice(rule->builder, is_none, VALUES(feedback, zero), VALUES(zero, feedback));
}

sn_prim or_default_prim = {
    .name = "or_default",
    .shape = two_operands,
    .type = or_default_type,
    .eval = or_default_eval,
    .eval_column = eval_each_row,
    .push = or_default_push,
    .pull = or_default_pull,
};
