/* weighted: each sub-program also gives the product of its factors. */
#include "ir/builder.h"

typedef struct {
    sn_value *weight;
    sn_prim **multiplies; /* as the factors name it */
} weighing;

static sn_value *times(sn_builder *b, const weighing *w, sn_value *x, sn_value *y) {
    return emit1(b, *w->multiplies, VALUES(x, y), NULL);
}

/* Multiplies in one weight, or those of a loop's steps or a map's rows. */
static void weigh(sn_builder *b, weighing *w, sn_value *more, bool stacked) {
    if (!stacked) {
        w->weight = times(b, w, w->weight, more);
        return;
    }
    sn_builder *step = builder_child(b);
    sn_value *product = add_input(step, TYPE_FLOAT);
    product = times(step, w, product, add_input(step, TYPE_FLOAT));
    sn_ir *body = builder_end(step, (signature){0}, VALUES(product));
    w->weight = emit1(b, &scan_prim, VALUES(w->weight, more),
                      builder_take(b, sn_build("{s:v, s:i}", "body", body, "carries", (int64_t)1)));
}

static values weigh_equation(sn_builder *b, const sn_eqn *eqn, values in, void *state);

static values weighed(const opened *o, sn_prim **multiplies) {
    weighing w = {builder_take(o->b, sn_float(1)), multiplies};
    values out = walk(o->b, o->c, o->in, weigh_equation, &w);
    return values_concat(o->b->pool, out, VALUES(w.weight));
}

static values weigh_equation(sn_builder *b, const sn_eqn *eqn, values in, void *state) {
    weighing *w = state;
    if (!(eqn->effects & EFFECT_FACTOR) || !eqn->prim->control) {
        values out = emit_copy(b, eqn, in);
        if (eqn->prim->multiplies) {
            *w->multiplies = eqn->prim->multiplies;
            weigh(b, w, values_get(in, 0), false);
        }
        return out;
    }
    values subs = {0};
    for (size_t i = 0; i < sub_count(eqn); i++) {
        opened o = open_sub(b, eqn, i, in);
        values_push(b->pool, &subs, builder_end(o.b, (signature){0}, weighed(&o, w->multiplies)));
    }
    sn_eqn like = *eqn; /* a custom function's rules know nothing of a weight */
    like.prim = is_host(eqn->prim) ? &call_prim : eqn->prim;
    values all =
        emit_control(b, &like, values_slice(in, 0, eqn->own_count), subs, carry_count(eqn));
    size_t results = verdict_count(eqn) + code_of(sub_of(eqn, body_index(eqn)))->output_count;
    sn_value *weight = values_get(all, results);
    if (verdict_count(eqn))
        weight = values_get(emit_choice(b, values_get(all, 0), VALUES(builder_take(b, sn_float(1))),
                                        VALUES(weight)),
                            0);
    if (*w->multiplies) /* else the factors are all inside host rules */
        weigh(b, w, weight, is_repeated(eqn));
    if (*w->multiplies && body_index(eqn))
        weigh(b, w, values_get(all, all.count - 1), true);
    return values_concat(b->pool, values_slice(all, 0, results),
                         values_slice(all, results + 1, eqn->out_count + 1));
}

sn_ir *sn_weighted(sn_ir *ir) {
    opened o;
    sn_value *failure = open_program(&o, ir);
    if (failure)
        return failure;
    sn_prim *multiplies = NULL;
    signature s = {o.c->names, o.c->in_shape,
                   builder_take(o.b, shape_of(sn_build("(vb)", o.c->out_shape, true)))};
    return builder_free(o.b, builder_end(o.b, s, weighed(&o, &multiplies)));
}
