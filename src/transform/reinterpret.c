/* reinterpret: a handler for each equation, and a context threaded through control flow. */
#include "ir/builder.h"

typedef struct {
    const sn_interpreter *interpreter;
    sn_value *context;
} thread;

static values handle(sn_builder *b, const sn_eqn *eqn, values in, void *state) {
    thread *t = state;
    sn_value *operands = builder_take(b, sn_list(in.items, in.count));
    sn_value *pair =
        failed(operands)
            ? operands
            : builder_take(b, t->interpreter->handle(t->interpreter, b, t->context, eqn, operands));
    sn_value *results = sn_length(pair) == 2 ? sn_item(pair, 1) : NULL;
    if (!results || !is_container(results) || results->length != eqn->out_count) {
        builder_take(b, sn_fail(SN_FAULT_VALUE,
                                "the handler of %s must give a context and %u results, not %s",
                                eqn->prim->name, eqn->out_count, SHOW(results ? results : pair)));
        return (values){0};
    }
    for (size_t i = 0; i < results->length; i++)
        if (!type_fits(eqn->code->types[eqn->out + i], sn_type_of(results->items[i])))
            builder_take(b, sn_fail(SN_FAULT_TYPE, "the handler of %s must give %s, not %s",
                                    eqn->prim->name, SHOW(eqn->code->types[eqn->out + i]),
                                    SHOW(sn_type_of(results->items[i]))));
    t->context = pair->items[0];
    return items_of(results);
}

/* A sub-program that has been walked, and is not yet ended. */
typedef struct {
    opened o;
    values out;
    sn_value *context;
} walked;

static walked walk_from(const thread *outer, opened o, sn_value *context) {
    thread t = {outer->interpreter, context};
    values out = walk(o.b, o.c, o.in, handle, &t);
    return (walked){o, out, t.context};
}

static sn_value *apply(sn_builder *b, sn_value *function, values args) {
    return build_failure(b) ? build_failure(b)
                            : builder_take(b, sn_host_call(function, b, tuple_of(b, args), NULL));
}

/* ---- Matching leaves by their paths ---- */

static void find_leaves(const sn_value *shape, sn_value *tree, values found) {
    if (shape->kind == SN_HOLE && tree && !is_container(tree) && tree->kind != SN_NONE)
        values_set(found, (size_t)shape->integer, tree);
    for (size_t i = 0; is_container(shape) && tree && i < shape->length; i++)
        find_leaves(shape->items[i],
                    is_keyed(shape) ? sn_lookup(tree, sn_keys(shape)->items[i]) : sn_item(tree, i),
                    found);
}

/* For each hole of `shape`, the leaf that `tree` has there, or NULL. */
static values counterparts(sn_builder *b, const sn_value *shape, sn_value *tree) {
    values found = values_repeat(b->pool, NULL, shape_size(shape));
    find_leaves(shape, tree, found);
    return found;
}

/* The path of a leaf that `before` has and `after` lacks, or that `changed` and differs. */
static sn_value *odd_leaf(sn_builder *b, sn_value *before, sn_value *after, bool changed) {
    sn_value *shape;
    values leaves = leaves_of(b, before, &shape), found = counterparts(b, shape, after);
    for (size_t i = 0; i < found.count; i++)
        if (!found.items[i] || (changed && !sn_equal(found.items[i], values_get(leaves, i))))
            return builder_take(b, shape_path(shape, i));
    return NULL;
}

/* A failure if the contexts differ in structure, or with `changed` at all; else NULL. */
static sn_value *difference(sn_builder *b, const char *what, sn_value *one, sn_value *other,
                            bool changed) {
    sn_value *path = odd_leaf(b, one, other, changed), *shape;
    path = path ? path : odd_leaf(b, other, one, false);
    if (path)
        return sn_fail(SN_FAULT_VALUE, "%s: see its leaf context%s", what, sn_as_text(path));
    leaves_of(b, one, &shape);
    sn_value *matched = shape_leaves(shape, other, NULL);
    if (matched == out_of_memory())
        return matched;
    return releasing(matched, failed(matched) ? sn_fail(SN_FAULT_VALUE, "%s: %s is not like %s",
                                                        what, SHOW(one), SHOW(other))
                                              : NULL);
}

static void require_same(sn_builder *b, const char *what, sn_value *one, sn_value *other,
                         bool changed) {
    sn_value *failure = build_failure(b) ? NULL : difference(b, what, one, other, changed);
    if (failure)
        builder_take(b, failure);
}

static sn_value *blank(sn_builder *b, sn_value *like) {
    return builder_take(b, sn_materialize(sn_zero(sn_type_of(like))));
}

/* ---- Calls and switches ---- */

/* The context that gives all branches their structure. */
static sn_value *combined(sn_builder *b, const thread *t, const sn_threading *threading,
                          walked *branches, size_t count) {
    values contexts = {0};
    for (size_t i = 0; i < count; i++)
        values_push(b->pool, &contexts, branches[i].context);
    if (threading->combiner && !build_failure(b))
        return apply(b, threading->combiner,
                     VALUES(builder_take(b, sn_list(contexts.items, count))));
    for (size_t i = 1; i < count && !build_failure(b); i++) {
        sn_value *failure = difference(b, "the branches of this switch give different contexts",
                                       branches[0].context, branches[i].context, false);
        if (!failure)
            continue;
        if (!t->interpreter->mismatch)
            return builder_take(b, failure);
        apply(b, t->interpreter->mismatch,
              VALUES(builder_take(b, releasing(failure, sn_string(failure->bytes)))));
        for (size_t j = 0; j < count; j++)
            branches[j].context = t->context;
        break;
    }
    return branches[0].context;
}

static bool is_inside(const sn_value *value, const walked *branches, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_owned(value, branches[i].o.b))
            return true;
    return false;
}

/* Whether the branches' leaves at one place differ, or are computed inside them. */
static bool is_decided(const walked *branches, const values *own, size_t count, size_t leaf) {
    for (size_t i = 0; i < count; i++)
        if (is_inside(values_get(own[i], leaf), branches, count) ||
            !sn_equal(values_get(own[i], leaf), values_get(own[0], leaf)))
            return true;
    return false;
}

static values enter_branches(sn_builder *b, thread *t, const sn_eqn *eqn, values in,
                             const sn_threading *threading) {
    size_t count = sub_count(eqn);
    walked *branches = pool_alloc(b->pool, count, sizeof *branches);
    values *own = pool_alloc(b->pool, count, sizeof *own), subs = {0}, before = {0};
    if (!branches || !own)
        return (values){0};
    for (size_t i = 0; i < count; i++)
        branches[i] = walk_from(t, open_sub(b, eqn, i, in), t->context);
    sn_value *shape;
    values leaves = values_concat(
        b->pool, leaves_of(b, combined(b, t, threading, branches, count), &shape), (values){0});
    for (size_t i = 0; i < count; i++) {
        own[i] = counterparts(b, shape, branches[i].context);
        for (size_t j = 0; j < own[i].count; j++)
            if (!own[i].items[j])
                own[i].items[j] = is_inside(values_get(leaves, j), branches, count)
                                      ? blank(b, values_get(leaves, j))
                                      : values_get(leaves, j);
    }
    values entry = counterparts(b, shape, t->context);
    for (size_t j = 0; j < leaves.count; j++) {
        bool decided =
            is_decided(branches, own, count, j) ||
            (verdict_count(eqn) && !sn_equal(values_get(own[0], j), values_get(entry, j)));
        for (size_t i = 0; decided && i < count; i++)
            values_push(b->pool, &branches[i].out, values_get(own[i], j));
        if (decided)
            values_push(b->pool, &before,
                        values_get(entry, j) ? values_get(entry, j)
                                             : blank(b, values_get(own[0], j)));
        leaves.items[j] = decided ? NULL : values_get(own[0], j);
    }
    for (size_t i = 0; i < count; i++)
        values_push(b->pool, &subs, builder_end(branches[i].o.b, (signature){0}, branches[i].out));
    values all = emit_control(b, eqn, values_slice(in, 0, eqn->own_count), subs, 0),
           after = values_slice(all, eqn->out_count, all.count);
    if (verdict_count(eqn) && after.count) /* a failed attempt leaves the entry's data as it was */
        after = emit_choice(b, values_get(all, 0), before, after);
    for (size_t j = 0, next = 0; j < leaves.count; j++)
        leaves.items[j] = leaves.items[j] ? leaves.items[j] : values_get(after, next++);
    t->context = tree_of(b, shape, leaves);
    return values_slice(all, 0, eqn->out_count);
}

static values enter_map(sn_builder *b, thread *t, const sn_eqn *eqn, values in) {
    walked row = walk_from(t, open_sub(b, eqn, 0, in), t->context);
    bool untouched = sn_equal(row.context, t->context);
    sn_value *shape = NULL;
    values leaves = untouched ? (values){0} : leaves_of(b, row.context, &shape);
    sn_ir *body = builder_end(row.o.b, (signature){0}, values_concat(b->pool, row.out, leaves));
    values all = emit_control(b, eqn, values_slice(in, 0, eqn->own_count), VALUES(body), 0);
    t->context =
        untouched ? t->context : tree_of(b, shape, values_slice(all, eqn->out_count, all.count));
    return values_slice(all, 0, eqn->out_count);
}

/* ---- Loops ---- */

static void mark_holes(const sn_value *shape, bool *marks) {
    if (shape->kind == SN_HOLE)
        marks[shape->integer] = true;
    for (size_t i = 0; is_container(shape) && i < shape->length; i++)
        mark_holes(shape->items[i], marks);
}

/* Which leaves are not carried. */
static const bool *stacked_leaves(sn_builder *b, const sn_value *shape, const sn_value *stacked) {
    bool *marks = pool_alloc(b->pool, shape_size(shape), 1);
    if (marks && sn_as_int(stacked))
        mark_holes(shape, marks);
    for (size_t i = 0; marks && sn_item(stacked, i); i++) {
        const sn_value *field = sn_lookup(shape, stacked->items[i]);
        field ? mark_holes(field, marks)
              : (void)builder_take(b, sn_fail(SN_FAULT_KEY, "the context has no data field %s",
                                              SHOW(stacked->items[i])));
    }
    return marks;
}

/* The leaves before the first step. `entry` has NULL for those that the body adds. */
static values initial_leaves(sn_builder *b, const thread *t, const sn_threading *threading,
                             sn_value *shape, values entry, values newest, const bool *stacked) {
    values leaves = values_concat(b->pool, entry, (values){0});
    bool adds = false;
    for (size_t i = 0; i < leaves.count; i++) {
        bool unset = !leaves.items[i] && !stacked[i] && threading->initializer;
        adds |= unset;
        leaves.items[i] = unset             ? sn_type_of(values_get(newest, i))
                          : leaves.items[i] ? leaves.items[i]
                                            : blank(b, values_get(newest, i));
    }
    if (adds)
        leaves = counterparts(
            b, shape,
            apply(b, threading->initializer, VALUES(t->context, tree_of(b, shape, leaves))));
    for (size_t i = 0; i < leaves.count; i++)
        if (!leaves.items[i] || leaves.items[i]->kind == SN_TYPE)
            leaves.items[i] = builder_take(
                b, sn_fail(SN_FAULT_VALUE, "the initializer of this loop leaves context%s unset",
                           sn_as_text(builder_take(b, shape_path(shape, i)))));
    return leaves;
}

/* Gives inputs to the leaves that are carried, unless `known` has them, and lists them all. */
static values carried_inputs(sn_builder *b, values *leaves, values known, values newest,
                             const bool *stacked) {
    values inputs = {0};
    *leaves = values_concat(b->pool, *leaves, (values){0});
    for (size_t i = 0; stacked && i < leaves->count; i++) {
        if (stacked[i])
            continue;
        sn_type *first = sn_type_of(leaves->items[i]),
                *both = type_unify(first, sn_type_of(values_get(newest, i)));
        bool has_input = i < known.count && known.items[i] && is_owned(known.items[i], b);
        values_push(b->pool, &inputs,
                    leaves->items[i] =
                        has_input ? known.items[i] : add_input(b, both ? both : first));
    }
    return inputs;
}

static values inserted(sn_builder *b, values v, size_t place, values more) {
    return values_concat(b->pool, values_slice(v, 0, place),
                         values_concat(b->pool, more, values_slice(v, place, v.count)));
}

static values enter_loop(sn_builder *b, thread *t, const sn_eqn *eqn, values in,
                         const sn_threading *threading) {
    const sn_value *stacks = eqn->prim == &scan_prim ? threading->stacked : NULL;
    opened o = open_sub(b, eqn, body_index(eqn), in);
    sn_value *shape;
    values start = leaves_of(b, t->context, &shape);
    if (!threading->updater) /* each step goes on from the one before */
        carried_inputs(o.b, &start, (values){0}, start, stacked_leaves(b, shape, stacks));
    sn_value *started = tree_of(b, shape, start);
    walked body = walk_from(t, o, started);
    sn_value *dropped = odd_leaf(b, t->context, body.context, false);
    if (dropped)
        builder_take(b, sn_fail(SN_FAULT_VALUE, "the body of this %s drops the leaf context%s",
                                eqn->prim->name, sn_as_text(dropped)));
    values newest = leaves_of(b, body.context, &shape), entry = counterparts(b, shape, t->context);
    const bool *stacked = stacked_leaves(b, shape, stacks);
    if (build_failure(b))
        return (values){0};
    values first = initial_leaves(b, t, threading, shape, entry, newest, stacked), running = first,
           next = newest;
    values inputs = carried_inputs(o.b, &running, counterparts(b, shape, started), newest, stacked);
    if (threading->updater) {
        sn_value *updated =
            apply(o.b, threading->updater, VALUES(tree_of(b, shape, running), body.context));
        require_same(b, "the updater of this loop reshapes the context", body.context, updated,
                     false);
        next = counterparts(b, shape, updated);
    }
    values initial = {0}, carried = {0}, added = {0}, subs = {0};
    for (size_t i = 0; i < newest.count && !build_failure(b); i++) {
        if (!stacked[i]) {
            values_push(b->pool, &initial, values_get(first, i));
            values_push(b->pool, &carried, values_get(next, i));
        } else if (!values_get(entry, i)) {
            values_push(b->pool, &added, newest.items[i]);
        }
    }
    size_t carries = carry_count(eqn), results = o.c->output_count + carried.count;
    if (body_index(eqn)) {
        opened test = open_sub(b, eqn, 0, in);
        values seen = first;
        carried_inputs(test.b, &seen, (values){0}, newest, stacked);
        sn_value *before = tree_of(b, shape, seen);
        walked tested = walk_from(t, test, before);
        require_same(b, "the condition of this while_loop changes the context", before,
                     tested.context, true);
        values_push(b->pool, &subs, builder_end(test.b, (signature){0}, tested.out));
    }
    order_inputs(o.b, inserted(b, o.args, carries, inputs));
    values_push(
        b->pool, &subs,
        builder_end(o.b, (signature){0},
                    values_concat(b->pool, inserted(b, body.out, carries, carried), added)));
    values all =
        emit_control(b, eqn, inserted(b, values_slice(in, 0, eqn->own_count), carries, initial),
                     subs, carries + carried.count);
    for (size_t i = 0, carry = carries, stack = results; i < entry.count; carry += !stacked[i++])
        if (!stacked[i]) /* one that no step changes is still the entry's own */
            entry.items[i] = values_get(next, i) == values_get(running, i) ? values_get(first, i)
                                                                           : values_get(all, carry);
        else if (!entry.items[i])
            entry.items[i] = values_get(all, stack++);
    t->context = tree_of(b, shape, entry);
    return values_concat(b->pool, values_slice(all, 0, carries),
                         values_concat(b->pool, values_slice(all, carries + carried.count, results),
                                       values_slice(all, results + added.count, all.count)));
}

/* ---- The public functions ---- */

static values enter(sn_builder *b, thread *t, const sn_eqn *eqn, values in,
                    const sn_threading *threading) {
    for (sn_rule rule = 0; rule < SN_RULE_COUNT; rule++)
        if (eqn->prim->rules[rule]) /* a custom function's rules know nothing of a context */
            return emit_copy(b, eqn, in);
    switch (eqn->prim->control) {
    case CONTROL_NONE: /* a handler may have put other operands in */
        for (size_t i = 0; !is_host(eqn->prim) && i < in.count; i++)
            if (!type_fits(atom_type(eqn->code, eqn->in[i]), sn_type_of(in.items[i])))
                return emit_as(b, eqn, in, NULL);
        return emit_copy(b, eqn, in);
    case CONTROL_CALL:
        return walk(b, code_of(sub_of(eqn, 0)), in, handle, t);
    case CONTROL_MAP:
        return enter_map(b, t, eqn, in);
    case CONTROL_WHILE:
    case CONTROL_SCAN: {
        t->context =
            t->interpreter->push ? apply(b, t->interpreter->push, VALUES(t->context)) : t->context;
        values out = enter_loop(b, t, eqn, in, threading);
        t->context =
            t->interpreter->pop ? apply(b, t->interpreter->pop, VALUES(t->context)) : t->context;
        return out;
    }
    default:
        return enter_branches(b, t, eqn, in, threading);
    }
}

sn_value *sn_interpret_equation(const sn_interpreter *interpreter, sn_builder *b, sn_value *context,
                                const sn_eqn *eqn, sn_value *operands,
                                const sn_threading *threading) {
    if (failed(context) || failed(operands))
        return retain(failed(context) ? context : operands);
    if (!is_container(operands) || operands->length != eqn->in_count)
        return sn_fail(SN_FAULT_VALUE, "%s takes %u operands, not %s", eqn->prim->name,
                       eqn->in_count, SHOW(operands));
    size_t scope = pool_mark(b->pool);
    thread t = {interpreter, context};
    builder_follow(b, eqn);
    values out = enter(b, &t, eqn, items_of(operands), threading ? threading : &(sn_threading){0});
    return pool_rewind(b->pool, scope, tuple_of(b, VALUES(t.context, tuple_of(b, out))));
}

sn_value *sn_interpret(const sn_interpreter *interpreter, sn_builder *b, sn_value *context,
                       sn_ir *ir, sn_value *args) {
    sn_value *failure = failed(context) ? retain(context) : not_a_program(ir);
    if (failure)
        return failure;
    size_t scope = pool_mark(b->pool);
    values in = traced_arguments(b, code_of(ir), args);
    in = values_concat(b->pool, in, extras_of(b, ir));
    thread t = {interpreter, context};
    sn_value *result = tree_of(b, code_of(ir)->out_shape, walk(b, code_of(ir), in, handle, &t));
    return pool_rewind(b->pool, scope, tuple_of(b, VALUES(result, t.context)));
}

sn_ir *sn_reinterpret(sn_ir *ir, const sn_interpreter *interpreter, sn_value *example) {
    sn_value *failure = not_a_program(ir), *shape;
    sn_builder *b = failure ? NULL : sn_builder_new();
    if (!b)
        return failure ? failure : out_of_memory();
    const code *c = code_of(ir);
    values leaves = leaves_of(b, example, &shape), data = {0};
    for (size_t i = 0; i < leaves.count; i++)
        values_push(b->pool, &data, add_input(b, sn_type_of(leaves.items[i])));
    values names = values_concat(b->pool, VALUES(builder_take(b, sn_string("context"))),
                                 items_of(builder_take(b, sn_ir_names(ir))));
    signature s = {tuple_of(b, names)};
    leaves_of(b, tuple_of(b, values_concat(b->pool, VALUES(shape), items_of(c->in_shape))),
              &s.in_shape);
    thread t = {interpreter, tree_of(b, shape, data)};
    values args = inputs_like(b, c),
           out = walk(b, c, values_concat(b->pool, args, extras_of(b, ir)), handle, &t);
    out = values_concat(b->pool, out, leaves_of(b, t.context, &shape));
    s.out_shape = builder_take(b, shape_of(sn_build("(vv)", c->out_shape, shape)));
    return builder_free(b, builder_end(b, s, out));
}
