/* Emitting calls of the rules that a host has set. */
#include "derive/host_rule.h"
#include "derive/primitives.h"
#include "derive/types.h"

bool has_host_rules(const sn_prim *prim) {
    for (sn_rule rule = 0; rule < SN_RULE_COUNT; rule++) {
        if (prim->rules[rule] != NULL)
            return true;
    }
    return false;
}

bool lacks_batch_rule(const sn_eqn *eqn) {
    const sn_prim *prim = eqn->prim;
    if (!is_host(prim) || prim->rules[SN_RULE_BATCH] != NULL)
        return false;
    /* A custom function has its body to stand in for the rule. */
    if (prim->control != CONTROL_NONE)
        return false;
    /* Calls of rules, tools, pure calls and host calls in a derivative all run row by row. */
    bool goes_by_rows = (prim->flags & (SN_PRIM_TOOL | SN_PRIM_PURE)) != 0;
    return prim->base == NULL && !goes_by_rows && !eqn->rowwise;
}

bool require_host_rule(sn_builder *builder, const sn_eqn *eqn, sn_rule rule) {
    if (eqn->prim->rules[rule] != NULL)
        return true;
    builder_take(builder,
                 sn_fail(SN_FAULT_KEY, "the primitive %s has no %s rule; set one in %s_rules",
                         eqn->prim->name, rule_names[rule], rule_names[rule]));
    return false;
}

values emit_host_rule(sn_builder *builder, const sn_eqn *eqn, values operands, sn_rule rule,
                      const host_rule_call *call) {
    if (!require_host_rule(builder, eqn, rule) || build_failure(builder) != NULL)
        return (values){0};

    sn_value *params = builder_take(builder, closed_params(eqn, operands.items));
    sn_eqn rule_eqn = {
        .prim = eqn->prim->derived[rule],
        .in_shape = call->argument_shape,
        .params = params,
        .overlaps = eqn->overlaps,
    };
    sn_value *types = tree_of(builder, call->result_shape, call->result_types);
    return emit_as(builder, &rule_eqn, call->argument_leaves, types);
}

static values copy_inner_primal(sn_builder *builder, const sn_eqn *eqn, values operands,
                                void *unused) {
    (void)unused;
    return copy_primal(builder, eqn, operands);
}

values copy_primal(sn_builder *builder, const sn_eqn *eqn, values operands) {
    if (eqn->prim == &same_feedback_prim && eqn_flag(eqn, "shortcut"))
        return values_repeat(builder->pool, sn_bool(false), 1);

    bool runs_host_code = (eqn->effects & EFFECT_HOST) != 0;
    if (runs_host_code && eqn->prim->control != CONTROL_NONE)
        return rebuild(builder, eqn, operands, copy_inner_primal, NULL);
    if (!lacks_batch_rule(eqn))
        return emit_copy(builder, eqn, operands);

    sn_eqn marked = *eqn;
    marked.rowwise = true;
    return emit_copy(builder, &marked, operands);
}
