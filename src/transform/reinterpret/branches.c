/* Taking an interpreter's context through a switch, an `attempt` or a `once`.
 *
 * Each branch is walked from the context before the equation, and ends with a context of its own.
 * Those must have one structure. A leaf that is the same outer value in all of them is known now,
 * and stays as it is. Any other depends on the run, so it becomes one more output of every branch.
 * An `attempt` and a `once` count as having one branch. */
#include "derive/types.h"
#include "transform/equation.h"
#include "transform/reinterpret/context.h"
#include "transform/reinterpret/interpret.h"

typedef struct {
    interpreted_sub sub;
    values leaves; /* Of its last context, by hole of the shape that all the branches share. */
} walked_branch;

typedef struct {
    const entered_control *entered;
    walked_branch *branches;
    size_t count;
    sn_value *shape; /* Of the context after the equation. */
} branch_set;

/* ---- One structure for all the branches ---- */

static sn_value *call_combiner(const branch_set *set) {
    sn_builder *builder = set->entered->builder;
    values contexts = {0};
    for (size_t i = 0; i < set->count; i++)
        values_push(builder->pool, &contexts, set->branches[i].sub.context);
    sn_value *list = builder_take(builder, sn_list(contexts.items, contexts.count));
    return trace_host_function(builder, set->entered->threading->combiner, VALUES(list));
}

/* Returns NULL if the contexts of all the branches have one structure, or else a failure. */
static sn_value *compare_branches(const branch_set *set) {
    sn_builder *builder = set->entered->builder;
    for (size_t i = 1; i < set->count && build_failure(builder) == NULL; i++) {
        sn_value *failure =
            compare_contexts(builder, set->branches[0].sub.context, set->branches[i].sub.context,
                             SAME_STRUCTURE, "the branches of this switch give different contexts");
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

/* Takes the failure of branches that disagree. The interpreter's `mismatch` function may choose to
 * go on, and then each branch gives back the context that it got. */
static void handle_mismatch(branch_set *set, sn_value *failure) {
    sn_builder *builder = set->entered->builder;
    const interpreter_state *state = set->entered->state;
    if (state->interpreter->mismatch == NULL) {
        builder_take(builder, failure);
        return;
    }

    sn_value *message = builder_take(builder, sn_string(sn_failure_message(failure)));
    release(failure);
    trace_host_function(builder, state->interpreter->mismatch, VALUES(message));
    for (size_t i = 0; i < set->count; i++)
        set->branches[i].sub.context = state->context;
}

/* Returns a context with the structure that the one after the equation will have. */
static sn_value *common_context(branch_set *set) {
    if (set->entered->threading->combiner != NULL)
        return call_combiner(set);
    sn_value *failure = compare_branches(set);
    if (failure != NULL)
        handle_mismatch(set, failure);
    return set->branches[0].sub.context;
}

static bool is_computed_inside(const branch_set *set, const sn_value *leaf) {
    for (size_t i = 0; i < set->count; i++) {
        if (is_tracer_of(leaf, set->branches[i].sub.builder))
            return true;
    }
    return false;
}

/* Sets the shape, and each branch's leaves. A branch that lacks a leaf gets the common context's,
 * or a blank if that belongs to another branch. */
static void align_branches(branch_set *set) {
    sn_builder *builder = set->entered->builder;
    values common = leaves_of(builder, common_context(set), &set->shape);
    for (size_t i = 0; i < set->count; i++) {
        values leaves = leaves_at_holes(builder, set->shape, set->branches[i].sub.context);
        for (size_t j = 0; j < leaves.count; j++) {
            if (leaves.items[j] != NULL)
                continue;
            leaves.items[j] = values_get(common, j);
            if (is_computed_inside(set, leaves.items[j]))
                leaves.items[j] = blank_leaf(builder, leaves.items[j]);
        }
        set->branches[i].leaves = leaves;
    }
}

/* ---- The leaves that depend on the run ---- */

/* `before` is the same leaf in the context before the equation, or NULL if it is new. */
static bool depends_on_run(const branch_set *set, size_t index, const sn_value *before) {
    const sn_value *first = values_get(set->branches[0].leaves, index);
    for (size_t i = 0; i < set->count; i++) {
        const sn_value *leaf = values_get(set->branches[i].leaves, index);
        if (is_computed_inside(set, leaf) || !sn_equal(leaf, first))
            return true;
    }
    /* An attempt that fails is like one more branch, which changes nothing. */
    return is_attempt_eqn(set->entered->eqn) && !sn_equal(first, before);
}

typedef struct {
    values known;    /* By hole: the leaf after the equation, or NULL if the branches give it. */
    values fallback; /* For each that the branches give: what it is if an attempt fails. */
} leaf_plan;

/* Adds an output to every branch for each leaf that depends on the run. */
static leaf_plan add_context_outputs(branch_set *set) {
    sn_builder *builder = set->entered->builder;
    values before = leaves_at_holes(builder, set->shape, set->entered->state->context);
    leaf_plan plan = {.known = copy_of_values(builder, set->branches[0].leaves)};

    for (size_t i = 0; i < plan.known.count; i++) {
        sn_value *old = values_get(before, i);
        if (!depends_on_run(set, i, old))
            continue;
        for (size_t j = 0; j < set->count; j++) {
            walked_branch *branch = &set->branches[j];
            values_push(builder->pool, &branch->sub.outputs, values_get(branch->leaves, i));
        }
        if (old == NULL)
            old = blank_leaf(builder, plan.known.items[i]);
        values_push(builder->pool, &plan.fallback, old);
        plan.known.items[i] = NULL;
    }
    return plan;
}

/* ---- The new equation ---- */

/* Ends the branches, and returns the old equation's results and then the context's leaves. */
static values emit_branches(const branch_set *set) {
    const entered_control *entered = set->entered;
    values subs = {0};
    for (size_t i = 0; i < set->count; i++) {
        const interpreted_sub *sub = &set->branches[i].sub;
        values_push(entered->builder->pool, &subs, end_flat_program(sub->builder, sub->outputs));
    }
    values operands = without_extras(entered->eqn, entered->operands);
    return emit_control(entered->builder, entered->eqn, operands, subs, 0);
}

values enter_branches(const entered_control *entered) {
    sn_builder *builder = entered->builder;
    const sn_eqn *eqn = entered->eqn;
    interpreter_state *state = entered->state;
    branch_set set = {.entered = entered, .count = sub_count(eqn)};
    set.branches = pool_alloc(builder->pool, set.count, sizeof(walked_branch));
    if (set.branches == NULL)
        return (values){0};

    for (size_t i = 0; i < set.count; i++) {
        opened_program branch = open_sub(builder, eqn, i, entered->operands);
        set.branches[i].sub = interpret_sub(state->interpreter, &branch, state->context);
    }
    align_branches(&set);
    leaf_plan plan = add_context_outputs(&set);

    values all = emit_branches(&set);
    values given = values_from(all, eqn->out_count);
    if (is_attempt_eqn(eqn) && given.count > 0)
        given = emit_choice(builder, values_get(all, ATTEMPT_SUCCEEDED), plan.fallback, given);

    size_t next = 0;
    for (size_t i = 0; i < plan.known.count; i++) {
        if (plan.known.items[i] == NULL)
            plan.known.items[i] = values_get(given, next++);
    }
    state->context = tree_of(builder, set.shape, plan.known);
    return values_slice(all, 0, eqn->out_count);
}
