/* Tracing, as the public interface offers it, and the verifier, which traces a program again. */
#include "ir/draft.h"

bool sn_is_traced(const sn_value *tree) { return tree->holds & HOLDS_TRACER; }

sn_value *sn_builder_input(sn_builder *b, const char *name, sn_value *example, sn_value *fixed) {
    size_t scope = pool_mark(b->pool);
    sn_value *shape;
    values leaves = leaves_of(b, example, &shape), flags = {0}, in = {0};
    if (fixed && can_build(b))
        flags = items_of(
            builder_take(b, failure_prefixed(shape_leaves(shape, fixed, is_flag), "static")));
    for (size_t i = 0; can_build(b) && i < leaves.count; i++) {
        sn_value *leaf = leaves.items[i];
        bool is_static = i < flags.count && sn_as_int(flags.items[i]);
        if (is_static && leaf->kind == SN_TRACER)
            builder_take(b, sn_fail(SN_FAULT_ASSERT, "a static argument cannot be a traced value"));
        values_push(b->pool, &in, is_static ? add_static(b, leaf) : add_input(b, sn_type_of(leaf)));
    }
    b->names = list_append(b->names, name ? sn_string(name) : sn_none());
    b->shapes = list_append(b->shapes, retain(shape));
    return pool_rewind(b->pool, scope, tree_of(b, shape, in));
}

sn_value *sn_builder_param(sn_builder *b, const char *name, sn_value *value) {
    size_t scope = pool_mark(b->pool);
    return pool_rewind(b->pool, scope, add_param(b, builder_take(b, sn_string(name)), value));
}

static sn_value *last_result(sn_builder *b, values out) {
    if (!can_build(b))
        return builder_take(b, sn_fail(SN_FAULT_TYPE, "this trace has ended"));
    sn_value *shape = b->c->eqns[b->c->eqn_count - 1].out_shape;
    return shape ? tree_of(b, shape, out) : values_get(out, 0);
}

sn_value *bind_traced(sn_builder *b, sn_prim *prim, sn_value *tree, sn_value *params) {
    size_t scope = pool_mark(b->pool);
    return pool_rewind(b->pool, scope, last_result(b, emit_tree(b, prim, tree, params)));
}

sn_ir *sn_ir_of(sn_prim *prim, sn_value *tree, sn_value *params) {
    sn_builder *b = sn_builder_new();
    if (!b)
        return out_of_memory();
    values out = emit_tree(b, prim, tree, params);
    sn_value *shape = can_build(b) ? b->c->eqns[b->c->eqn_count - 1].out_shape : NULL;
    signature s = {.out_shape = shape ? shape : builder_take(b, hole_new(0, NULL))};
    return builder_free(b, builder_end(b, s, out));
}

sn_value *check_input_fits(const code *c, size_t i, sn_value *value) {
    sn_value *fixed = c->inputs[i].fixed, *failure = NULL;
    if (fixed && !sn_equal(fixed, value))
        failure = sn_fail(SN_FAULT_ASSERT, ": it is static, and must be %s, not %s", SHOW(fixed),
                          SHOW(value));
    else if (!fixed && !type_fits(input_type(c, i), sn_type_of(value)))
        failure = sn_fail(SN_FAULT_TYPE, ": expected %s, got %s", SHOW(input_type(c, i)),
                          SHOW(sn_type_of(value)));
    return failure ? failure_at_hole(failure, c->in_shape, i) : NULL;
}

values traced_arguments(sn_builder *b, const code *c, sn_value *args) {
    sn_value *leaves = argument_leaves(c, args);
    values in = values_concat(b->pool, items_of(builder_take(b, leaves)), (values){0});
    for (size_t i = 0; can_build(b) && i < in.count; i++) {
        sn_value *leaf = in.items[i], *failure = NULL;
        if (!(leaf->holds & HOLDS_TRACER) && !c->inputs[i].fixed) {
            leaf = type_admit(input_type(c, i), leaf);
            failure = failed(leaf) ? failure_at_hole(leaf, c->in_shape, i) : NULL;
            in.items[i] = failure ? sn_none() : builder_take(b, leaf);
        } else if (!(failure = check_input_fits(c, i, leaf)) && is_container(leaf)) {
            in.items[i] = values_get(emit_tree(b, &pack_prim, leaf, NULL), 0);
        }
        if (failure)
            builder_take(b, failure_in_arguments(failure, c));
    }
    return in;
}

sn_value *sn_builder_inline(sn_builder *b, sn_ir *ir, sn_value *args) {
    sn_value *failure = not_a_program(ir);
    if (failure)
        return failure;
    size_t scope = pool_mark(b->pool);
    const code *c = code_of(ir);
    values in = traced_arguments(b, c, args);
    b->outer_tags = b->here.tags; /* which the walk keeps alive */
    values out = walk(b, c, values_concat(b->pool, in, extras_of(b, ir)), copy_equation, NULL);
    b->outer_tags = NULL;
    return pool_rewind(b->pool, scope, tree_of(b, c->out_shape, out));
}

sn_ir *sn_builder_finish(sn_builder *b, sn_value *result) {
    if (failed(result))
        return builder_free(b, result);
    sn_builder_locate(b, NULL, 0, NULL);
    signature s = {0};
    values out = leaves_of(b, result, &s.out_shape),
           names = items_of(builder_take(b, retain(b->names)));
    leaves_of(b, tuple_of(b, items_of(builder_take(b, retain(b->shapes)))), &s.in_shape);
    bool named = true;
    for (size_t i = 0; i < names.count; i++)
        named &= names.items[i]->kind == SN_TEXT;
    s.names = named ? tuple_of(b, names) : NULL;
    return builder_free(b, builder_end(b, s, out));
}

/* ---- The verifier ---- */

static values check_equation(sn_builder *b, const sn_eqn *eqn, values in, void *unused) {
    for (size_t i = 0; i < in.count; i++)
        if (!in.items[i])
            builder_take(
                b, sn_fail(SN_FAULT_VALUE, "%s uses a variable before it is set", eqn->prim->name));
    for (size_t i = 0; i < sub_count(eqn) && can_build(b); i++) {
        opened o = open_sub(b, eqn, i, in);
        builder_end(o.b, signature_of(o.c), walk(o.b, o.c, o.in, check_equation, unused));
    }
    if (!can_build(b))
        return (values){0};
    values own = values_concat(b->pool, values_slice(in, 0, eqn->own_count), (values){0});
    for (size_t i = 0; !eqn->prim->shape && i < own.count; i++)
        if (own.items[i]->kind != SN_TRACER)
            own.items[i] = builder_take(b, hole_new(0, retain(own.items[i])));
    values types = {eqn->code->types + eqn->out, eqn->out_count};
    sn_eqn like = *eqn;
    like.params = builder_take(b, closed_params(eqn, in.items));
    return emit_checked(b, &like, tree_of(b, eqn->in_shape, own),
                        eqn->out_shape ? tree_of(b, eqn->out_shape, types) : values_get(types, 0));
}

sn_value *sn_ir_verify(sn_ir *ir) {
    sn_ir *again = rewrite(ir, check_equation, NULL);
    return failed(again) ? again : releasing(again, sn_none());
}
