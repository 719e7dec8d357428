/* The ready derivative rules that many primitives share. */
#include "derive/rule.h"
#include "derive/host_rule.h"

sn_value *primal(derivation *rule) {
    rule->out = copy_primal(rule->builder, rule->eqn, rule->in);
    if (rule->eqn->out_count == 0)
        return NULL;
    return values_get(rule->out, 0);
}

passage passes_nothing(const sn_eqn *eqn, size_t operand) {
    (void)eqn;
    (void)operand;
    return PASSES_NOTHING;
}

passage passes_steering(const sn_eqn *eqn, size_t operand) {
    (void)eqn;
    (void)operand;
    return PASSES_STEERING;
}

passage passes_first(const sn_eqn *eqn, size_t operand) {
    (void)eqn;
    if (operand == 0)
        return PASSES_ALL;
    return PASSES_NOTHING;
}

void push_same(derivation *rule) {
    sn_builder *builder = rule->builder;
    const sn_eqn *eqn = rule->eqn;
    primal(rule);

    values operands = copy_of_values(builder, rule->given);
    for (size_t i = 0; i < operands.count; i++) {
        if (eqn->prim->passes != NULL && eqn->prim->passes(eqn, i) != PASSES_ALL)
            operands.items[i] = values_get(rule->in, i);
    }

    values types = feedback_types_of(builder, result_types(eqn));
    sn_value *tangent_types = tree_of(builder, out_shape_of(builder, eqn), types);
    rule->derived = emit_as(builder, eqn, operands, tangent_types);
}

void pull_each(derivation *rule) {
    sn_value *feedback = values_get(rule->given, 0);
    for (size_t i = 0; i < rule->derived.count; i++) {
        if (rule->wanted[i])
            rule->derived.items[i] = feedback;
    }
}

void pull_across(derivation *rule) {
    for (size_t i = 0; i < rule->given.count; i++)
        values_set(rule->derived, i, rule->given.items[i]);
}
