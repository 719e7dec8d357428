/* pushforward: each equation is followed by those that give its tangents. */
#include "transform/derive.h"

typedef struct {
    const activity *a;
    values tangents; /* by variable; NULL for a zero */
} pushing;

static values push_equation(sn_builder *b, const sn_eqn *eqn, values in, void *state);

static sn_value *tangent_of(const pushing *p, atom a, sn_value *value) {
    return a >= 0 && values_get(p->tangents, (size_t)a) ? values_get(p->tangents, (size_t)a)
                                                        : zero_for(value);
}

/* Gives the outputs, and sets `*tangents` from those of the inputs to theirs. */
static values push_code(sn_builder *b, const activity *a, values in, values *tangents) {
    pushing p = {a, values_repeat(b->pool, NULL, a->c->var_count)};
    for (size_t i = 0; i < a->c->input_count; i++)
        values_set(p.tangents, a->c->inputs[i].var, values_get(*tangents, i));
    values out = walk(b, a->c, in, push_equation, &p);
    *tangents = values_repeat(b->pool, NULL, out.count);
    for (size_t i = 0; i < tangents->count; i++)
        tangents->items[i] = tangent_of(&p, a->c->outputs[i], out.items[i]);
    return out;
}

/* The carries, their tangents, the rest, and their tangents. Only the chosen have any. */
static values interleaved(sn_builder *b, values primals, values tangents, const bool *chosen,
                          size_t carries) {
    values all = {0};
    size_t bounds[] = {0, carries, primals.count};
    for (size_t part = 0; part < 2 && !build_failure(b); part++) {
        for (size_t i = bounds[part]; i < bounds[part + 1]; i++)
            values_push(b->pool, &all, values_get(primals, i));
        for (size_t i = bounds[part]; i < bounds[part + 1]; i++)
            if (chosen[i])
                values_push(b->pool, &all, values_get(tangents, i));
    }
    return all;
}

static sn_ir *push_sub(sn_builder *b, const sn_eqn *eqn, size_t sub, const activity *inner,
                       values in, values given, const bool *operands, const bool *results) {
    opened o = open_sub(b, eqn, sub, in);
    values tangents = values_concat(b->pool, zeros_for(b, o.args), sub_extras(eqn, sub, given));
    operands += key_count(eqn);
    for (size_t i = 0; i < o.args.count; i++)
        if (operands[i])
            values_set(tangents, i, add_input(o.b, feedback_on(o.args.items[i])));
    order_inputs(o.b, interleaved(b, o.args, tangents, operands, carry_count(eqn)));
    values out = push_code(o.b, inner, o.in, &tangents);
    if (sub >= body_index(eqn))
        out = interleaved(b, out, tangents, results + verdict_count(eqn), carry_count(eqn));
    return builder_end(o.b, (signature){0}, out);
}

static void push_control(derivation *d, const activity *a) {
    sn_builder *b = d->b;
    const sn_eqn *eqn = d->eqn;
    bool *operands = pool_alloc(b->pool, eqn->own_count + eqn->out_count, 1);
    if (!operands)
        return;
    bool *results = operands + eqn->own_count;
    size_t carries = carry_count(eqn), carried = carries;
    size_t given = verdict_count(eqn) + code_of(sub_of(eqn, body_index(eqn)))->output_count;
    for (size_t i = 0; i < eqn->own_count; i++)
        operands[i] = operand_is_active(a, eqn, i);
    for (size_t i = verdict_count(eqn); i < given; i++) {
        results[i] = result_is_active(a, eqn, i);
        carried += i < carries && results[i];
    }
    values subs = {0};
    for (size_t i = 0; i < sub_count(eqn); i++)
        values_push(b->pool, &subs,
                    push_sub(b, eqn, i, subs_of(a, eqn)[i], d->in, d->given, operands, results));
    sn_eqn like = *eqn; /* a custom function without the rule is its body */
    like.prim = is_host(eqn->prim) ? &call_prim : eqn->prim;
    values all = emit_control(
        b, &like,
        interleaved(b, values_slice(d->in, 0, eqn->own_count), d->given, operands, carries), subs,
        carried);
    size_t next = 0, bounds[] = {0, carries, given, eqn->out_count};
    for (size_t part = 0; part < 3; part++) {
        for (size_t i = bounds[part]; i < bounds[part + 1]; i++)
            values_push(b->pool, &d->out, values_get(all, next++));
        for (size_t i = bounds[part]; i < bounds[part + 1]; i++)
            if (results[i])
                values_set(d->derived, i,
                           retyped(b, values_get(all, next++), eqn->code->types[eqn->out + i]));
    }
}

static void push_host(derivation *d) {
    sn_builder *b = d->b;
    const sn_eqn *eqn = d->eqn;
    sn_value *in = in_shape_of(b, eqn), *out = out_shape_of(b, eqn);
    rule_call call = {
        pair_shape(b, in, in),
        values_concat(b->pool, values_slice(d->in, 0, eqn->own_count),
                      values_slice(d->given, 0, eqn->own_count)),
        pair_shape(b, out, out),
        values_concat(b->pool, result_types(eqn), types_of(b, result_types(eqn), true))};
    values all = emit_rule(b, eqn, d->in, SN_RULE_PUSH, call);
    d->out = values_slice(all, 0, eqn->out_count);
    d->derived = values_slice(all, eqn->out_count, all.count);
}

static values push_equation(sn_builder *b, const sn_eqn *eqn, values in, void *state) {
    pushing *p = state;
    if (!equation_is_active(p->a, eqn))
        return copy_underived(b, eqn, in, NULL);
    derivation d = {b,
                    eqn,
                    in,
                    .given = values_repeat(b->pool, NULL, in.count),
                    .derived = zeros_for(b, result_types(eqn)),
                    .options = &(sn_pullback_options){0}};
    for (size_t i = 0; i < d.given.count; i++)
        d.given.items[i] = tangent_of(p, eqn->in[i], in.items[i]);
    if (build_failure(b))
        return (values){0};
    if (subs_of(p->a, eqn))
        push_control(&d, p->a);
    else if (is_host(eqn->prim))
        push_host(&d);
    else if (rules_of(eqn->prim)->push)
        rules_of(eqn->prim)->push(&d);
    else
        primal(&d);
    for (size_t i = 0; i < d.derived.count; i++)
        values_set(p->tangents, eqn->out + i, d.derived.items[i]);
    return d.out;
}

sn_ir *sn_pushforward(sn_ir *ir) {
    opened o;
    sn_value *failure = open_program(&o, ir);
    if (failure)
        return failure;
    origin *origins = pool_alloc(o.b->pool, o.c->input_count, sizeof *origins);
    values tangents = zeros_for(o.b, o.in);
    for (size_t i = 0; origins && i < o.args.count; i++) {
        values_set(tangents, i, add_input(o.b, feedback_on(o.args.items[i])));
        origins[i] = o.c->inputs[i].fixed ? FROM_NOTHING : FROM_ARGUMENT;
    }
    question q = {SN_RULE_PUSH, origins};
    const activity *a = analyse_expanded(o.b, &ir, &q);
    values out = a ? push_code(o.b, a, o.in, &tangents) : (values){0};
    for (size_t i = 0; i < out.count; i++)
        values_set(tangents, i, presented(o.b, values_get(tangents, i), out.items[i]));
    signature s = {builder_take(o.b, sn_build("(ss)", "args", "tangents")),
                   pair_shape(o.b, o.c->in_shape, o.c->in_shape),
                   pair_shape(o.b, o.c->out_shape, o.c->out_shape)};
    return builder_free(o.b, builder_end(o.b, s, values_concat(o.b->pool, out, tangents)));
}
