/* Ready derivative rules, and what rules of all kinds are written with. */
#include "transform/derive.h"

sn_value *zero_for(sn_value *value) { return failed(value) ? value : sn_zero(sn_type_of(value)); }
sn_type *feedback_on(sn_value *value) { return type_feedback(sn_type_of(value)); }

values zeros_for(sn_builder *b, values v) {
    values zeros = values_repeat(b->pool, NULL, v.count);
    for (size_t i = 0; i < zeros.count; i++)
        zeros.items[i] = zero_for(v.items[i]);
    return zeros;
}

values types_of(sn_builder *b, values v, bool feedback) {
    values types = values_repeat(b->pool, NULL, v.count);
    for (size_t i = 0; i < types.count; i++)
        types.items[i] = feedback ? feedback_on(v.items[i]) : sn_type_of(v.items[i]);
    return types;
}

values result_types(const sn_eqn *eqn) {
    return (values){eqn->code->types + eqn->out, eqn->out_count};
}

sn_value *pair_shape(sn_builder *b, sn_value *first, sn_value *second) {
    return builder_take(b, shape_of(sn_build("(vv)", first, second)));
}

sn_value *in_shape_of(sn_builder *b, const sn_eqn *eqn) {
    return eqn->in_shape ? eqn->in_shape : builder_take(b, flat_shape(eqn->own_count));
}

sn_value *out_shape_of(sn_builder *b, const sn_eqn *eqn) {
    return eqn->out_shape ? eqn->out_shape : builder_take(b, hole_new(0, NULL));
}

static sn_value *about(sn_builder *b, sn_type *type) {
    return builder_take(b, sn_build("{s:v}", "about", type_primal(type)));
}

sn_value *emit_join(sn_builder *b, values feedback, sn_type *type, bool distinct) {
    values given = {0};
    for (size_t i = 0; i < feedback.count; i++)
        if (!is_zero(feedback.items[i]))
            values_push(b->pool, &given, feedback.items[i]);
    if (given.count < 2)
        return given.count ? given.items[0] : sn_zero(type);
    sn_value *params = about(b, type);
    return emit1(b, &join_prim, given,
                 distinct ? builder_take(b, record_with(params, "distinct", sn_bool(true)))
                          : params);
}

sn_value *retyped(sn_builder *b, sn_value *feedback, sn_type *type) {
    if (is_zero(feedback))
        return sn_zero(type);
    return sn_type_of(feedback) == type_feedback(type)
               ? feedback
               : emit1(b, &join_prim, VALUES(feedback), about(b, type));
}

sn_value *presented(sn_builder *b, sn_value *feedback, sn_value *value) {
    sn_type *type = type_primal(sn_type_of(value));
    if (!type_is(type, SN_TYPE_LIST) && !type_is(type, SN_TYPE_TREE))
        return retyped(b, feedback, type);
    return emit1(b, &spread_prim, VALUES(feedback, value), about(b, type));
}

/* ---- Ready rules ---- */

sn_value *primal(derivation *d) {
    d->out = copy_underived(d->b, d->eqn, d->in, NULL);
    return d->eqn->out_count ? values_get(d->out, 0) : NULL;
}

passage passes_nothing(const sn_eqn *eqn, size_t operand) {
    (void)eqn, (void)operand;
    return PASSES_NOTHING;
}

passage passes_steering(const sn_eqn *eqn, size_t operand) {
    (void)eqn, (void)operand;
    return PASSES_STEERING;
}

passage passes_first(const sn_eqn *eqn, size_t operand) {
    (void)eqn;
    return operand ? PASSES_NOTHING : PASSES_ALL;
}

/* An operand that passes no tangent stays as it is. */
void push_same(derivation *d) {
    primal(d);
    const sn_prim *prim = d->eqn->prim;
    values in = values_concat(d->b->pool, d->given, (values){0});
    for (size_t i = 0; prim->passes && i < in.count; i++)
        if (prim->passes(d->eqn, i) != PASSES_ALL)
            in.items[i] = values_get(d->in, i);
    values types = types_of(d->b, result_types(d->eqn), true);
    d->derived = emit_as(d->b, d->eqn, in, tree_of(d->b, out_shape_of(d->b, d->eqn), types));
}

void pull_each(derivation *d) {
    for (size_t i = 0; i < d->derived.count; i++)
        if (d->wanted[i])
            d->derived.items[i] = values_get(d->given, 0);
}

void pull_across(derivation *d) {
    for (size_t i = 0; i < d->given.count; i++)
        values_set(d->derived, i, d->given.items[i]);
}

values emit_unpack(sn_builder *b, sn_value *feedback, sn_value *shape, values like) {
    sn_value *types = tree_of(b, shape, types_of(b, like, true));
    return emit(b, &unpack_prim, VALUES(feedback),
                builder_take(b, sn_build("{s:v}", "types", types)));
}

static void pack_pull(derivation *d) {
    d->derived = emit_unpack(d->b, values_get(d->given, 0), in_shape_of(d->b, d->eqn), d->in);
}

static void unpack_push(derivation *d) {
    primal(d);
    d->derived = emit_unpack(d->b, values_get(d->given, 0), out_shape_of(d->b, d->eqn), d->out);
}

static void unpack_pull(derivation *d) {
    sn_eqn like = {&pack_prim, .in_shape = out_shape_of(d->b, d->eqn)};
    values_set(d->derived, 0,
               values_get(emit_as(d->b, &like, d->given, feedback_on(values_get(d->in, 0))), 0));
}

const sn_prim *rules_of(const sn_prim *prim) {
    static const sn_prim pack = {.push = push_same, .pull = pack_pull};
    static const sn_prim unpack = {.push = unpack_push, .pull = unpack_pull};
    return prim == &pack_prim ? &pack : prim == &unpack_prim ? &unpack : prim;
}

/* ---- Host rules ---- */

values copy_underived(sn_builder *b, const sn_eqn *eqn, values in, void *unused) {
    if (eqn->effects & EFFECT_HOST && eqn->prim->control)
        return rebuild(b, eqn, in, copy_underived, unused);
    sn_eqn copy = *eqn;
    copy.rowwise |= needs_batch_rule(eqn);
    return emit_copy(b, &copy, in);
}

bool needs_batch_rule(const sn_eqn *eqn) {
    const sn_prim *prim = eqn->prim;
    return is_host(prim) && !prim->base && !prim->control && !prim->rules[SN_RULE_BATCH] &&
           !(prim->flags & SN_PRIM_TOOL) && !eqn->rowwise;
}

bool has_rule(sn_builder *b, const sn_eqn *eqn, sn_rule rule) {
    if (!eqn->prim->rules[rule])
        builder_take(b,
                     sn_fail(SN_FAULT_KEY, "the primitive %s has no %s rule; set one in %s_rules",
                             eqn->prim->name, rule_names[rule], rule_names[rule]));
    return eqn->prim->rules[rule];
}

values emit_rule(sn_builder *b, const sn_eqn *eqn, values in, sn_rule rule, rule_call call) {
    if (!has_rule(b, eqn, rule) || build_failure(b))
        return (values){0};
    sn_eqn like = {eqn->prim->derived[rule], .in_shape = call.shape,
                   .params = builder_take(b, closed_params(eqn, in.items)),
                   .overlaps = eqn->overlaps};
    return emit_as(b, &like, call.operands, tree_of(b, call.result, call.types));
}
