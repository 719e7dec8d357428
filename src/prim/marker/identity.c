/* Markers that give back a tree of operands as it is, and tell transforms and contexts something.
 * They compute nothing, so a failed row passes through them. */
#include "prim/prim.h"

/* Returns the tree of the operands, with its type in place of each. */
static sn_value *same_types(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *types = empty_list();
    for (size_t i = 0; i < eqn->own_count; i++)
        types = list_append(types, sn_type_of(in[i]));
    if (failed(types))
        return types;

    sn_value *tree = eqn_tree(eqn, types->items);
    release(types);
    return tree;
}

/* ---- checkpoint (tree) {key, collection}: where values can be watched and replaced ---- */

/* Feedback passes through a checkpoint of its own, as tangents do. */
static void checkpoint_pull(derivation *rule) {
    sn_value *shape = out_shape_of(rule->builder, rule->eqn);
    values feedback_types = feedback_types_of(rule->builder, rule->in);
    sn_value *types = tree_of(rule->builder, shape, feedback_types);
    rule->derived = emit_as(rule->builder, rule->eqn, rule->given, types);
}

sn_prim checkpoint_prim = {
    .name = "checkpoint",
    .effects = EFFECT_CHECKPOINT,
    .type = same_types,
    .eval = eqn_tree,
    .takes_failed_rows = true,
    .push = push_same,
    .pull = checkpoint_pull,
};

/* ---- stop_gradient (tree): no tangent or feedback passes ---- */

sn_prim stop_gradient_prim = {
    .name = "stop_gradient",
    .type = same_types,
    .eval = eqn_tree,
    .takes_failed_rows = true,
    .passes = passes_nothing,
};

/* ---- depends (tree, what it waits for): the tree, once both exist ---- */

enum { DEPENDENT, AWAITED, PAIR_LENGTH };

/* Takes a pair, or a failure, and returns the tree that waits. */
static sn_value *dependent_of(sn_value *pair) {
    if (failed(pair))
        return pair;
    if (pair->kind != SN_TUPLE || pair->length != PAIR_LENGTH) {
        release(pair);
        return sn_fail(SN_FAULT_TYPE, "expected a value and what it waits for");
    }

    sn_value *dependent = retain(pair->items[DEPENDENT]);
    release(pair);
    return dependent;
}

static sn_value *depends_type(const sn_eqn *eqn, sn_value *const *in) {
    return dependent_of(same_types(eqn, in));
}

static sn_value *depends_eval(const sn_eqn *eqn, sn_value *const *in) {
    return dependent_of(eqn_tree(eqn, in));
}

/* The leaves of the tree that waits are the first operands, one for each result. */
static passage depends_passes(const sn_eqn *eqn, size_t operand) {
    if (operand < eqn->out_count)
        return PASSES_ALL;
    return PASSES_NOTHING;
}

static void depends_push(derivation *rule) {
    primal(rule);
    for (size_t i = 0; i < rule->derived.count; i++)
        rule->derived.items[i] = values_get(rule->given, i);
}

sn_prim depends_prim = {
    .name = "depends",
    .type = depends_type,
    .eval = depends_eval,
    .takes_failed_rows = true,
    .passes = depends_passes,
    .push = depends_push,
    .pull = pull_across,
};
