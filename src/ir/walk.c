/* The walker, on which inlining and every transform are built. */
#include "ir/draft.h"

static sn_value *value_of(const code *c, values known, atom a) {
    return a < 0 ? c->constants[~a] : values_get(known, (size_t)a);
}

values walk(sn_builder *b, const code *c, values in, handler handle, void *state) {
    values known = values_repeat(b->pool, NULL, c->var_count);
    location before = b->here;
    builder_take(b, retain(before.file ? before.file : sn_none()));
    builder_take(b, retain(before.tags ? before.tags : sn_none()));
    for (size_t i = 0; i < c->input_count; i++)
        values_set(known, c->inputs[i].var, values_get(in, i));
    for (size_t i = 0; i < c->eqn_count && !build_failure(b); i++) {
        const sn_eqn *eqn = &c->eqns[i];
        values operands = values_repeat(b->pool, NULL, eqn->in_count);
        for (size_t j = 0; j < operands.count; j++)
            operands.items[j] = value_of(c, known, eqn->in[j]);
        builder_follow(b, eqn);
        values results = build_failure(b) ? (values){0} : handle(b, eqn, operands, state);
        for (size_t j = 0; j < eqn->out_count; j++)
            values_set(known, eqn->out + j, values_get(results, j));
    }
    if (build_failure(b))
        return (values){0};
    sn_builder_locate(b, before.file, before.line, before.tags);
    values out = values_repeat(b->pool, NULL, c->output_count);
    for (size_t i = 0; i < out.count; i++)
        out.items[i] = value_of(c, known, c->outputs[i]);
    return out;
}

values copy_equation(sn_builder *b, const sn_eqn *eqn, values in, void *unused) {
    (void)unused;
    return emit_copy(b, eqn, in);
}

values inputs_like(sn_builder *b, const code *c) {
    values in = values_repeat(b->pool, NULL, c->arg_count);
    for (size_t i = 0; i < in.count; i++)
        in.items[i] =
            c->inputs[i].fixed ? add_static(b, c->inputs[i].fixed) : add_input(b, input_type(c, i));
    return in;
}

values extras_of(sn_builder *b, sn_ir *ir) {
    const code *c = code_of(ir);
    values extras = values_repeat(b->pool, NULL, extra_count(c));
    for (size_t i = 0; i < extras.count; i++) {
        sn_value *name = c->inputs[c->arg_count + i].name, *value = ir->aux->items[i];
        extras.items[i] =
            name && !(value->holds & HOLDS_TRACER) ? add_param(b, name, value) : value;
    }
    return extras;
}

values sub_extras(const sn_eqn *eqn, size_t sub, values in) {
    size_t start = extras_start(eqn, sub);
    return values_slice(in, start, start + extra_count(code_of(sub_of(eqn, sub))));
}

opened open_sub(sn_builder *b, const sn_eqn *eqn, size_t sub, values in) {
    opened o = {.builder = builder_child(b), .code = code_of(sub_of(eqn, sub))};
    for (size_t i = 0; i < o.c->arg_count; i++)
        values_push(b->pool, &o.args, add_input(o.b, input_type(o.c, i)));
    o.in = values_concat(b->pool, o.args, sub_extras(eqn, sub, in));
    return o;
}

sn_value *open_program(opened *o, sn_ir *ir) {
    sn_value *failure = not_a_program(ir);
    if (failure || !(o->b = sn_builder_new()))
        return failure ? failure : out_of_memory();
    o->c = code_of(ir);
    o->args = inputs_like(o->b, o->c);
    o->in = values_concat(o->b->pool, o->args, extras_of(o->b, ir));
    return NULL;
}

values rebuild(sn_builder *b, const sn_eqn *eqn, values in, handler handle, void *state) {
    if (!eqn->prim->control)
        return emit_copy(b, eqn, in);
    values subs = {0};
    for (size_t i = 0; i < sub_count(eqn); i++) {
        opened o = open_sub(b, eqn, i, in);
        values_push(b->pool, &subs,
                    builder_end(o.b, signature_of(o.c), walk(o.b, o.c, o.in, handle, state)));
    }
    return emit_control(b, eqn, values_slice(in, 0, eqn->own_count), subs, carry_count(eqn));
}

sn_ir *rewrite(sn_ir *ir, handler handle, void *state) {
    opened o;
    sn_value *failure = open_program(&o, ir);
    if (failure)
        return failure;
    return builder_free(o.b,
                        builder_end(o.b, signature_of(o.c), walk(o.b, o.c, o.in, handle, state)));
}
