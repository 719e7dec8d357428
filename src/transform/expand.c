/* Differentiating a derivative: the host rules in it are traced, and take their calls' place. */
#include "transform/derive.h"

/* Adds the primitives whose rules are active. */
static void find_rules(sn_builder *b, const activity *a, values *prims) {
    for (const sn_eqn *eqn = a->c->eqns; eqn && eqn < a->c->eqns + a->c->eqn_count; eqn++) {
        for (size_t i = 0; subs_of(a, eqn) && i < sub_count(eqn); i++)
            find_rules(b, subs_of(a, eqn)[i], prims);
        size_t known = 0;
        while (known < prims->count && prims->items[known]->object != eqn->prim->base)
            known++;
        if (eqn->prim->base && known == prims->count && equation_is_active(a, eqn))
            values_push(b->pool, prims,
                        builder_take(b, sn_int((int64_t)(intptr_t)eqn->prim->base)));
    }
}

static sn_value *trace_rule(sn_builder *b, const sn_eqn *eqn, sn_rule rule, sn_value *tree,
                            sn_value *params) {
    sn_value *function = eqn->prim->base->rules[rule];
    if (build_failure(b) || !function)
        return builder_take(
            b, sn_fail(SN_FAULT_KEY, "%s has no %s rule", eqn->prim->base->name, rule_names[rule]));
    return builder_take(b, sn_host_call(function, b, tree, params));
}

static sn_value *type_of_leaf(sn_value *leaf, void *unused) {
    (void)unused;
    return sn_type_of(leaf);
}

/* A residual that went through a loop or a switch is one value, of a type that only the forward
 * rule can tell. */
static sn_value *residual_tree(sn_builder *b, const sn_eqn *eqn, sn_value *residual,
                               sn_value *params) {
    sn_builder *aside = builder_child(b);
    values in = {0};
    for (size_t i = 0; i < eqn->out_count; i++)
        values_push(b->pool, &in, add_input(aside, type_primal(eqn->code->types[eqn->out + i])));
    sn_value *pair =
        trace_rule(aside, eqn, SN_RULE_PULL_FWD, tree_of(b, out_shape_of(b, eqn), in), params);
    sn_value *types = builder_take(
        b, tree_map(sn_item(pair, 1) ? pair->items[1] : sn_none(), type_of_leaf, NULL));
    return builder_take(b, bind_traced(b, &unpack_prim, residual,
                                       builder_take(b, sn_build("{s:v}", "types", types))));
}

static values expand_equation(sn_builder *b, const sn_eqn *eqn, values in, void *state) {
    const values *prims = state;
    size_t chosen = 0;
    while (chosen < prims->count && prims->items[chosen]->object != eqn->prim->base)
        chosen++;
    if (chosen == prims->count)
        return eqn->effects & EFFECT_HOST ? rebuild(b, eqn, in, expand_equation, state)
                                          : emit_copy(b, eqn, in);
    sn_value *params = builder_take(b, closed_params(eqn, in.items));
    bool backward = eqn->prim->role == SN_RULE_PULL_BWD;
    if (backward && !eqn->prim->base->control && values_get(in, 0)->kind == SN_TRACER)
        values_set(in, 0, residual_tree(b, eqn, values_get(in, 0), params));
    sn_value *result =
        trace_rule(b, eqn, eqn->prim->role,
                   tree_of(b, eqn->in_shape, values_slice(in, 0, eqn->own_count)), params);
    if (build_failure(b))
        return (values){0};
    sn_value *leaves =
        shape_leaves(out_shape_of(b, eqn), result, backward ? is_whole_feedback : NULL);
    leaves = builder_take(b, failure_prefixed(leaves, "the %s rule of %s: its result",
                                              rule_names[eqn->prim->role], eqn->prim->base->name));
    values out = values_concat(b->pool, items_of(leaves), (values){0});
    for (size_t i = 0; i < out.count; i++)
        if (type_is(eqn->code->types[eqn->out + i], SN_TYPE_FEEDBACK))
            out.items[i] = retyped(b, out.items[i], eqn->code->types[eqn->out + i]);
    return out;
}

activity *analyse_expanded(sn_builder *b, sn_ir **ir, const question *q) {
    for (size_t round = 0; round < SN_MAX_NESTING; round++) {
        activity *a = failed(*ir) ? NULL : analyse(b, code_of(*ir), q);
        values prims = {0};
        if (a && a->c->effects & EFFECT_HOST)
            find_rules(b, a, &prims);
        if (!prims.count)
            return a;
        size_t inputs = a->c->input_count;
        *ir = builder_take(b, rewrite(*ir, expand_equation, &prims));
        if (!failed(*ir) && code_of(*ir)->input_count != inputs)
            *ir = builder_take(b, sn_fail(SN_FAULT_UNSUPPORTED,
                                          "a rule that is differentiated cannot add a param"));
    }
    builder_take(b, sn_fail(SN_FAULT_VALUE, "rules call each other's derivatives without end"));
    return NULL;
}
