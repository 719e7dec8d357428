/* Differentiating a derivative.
 *
 * A derivative calls the host's rules as black boxes, and those have no rules of their own. So
 * before a second derivative passes through such a call, the rule is traced, and the equations that
 * it records take the call's place. They may call further rules, so this repeats until no active
 * call of a rule is left. */
#include "transform/expand.h"
#include "derive/emit.h"
#include "derive/types.h"
#include "transform/equation.h"

/* ---- Choosing what to expand ---- */

/* A list of host primitives, which lives in the builder's pool. NULL is the empty list. */
typedef struct prim_list {
    const sn_prim *prim;
    struct prim_list *next;
} prim_list;

static bool prim_list_has(const prim_list *list, const sn_prim *prim) {
    for (; list != NULL; list = list->next) {
        if (list->prim == prim)
            return true;
    }
    return false;
}

static void prim_list_add(sn_builder *builder, prim_list **list, const sn_prim *prim) {
    prim_list *link = pool_alloc(builder->pool, 1, sizeof *link);
    if (link == NULL)
        return;
    *link = (prim_list){.prim = prim, .next = *list};
    *list = link;
}

/* Lists each primitive that has an active call of one of its rules. All the calls of its rules are
 * then expanded, since a traced backward rule needs the residual of a traced forward rule. */
static void find_active_rules(sn_builder *builder, const activity *active, prim_list **found) {
    const code *program = activity_code(active);
    for (size_t i = 0; i < program->eqn_count; i++) {
        const sn_eqn *eqn = &program->eqns[i];
        if (is_entered(active, eqn)) {
            for (size_t sub = 0; sub < sub_count(eqn); sub++)
                find_active_rules(builder, sub_activity(active, eqn, sub), found);
        }
        if (is_fixpoint_eqn(eqn))
            find_active_rules(builder, step_activity(active, eqn), found);

        const sn_prim *base = eqn->prim->base;
        if (base != NULL && !prim_list_has(*found, base) && equation_is_active(active, eqn))
            prim_list_add(builder, found, base);
    }
}

/* ---- Expanding one call ---- */

/* Traces a rule of the primitive `base` on `argument`, and returns the rule's result. */
static sn_value *trace_rule(sn_builder *builder, const sn_prim *base, sn_rule rule,
                            sn_value *argument, sn_value *params) {
    if (build_failure(builder) != NULL)
        return build_failure(builder);
    sn_value *function = base->rules[rule];
    if (function == NULL)
        return builder_take(
            builder, sn_fail(SN_FAULT_KEY, "%s has no %s rule", base->name, rule_names[rule]));
    return builder_take(builder, sn_host_call(function, builder, argument, params));
}

static sn_value *type_of_leaf(sn_value *leaf, void *unused) {
    (void)unused;
    return sn_type_of(leaf);
}

/* Returns the types in the residual that `backward_call` takes. Only the forward rule can tell
 * them, so it is traced on a builder whose equations are thrown away. */
static sn_value *residual_types(sn_builder *builder, const sn_eqn *backward_call,
                                sn_value *params) {
    /* The backward rule gives feedback on each leaf of the forward rule's argument. */
    sn_builder *scratch = builder_child(builder);
    values feedback_types = result_types(backward_call);
    values leaves = {0};
    for (size_t i = 0; i < feedback_types.count; i++) {
        sn_value *leaf = add_input(scratch, type_primal(feedback_types.items[i]));
        values_push(builder->pool, &leaves, leaf);
    }
    sn_value *argument = tree_of(builder, out_shape_of(builder, backward_call), leaves);

    sn_value *result_and_residual =
        trace_rule(scratch, backward_call->prim->base, SN_RULE_PULL_FWD, argument, params);
    sn_value *residual = sn_item(result_and_residual, 1);
    if (residual == NULL)
        return sn_none();
    return builder_take(builder, tree_map(residual, type_of_leaf, NULL));
}

/* A residual that went through a loop or a switch has become one value. This returns it as the tree
 * that the backward rule expects. */
static sn_value *unpack_residual(sn_builder *builder, const sn_eqn *backward_call,
                                 sn_value *residual, sn_value *params) {
    sn_value *types = residual_types(builder, backward_call, params);
    sn_value *unpack_params = builder_take(builder, sn_build("{s:v}", "types", types));
    return builder_take(builder, bind_traced(builder, &unpack_prim, residual, unpack_params));
}

/* Returns a value for each result of `call`, from the tree that its traced rule gave. */
static values results_of_rule(sn_builder *builder, const sn_eqn *call, sn_value *tree) {
    const sn_prim *prim = call->prim;
    spread_rule spreads = NULL;
    if (prim->role == SN_RULE_PULL_BWD)
        spreads = is_whole_feedback;
    sn_value *leaves = shape_leaves(out_shape_of(builder, call), tree, spreads);
    leaves = failure_prefixed(leaves, "the %s rule of %s: its result", rule_names[prim->role],
                              prim->base->name);
    leaves = builder_take(builder, leaves);

    values results = copy_of_values(builder, items_of(leaves));
    for (size_t i = 0; i < results.count; i++) {
        sn_type *type = eqn_result_type(call, i);
        if (type_is(type, SN_TYPE_FEEDBACK))
            results.items[i] = emit_retyped(builder, results.items[i], type);
    }
    return results;
}

static values expand_call(sn_builder *builder, const sn_eqn *call, values operands) {
    const sn_prim *prim = call->prim;
    sn_value *params = builder_take(builder, closed_params(call, operands.items));

    /* A custom function's residual is its operands and results, which are a tree already. */
    if (prim->role == SN_RULE_PULL_BWD && prim->base->control == CONTROL_NONE) {
        sn_value *residual = values_get(operands, 0);
        if (residual->kind == SN_TRACER)
            values_set(operands, 0, unpack_residual(builder, call, residual, params));
    }

    sn_value *argument = tree_of(builder, call->in_shape, without_extras(call, operands));
    sn_value *result = trace_rule(builder, prim->base, prim->role, argument, params);
    if (build_failure(builder) != NULL)
        return (values){0};
    return results_of_rule(builder, call, result);
}

/* ---- Whole programs ---- */

/* `state` is the prim_list of the primitives whose rules are to be expanded. */
static values expand_equation(sn_builder *builder, const sn_eqn *eqn, values operands,
                              void *state) {
    const prim_list *chosen = state;
    if (eqn->prim->base != NULL && prim_list_has(chosen, eqn->prim->base))
        return expand_call(builder, eqn, operands);
    if ((eqn->effects & EFFECT_HOST) != 0)
        return rebuild(builder, eqn, operands, expand_equation, state);
    return emit_copy(builder, eqn, operands);
}

/* Returns the program with those rules expanded, borrowed from the pool, or the build's failure. */
static sn_ir *expand_rules(sn_builder *builder, sn_ir *ir, prim_list *chosen) {
    sn_ir *expanded = builder_take(builder, rewrite(ir, expand_equation, chosen));
    if (failed(expanded) || code_of(expanded)->input_count == code_of(ir)->input_count)
        return expanded;
    return builder_take(
        builder, sn_fail(SN_FAULT_UNSUPPORTED, "a rule that is differentiated cannot add a param"));
}

activity *analyse_for_derivative(sn_builder *builder, sn_ir *ir, const activity_query *query) {
    for (size_t round = 0; round < SN_MAX_NESTING; round++) {
        activity *active = analyse_activity(builder, code_of(ir), query);
        if (active == NULL)
            return NULL;

        prim_list *chosen = NULL;
        if ((code_of(ir)->effects & EFFECT_HOST) != 0)
            find_active_rules(builder, active, &chosen);
        if (chosen == NULL)
            return active;

        ir = expand_rules(builder, ir, chosen);
        if (failed(ir))
            return NULL;
    }
    builder_take(builder,
                 sn_fail(SN_FAULT_VALUE, "rules call each other's derivatives without end"));
    return NULL;
}
