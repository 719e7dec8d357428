/* pullback and vjp: one walk forward that saves what it computes, and one backward that uses it. */
#include "transform/tape.h"
#include "transform/vjp.h"

static const bool *wanted_operands(sn_builder *b, const activity *a, const sn_eqn *eqn) {
    bool *wanted = pool_alloc(b->pool, eqn->in_count, 1);
    for (size_t i = 0; wanted && i < eqn->in_count; i++) {
        passage way = i >= eqn->own_count ? PASSES_NOTHING
                      : eqn->prim->passes ? eqn->prim->passes(eqn, i)
                                          : PASSES_ALL;
        wanted[i] = subs_of(a, eqn)     ? operand_is_active(a, eqn, i)
                    : way == PASSES_ALL ? is_active(a, eqn->in[i])
                                        : way == PASSES_STEERING && is_steered(a, eqn->in[i]);
    }
    return wanted;
}

/* ---- Forward ---- */

static void save_host(derivation *d) {
    sn_builder *b = d->b;
    const sn_eqn *eqn = d->eqn;
    if (eqn->prim->control) { /* a custom function's residual is its operands and results */
        primal(d);
        d->saved = values_concat(b->pool, values_slice(d->in, 0, eqn->own_count), d->out);
        return;
    }
    rule_call call = {in_shape_of(b, eqn), values_slice(d->in, 0, eqn->own_count),
                      pair_shape(b, out_shape_of(b, eqn), sn_bool(true)),
                      values_concat(b->pool, result_types(eqn), VALUES(TYPE_ANY))};
    values all = emit_rule(b, eqn, d->in, SN_RULE_PULL_FWD, call);
    has_rule(b, eqn, SN_RULE_PULL_BWD);
    d->out = values_slice(all, 0, eqn->out_count);
    d->saved = values_slice(all, eqn->out_count, all.count);
}

static values save_equation(sn_builder *b, const sn_eqn *eqn, values in, void *state) {
    const tape *t = state;
    if (!equation_is_active(t->a, eqn))
        return copy_underived(b, eqn, in, NULL);
    step *s = &t->steps[eqn - t->a->c->eqns];
    s->in = in;
    if (subs_of(t->a, eqn)) {
        save_control(b, t, eqn, s);
        return s->out;
    }
    derivation d = {b, eqn, in, .wanted = wanted_operands(b, t->a, eqn), .options = t->options};
    if (is_host(eqn->prim))
        save_host(&d);
    else if (eqn->prim->save && d.wanted)
        eqn->prim->save(&d);
    else
        primal(&d);
    s->saved = d.saved;
    return s->out = d.out;
}

values pull_forward(sn_builder *b, tape *t, values in) {
    t->steps = pool_alloc(b->pool, t->a->c->eqn_count, sizeof *t->steps);
    return walk(b, t->a->c, in, save_equation, t);
}

/* ---- Backward ---- */

static void pull_host(derivation *d) {
    sn_builder *b = d->b;
    const sn_eqn *eqn = d->eqn;
    sn_value *in = in_shape_of(b, eqn), *out = out_shape_of(b, eqn);
    sn_value *residual = eqn->prim->control ? pair_shape(b, in, out) : sn_bool(true);
    for (size_t i = 0; i < d->given.count; i++)
        d->given.items[i] = presented(b, d->given.items[i], values_get(d->out, i));
    rule_call call = {pair_shape(b, residual, out), values_concat(b->pool, d->saved, d->given), in,
                      types_of(b, values_slice(d->in, 0, eqn->own_count), true)};
    values feedback = emit_rule(b, eqn, d->in, SN_RULE_PULL_BWD, call);
    for (size_t i = 0; i < feedback.count; i++)
        values_set(d->derived, i, feedback.items[i]);
}

/* In a second derivative, a value that should be a list may be one note that stands for all. */
static sn_value *in_its_shape(sn_builder *b, sn_value *feedback, sn_value *value) {
    bool may_be_note = type_is(sn_type_of(value), SN_TYPE_FEEDBACK) && !is_zero(feedback);
    return may_be_note ? presented(b, feedback, value) : feedback;
}

static void pull_equation(sn_builder *b, const tape *t, const sn_eqn *eqn, values *arrived) {
    const step *s = &t->steps[eqn - t->a->c->eqns];
    derivation d = {b, eqn, s->in, s->out, .saved = s->saved, .options = t->options};
    bool any = false;
    builder_follow(b, eqn);
    for (size_t i = 0; i < eqn->out_count; i++) {
        values_push(b->pool, &d.given,
                    emit_join(b, arrived[eqn->out + i], eqn->code->types[eqn->out + i],
                              t->options->distinct));
        any |= !is_zero(values_get(d.given, i));
    }
    d.derived = zeros_for(b, s->in);
    d.wanted = wanted_operands(b, t->a, eqn);
    if (!any || build_failure(b))
        return;
    if (subs_of(t->a, eqn))
        pull_control(&d, t->a, s);
    else if (is_host(eqn->prim))
        pull_host(&d);
    else if (rules_of(eqn->prim)->pull)
        rules_of(eqn->prim)->pull(&d);
    for (size_t i = 0; i < d.derived.count; i++)
        if (eqn->in[i] >= 0 && (d.wanted[i] || i < key_count(eqn)))
            values_push(b->pool, &arrived[eqn->in[i]],
                        in_its_shape(b, d.derived.items[i], values_get(s->in, i)));
}

values pull_backward(sn_builder *b, const tape *t, values feedback) {
    const code *c = t->a->c;
    values *arrived = pool_alloc(b->pool, c->var_count, sizeof *arrived), result = {0};
    for (size_t i = 0; !build_failure(b) && i < c->output_count; i++)
        if (is_active(t->a, c->outputs[i]))
            values_push(b->pool, &arrived[c->outputs[i]], values_get(feedback, i));
    for (size_t i = c->eqn_count; i-- && !build_failure(b);)
        if (equation_is_active(t->a, &c->eqns[i]))
            pull_equation(b, t, &c->eqns[i], arrived);
    for (size_t i = 0; !build_failure(b) && i < c->input_count; i++)
        values_push(
            b->pool, &result,
            emit_join(b, arrived[c->inputs[i].var], input_type(c, i), t->options->distinct));
    return result;
}

/* ---- Whole programs ---- */

/* The feedback that is asked for, as a tree whose holes are numbered as the inputs are. */
static sn_value *requested(sn_builder *b, sn_ir *ir, sn_value *wrt) {
    const code *c = code_of(ir);
    if (!wrt || wrt->kind == SN_NONE)
        return c->in_shape;
    sn_value *names = builder_take(b, sn_ir_names(ir)), *keys = empty_list(), *trees = empty_list();
    values asked = is_container(wrt) ? items_of(wrt) : (values){&wrt, 1};
    for (size_t i = 0; i < asked.count && !build_failure(b); i++) {
        sn_value *name = asked.items[i], *tree = NULL;
        for (size_t j = c->arg_count; !tree && j < c->input_count; j++)
            if (sn_equal(c->inputs[j].name, name))
                tree = hole_new(j, NULL);
        for (size_t j = 0; !tree && j < names->length; j++)
            if (sn_equal(names->items[j], name))
                tree = retain(c->in_shape->items[j]);
        for (size_t j = 0; tree && j < i; j++)
            if (sn_equal(asked.items[j], name))
                tree = releasing(tree, sn_fail(SN_FAULT_VALUE, "wrt names %s twice", SHOW(name)));
        keys = list_append(keys, retain(name));
        trees = list_append(
            trees,
            tree ? tree
                 : sn_fail(SN_FAULT_KEY, "wrt names %s, but the params are %s and the arguments %s",
                           SHOW(name), SHOW(sn_keys(builder_take(b, sn_ir_params(ir)))),
                           SHOW(names)));
    }
    return builder_take(b, record_of(keys, trees));
}

typedef struct {
    opened forward;
    values out;
    sn_builder *b; /* of the backward pass */
    values given;  /* its inputs so far */
    values feedback;
    sn_value *shape; /* of that feedback */
} halves;

static void build_halves(halves *h, sn_ir *ir, const sn_pullback_options *options) {
    const code *c = h->forward.c;
    sn_builder *b = h->b;
    values asked = leaves_of(b, requested(b, ir, options->wrt), &h->shape);
    origin *origins = pool_alloc(b->pool, c->input_count, sizeof *origins);
    for (size_t i = 0; origins && i < asked.count; i++) {
        size_t place = (size_t)asked.items[i]->integer;
        origins[place] = place >= c->arg_count    ? FROM_PARAM
                         : c->inputs[place].fixed ? FROM_NOTHING
                                                  : FROM_ARGUMENT;
    }
    question q = {SN_RULE_PULL_BWD, origins};
    tape t = {analyse_expanded(b, &ir, &q), options};
    if (!t.a)
        return;
    h->out = pull_forward(h->forward.b, &t, h->forward.in);
    for (size_t i = 0; i < h->out.count; i++)
        values_push(b->pool, &h->given, add_input(b, feedback_on(h->out.items[i])));
    values all = pull_backward(b, &t, h->given);
    sn_builder_locate(b, NULL, 0, NULL);
    for (size_t i = 0; i < asked.count; i++) {
        size_t place = (size_t)asked.items[i]->integer;
        values_push(b->pool, &h->feedback,
                    presented(b, values_get(all, place), values_get(h->forward.in, place)));
    }
}

sn_ir *sn_pullback(sn_ir *ir, const sn_pullback_options *options) {
    halves h = {0};
    sn_value *failure = open_program(&h.forward, ir);
    if (failure)
        return failure;
    sn_builder *b = h.b = h.forward.b;
    const code *c = h.forward.c;
    build_halves(&h, ir, options ? options : &(sn_pullback_options){0});
    signature s = {builder_take(b, sn_build("(ss)", "args", "feedback")),
                   pair_shape(b, c->in_shape, c->out_shape), pair_shape(b, c->out_shape, h.shape)};
    return builder_free(b, builder_end(b, s, values_concat(b->pool, h.out, h.feedback)));
}

sn_value *sn_vjp(sn_ir *ir, const sn_pullback_options *options) {
    halves h = {0};
    sn_value *failure = open_program(&h.forward, ir);
    if (failure)
        return failure;
    sn_builder *b = h.forward.b;
    const code *c = h.forward.c;
    h.b = builder_child(b);
    build_halves(&h, ir, options ? options : &(sn_pullback_options){0});
    values inputs = {0}, residuals = captures_to_inputs(h.b, b, &inputs);
    order_inputs(h.b, values_concat(b->pool, inputs, h.given));
    sn_value *saved = builder_take(b, flat_shape(residuals.count));
    signature backward = {builder_take(b, sn_build("(ss)", "residuals", "feedback")),
                          pair_shape(b, saved, c->out_shape), h.shape};
    sn_ir *second = builder_end(h.b, backward, h.feedback);
    sn_ir *first =
        builder_end(b, (signature){c->names, c->in_shape, pair_shape(b, c->out_shape, saved)},
                    values_concat(b->pool, h.out, residuals));
    return builder_free(b, tuple_of(b, VALUES(first, second)));
}

sn_value *vjp_split(sn_ir *ir, const sn_pullback_options *options, vjp_pair *passes) {
    sn_value *pair = sn_vjp(ir, options);
    if (failed(pair))
        return pair;
    passes->forward = retain(pair->items[0]);
    passes->backward = retain(pair->items[1]);
    release(pair);
    return NULL;
}

void vjp_pair_free(vjp_pair *passes) {
    release(passes->forward);
    release(passes->backward);
    *passes = (vjp_pair){0};
}
