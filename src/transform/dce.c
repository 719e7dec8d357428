/* dce: what nothing needs is left out, and a zero stands for its results. */
#include "transform/derive.h"

static values prune(sn_builder *b, const sn_eqn *eqn, values in, void *state) {
    const activity *a = state;
    if (!equation_is_active(a, eqn))
        return zeros_for(b, result_types(eqn));
    if (!subs_of(a, eqn))
        return emit_copy(b, eqn, in);
    values subs = {0};
    for (size_t i = 0; i < sub_count(eqn); i++) {
        opened o = open_sub(b, eqn, i, in);
        values_push(
            b->pool, &subs,
            builder_end(o.b, signature_of(o.c), walk(o.b, o.c, o.in, prune, subs_of(a, eqn)[i])));
    }
    values out = emit_control(b, eqn, values_slice(in, 0, eqn->own_count), subs, carry_count(eqn));
    for (size_t i = 0; i < out.count; i++)
        if (!is_active(a, (atom)(eqn->out + i)))
            out.items[i] = zero_for(out.items[i]);
    return out;
}

sn_ir *sn_dce(sn_ir *ir, sn_value *used) {
    opened o;
    sn_value *failure = open_program(&o, ir);
    if (failure)
        return failure;
    values flags = items_of(builder_take(
        o.b, failure_prefixed(shape_leaves(o.c->out_shape, used ? used : sn_bool(true), is_flag),
                              "out_used")));
    bool *needed = pool_alloc(o.b->pool, o.c->output_count, 1);
    for (size_t i = 0; needed && i < flags.count; i++)
        needed[i] = sn_as_int(flags.items[i]);
    question q = {SN_RULE_IMPL, .outputs = needed};
    activity *a = analyse(o.b, o.c, &q);
    values out = a ? walk(o.b, o.c, o.in, prune, a) : (values){0};
    for (size_t i = 0; i < out.count; i++)
        if (!needed[i] && is_zero(out.items[i]))
            out.items[i] = sn_none();
    return builder_free(o.b, builder_end(o.b, signature_of(o.c), out));
}
