/* Taking an interpreter's context through a while loop or a scan.
 *
 * The body is walked once, however many steps a run will take. The leaves of the context become
 * more carries of the loop, so that each step gets what the one before it left. The body may add
 * leaves, and those are carried too, starting from blanks or from what the `initializer` gives.
 *
 * Two options change this. With an `updater`, each step starts afresh from the context before the
 * loop, and the updater folds what the step left into what is carried. And a scan may stack some
 * leaves instead of carrying them: one that the body adds becomes a list with a row for each step,
 * and one that was there before the loop stays as it was. */
#include "derive/types.h"
#include "transform/equation.h"
#include "transform/reinterpret/context.h"
#include "transform/reinterpret/interpret.h"

typedef struct {
    const entered_control *entered;
    sn_value *unpushed;     /* The context before `push`, which the initializer gets. */
    values body_args;       /* The body's inputs for the old loop's own values. */
    sn_value *body_context; /* What the body's first handler got. */
    interpreted_sub body;

    /* The shape of the context at the body's end. All that follows is by hole of this shape. */
    sn_value *shape;
    const bool *stacked; /* Whether a leaf is stacked. Otherwise it is carried. */
    values before;       /* The leaves before the loop, with NULL for those that the body adds. */
    values newest;       /* The leaves at the body's end. */
    values initial;      /* The leaves that the first step gets. */
    values running;      /* The leaves that any step gets: for each carried one, an input. */
    values next;         /* The leaves that a step hands on. */
} context_loop;

/* ---- Carried and stacked leaves ---- */

static void mark_holes(const sn_value *shape, bool *marks) {
    if (shape->kind == SN_HOLE)
        marks[sn_as_int(shape)] = true;
    for (size_t i = 0; i < item_count(shape); i++)
        mark_holes(shape->items[i], marks);
}

/* Returns, by hole of `shape`, whether that leaf is stacked. It returns NULL for want of memory. */
static const bool *find_stacked(const entered_control *entered, const sn_value *shape) {
    bool *stacked = pool_alloc(entered->builder->pool, shape_size(shape), sizeof *stacked);
    if (stacked == NULL || entered->eqn->prim->control != CONTROL_SCAN)
        return stacked;

    /* The option is true for all the fields of the context, or a list of some. */
    const sn_value *fields = entered->threading->stacked;
    if (sn_as_int(fields) != 0)
        mark_holes(shape, stacked);
    for (size_t i = 0; i < item_count(fields); i++) {
        const sn_value *field = sn_lookup(shape, fields->items[i]);
        if (field != NULL)
            mark_holes(field, stacked);
        else
            builder_take(entered->builder, sn_fail(SN_FAULT_KEY, "the context has no data field %s",
                                                   SHOW(fields->items[i])));
    }
    return stacked;
}

/* Returns those of the leaves that are carried. */
static values carried_leaves(const context_loop *loop, values leaves) {
    values carried = {0};
    for (size_t i = 0; i < leaves.count; i++) {
        if (!loop->stacked[i])
            values_push(loop->entered->builder->pool, &carried, leaves.items[i]);
    }
    return carried;
}

/* Whether a leaf becomes a list by step. */
static bool is_added_and_stacked(const context_loop *loop, size_t index) {
    return loop->stacked[index] && values_get(loop->before, index) == NULL;
}

/* Adds an input for a carried leaf. Its type fits both its first value and that after a step. */
static sn_value *add_carry_input(sn_builder *sub, const context_loop *loop, size_t index) {
    sn_type *first = sn_type_of(values_get(loop->initial, index));
    sn_type *both = type_unify(first, sn_type_of(values_get(loop->newest, index)));
    if (both == NULL)
        return add_input(sub, first); /* The loop's own type rule will refuse this. */
    return add_input(sub, both);
}

/* ---- The body ---- */

/* Returns the context before the loop, with an input of the body for each leaf that is carried. */
static sn_value *context_of_inputs(const entered_control *entered, sn_builder *body) {
    sn_builder *builder = entered->builder;
    sn_value *shape;
    values leaves = copy_of_values(builder, leaves_of(builder, entered->state->context, &shape));
    if (entered->threading->updater != NULL)
        return tree_of(builder, shape, leaves); /* Each step starts afresh. */

    const bool *stacked = find_stacked(entered, shape);
    if (stacked == NULL)
        return build_failure(builder);
    for (size_t i = 0; i < leaves.count; i++) {
        if (!stacked[i])
            leaves.items[i] = add_input(body, sn_type_of(leaves.items[i]));
    }
    return tree_of(builder, shape, leaves);
}

/* Walks the body, and sets all up to `newest`. Returns false if the build has failed. */
static bool walk_body(context_loop *loop) {
    const entered_control *entered = loop->entered;
    sn_builder *builder = entered->builder;
    const sn_eqn *eqn = entered->eqn;
    sn_value *before = entered->state->context;

    opened_program body = open_sub(builder, eqn, body_index(eqn), entered->operands);
    loop->body_args = body.args;
    loop->body_context = context_of_inputs(entered, body.builder);
    loop->body = interpret_sub(entered->state->interpreter, &body, loop->body_context);

    sn_value *dropped = path_of_dropped_leaf(builder, before, loop->body.context);
    if (dropped != NULL)
        builder_take(builder,
                     sn_fail(SN_FAULT_VALUE, "the body of this %s drops the leaf context%s",
                             eqn->prim->name, sn_as_text(dropped)));

    loop->newest = leaves_of(builder, loop->body.context, &loop->shape);
    loop->before = leaves_at_holes(builder, loop->shape, before);
    loop->stacked = find_stacked(entered, loop->shape);
    return loop->stacked != NULL && build_failure(builder) == NULL;
}

/* Fails the build if a leaf is missing, or is still the type that asked for its first value. */
static void require_initialized(const context_loop *loop) {
    sn_builder *builder = loop->entered->builder;
    for (size_t i = 0; i < loop->initial.count; i++) {
        const sn_value *leaf = loop->initial.items[i];
        if (leaf != NULL && leaf->kind != SN_TYPE)
            continue;
        sn_value *path = builder_take(builder, shape_path(loop->shape, i));
        builder_take(builder,
                     sn_fail(SN_FAULT_VALUE, "the initializer of this loop leaves context%s unset",
                             sn_as_text(path)));
        return;
    }
}

/* Sets `initial`. Returns false if the build has failed. */
static bool find_initial_leaves(context_loop *loop) {
    sn_builder *builder = loop->entered->builder;
    sn_value *initializer = loop->entered->threading->initializer;

    /* The initializer sees a type in place of each leaf that it is to set. */
    bool needs_initializer = false;
    loop->initial = copy_of_values(builder, loop->before);
    for (size_t i = 0; i < loop->initial.count; i++) {
        if (loop->initial.items[i] != NULL)
            continue;
        sn_value *added = values_get(loop->newest, i);
        if (initializer != NULL && !loop->stacked[i]) {
            loop->initial.items[i] = sn_type_of(added);
            needs_initializer = true;
        } else {
            loop->initial.items[i] = blank_leaf(builder, added);
        }
    }

    if (needs_initializer) {
        sn_value *unset = tree_of(builder, loop->shape, loop->initial);
        values args = VALUES(loop->unpushed, unset);
        sn_value *initialized = trace_host_function(builder, initializer, args);
        loop->initial = leaves_at_holes(builder, loop->shape, initialized);
    }
    require_initialized(loop);
    return build_failure(builder) == NULL;
}

/* Sets `running`. The body gains an input for each carried leaf that has none yet. */
static void find_running_leaves(context_loop *loop) {
    sn_builder *builder = loop->entered->builder;
    sn_builder *body = loop->body.builder;
    values given = leaves_at_holes(builder, loop->shape, loop->body_context);
    loop->running = copy_of_values(builder, loop->initial);
    for (size_t i = 0; i < loop->running.count; i++) {
        if (loop->stacked[i])
            continue;
        sn_value *leaf = values_get(given, i);
        if (leaf == NULL || !is_tracer_of(leaf, body))
            leaf = add_carry_input(body, loop, i);
        loop->running.items[i] = leaf;
    }
}

/* Sets `next`, and records the updater at the body's end. Returns false if the build has failed. */
static bool find_next_leaves(context_loop *loop) {
    sn_builder *builder = loop->entered->builder;
    sn_value *updater = loop->entered->threading->updater;
    loop->next = loop->newest;
    if (updater != NULL) {
        sn_value *running = tree_of(builder, loop->shape, loop->running);
        sn_value *newest = loop->body.context;
        sn_value *updated =
            trace_host_function(loop->body.builder, updater, VALUES(running, newest));
        require_alike(builder, newest, updated, SAME_STRUCTURE,
                      "the updater of this loop reshapes the context");
        loop->next = leaves_at_holes(builder, loop->shape, updated);
    }
    return build_failure(builder) == NULL;
}

/* ---- The new loop ---- */

/* Returns a sequence that starts with the old loop's carries, with the context's after those. */
static values with_context_carries(const context_loop *loop, values old, values leaves) {
    value_pool *pool = loop->entered->builder->pool;
    size_t old_carries = carry_count(loop->entered->eqn);
    values carries =
        values_concat(pool, values_slice(old, 0, old_carries), carried_leaves(loop, leaves));
    return values_concat(pool, carries, values_from(old, old_carries));
}

/* A while loop's condition takes the carried leaves too. It may read them, but not change them. */
static sn_ir *build_condition(const context_loop *loop) {
    const entered_control *entered = loop->entered;
    sn_builder *builder = entered->builder;
    opened_program sub = open_sub(builder, entered->eqn, WHILE_SUB_CONDITION, entered->operands);

    values inputs = {0};
    for (size_t i = 0; i < loop->initial.count; i++) /* Only a scan stacks, so all are carried. */
        values_push(builder->pool, &inputs, add_carry_input(sub.builder, loop, i));
    sn_value *context = tree_of(builder, loop->shape, inputs);

    interpreted_sub condition = interpret_sub(entered->state->interpreter, &sub, context);
    require_alike(builder, context, condition.context, SAME_LEAVES,
                  "the condition of this while_loop changes the context");
    return end_flat_program(condition.builder, condition.outputs);
}

/* The new body gives the old carries, the carried leaves, its other old outputs, and then the
 * leaves to stack. */
static sn_ir *end_body(const context_loop *loop) {
    sn_builder *body = loop->body.builder;
    order_inputs(body, with_context_carries(loop, loop->body_args, loop->running));

    values outputs = with_context_carries(loop, loop->body.outputs, loop->next);
    for (size_t i = 0; i < loop->newest.count; i++) {
        if (is_added_and_stacked(loop, i))
            values_push(body->pool, &outputs, loop->newest.items[i]);
    }
    return end_flat_program(body, outputs);
}

/* Returns the leaves after the loop, with NULL for each that must come from its results. */
static values leaves_known_after(const context_loop *loop) {
    values known = values_repeat(loop->entered->builder->pool, NULL, loop->newest.count);
    for (size_t i = 0; i < known.count; i++) {
        if (loop->stacked[i])
            known.items[i] = values_get(loop->before, i);
        else if (values_get(loop->next, i) == values_get(loop->running, i))
            known.items[i] = values_get(loop->initial, i); /* No step changes it. */
    }
    return known;
}

/* Records the loop, and returns all its results: those of the body, in the order that end_body
 * describes, and then any of a while loop's condition. */
static values emit_loop(const context_loop *loop, size_t carries) {
    const entered_control *entered = loop->entered;
    value_pool *pool = entered->builder->pool;
    values subs = {0};
    if (has_loop_condition(entered->eqn))
        values_push(pool, &subs, build_condition(loop));
    values_push(pool, &subs, end_body(loop));

    values own = without_extras(entered->eqn, entered->operands);
    values operands = with_context_carries(loop, own, loop->initial);
    return emit_control(entered->builder, entered->eqn, operands, subs, carries);
}

/* Records the loop, sets the context after it, and returns the old loop's results. */
static values finish_loop(const context_loop *loop) {
    const entered_control *entered = loop->entered;
    value_pool *pool = entered->builder->pool;
    size_t old_carries = carry_count(entered->eqn);
    size_t context_carries = carried_leaves(loop, loop->initial).count;
    size_t carries = old_carries + context_carries;
    size_t first_stacked = body_result_count(entered->eqn) + context_carries;

    /* This looks at the body's tracers, so it comes before the body ends and frees them. */
    values after = leaves_known_after(loop);
    values all = emit_loop(loop, carries);

    size_t next_carried = old_carries;
    size_t next_stacked = first_stacked;
    for (size_t i = 0; i < after.count; i++) {
        if (!loop->stacked[i]) {
            if (after.items[i] == NULL)
                after.items[i] = values_get(all, next_carried);
            next_carried++;
        } else if (is_added_and_stacked(loop, i)) {
            after.items[i] = values_get(all, next_stacked);
            next_stacked++;
        }
    }
    entered->state->context = tree_of(entered->builder, loop->shape, after);

    values of_body = values_concat(pool, values_slice(all, 0, old_carries),
                                   values_slice(all, carries, first_stacked));
    return values_concat(pool, of_body, values_from(all, next_stacked));
}

/* Replaces the context by what one of the interpreter's functions gives for it, if it has that. */
static void change_context(const entered_control *entered, sn_value *function) {
    if (function == NULL)
        return;
    interpreter_state *state = entered->state;
    state->context = trace_host_function(entered->builder, function, VALUES(state->context));
}

values enter_loop(const entered_control *entered) {
    const sn_interpreter *interpreter = entered->state->interpreter;
    context_loop loop = {.entered = entered, .unpushed = entered->state->context};
    change_context(entered, interpreter->push);

    if (!walk_body(&loop) || !find_initial_leaves(&loop))
        return (values){0};
    find_running_leaves(&loop);
    if (!find_next_leaves(&loop))
        return (values){0};
    values results = finish_loop(&loop);

    change_context(entered, interpreter->pop);
    return results;
}
