/* The derivative rules of the operations that have slopes. */
#include "prim/array/slope.h"
#include "prim/array/scale.h"

enum { X, Y };

sn_value *slope_constant(const slope_point *at, double number) {
    return builder_take(at->builder, sn_float(number));
}

sn_value *emit_unary(const slope_point *at, number_op *op, sn_value *x) {
    return emit_one(at->builder, &op->prim, VALUES(x), NULL);
}

sn_value *emit_binary(const slope_point *at, number_op *op, sn_value *x, sn_value *y) {
    return emit_one(at->builder, &op->prim, VALUES(x, y), NULL);
}

sn_value *slope_one(const slope_point *at) { return slope_constant(at, 1); }

sn_value *slope_flat(const slope_point *at) {
    (void)at;
    return sn_zero(TYPE_FLOAT);
}

sn_value *slope_x(const slope_point *at) { return at->x; }

sn_value *slope_y(const slope_point *at) { return at->y; }

/* ---- The rules ---- */

static slope_point slope_point_of(const derivation *rule) {
    slope_point at = {
        .builder = rule->builder,
        .x = values_get(rule->in, X),
        .result = values_get(rule->out, 0),
        .params = rule->eqn->params,
    };
    if (rule->in.count > Y)
        at.y = values_get(rule->in, Y);
    return at;
}

/* Turns a tangent of `from`, or feedback on it, into that of `to`. One of the two is the result,
 * and the other is the operand whose slope this is. */
static sn_value *emit_chain_rule(derivation *rule, slope_rule slope, sn_value *feedback,
                                 sn_value *from, sn_value *to) {
    sn_type *about = type_primal(sn_type_of(to));
    if (is_zero(feedback))
        return sn_zero(about);
    if (slope == slope_one && about == type_primal(sn_type_of(from)))
        return feedback; /* There is nothing to multiply, spread or sum. */

    slope_point at = slope_point_of(rule);
    sn_value *factor = slope(&at);
    return emit_scale(rule->builder, feedback, factor, about);
}

passage slope_passes(const sn_eqn *eqn, size_t operand) {
    if (op_of(eqn)->slopes[operand] == NULL)
        return PASSES_STEERING;
    return PASSES_ALL;
}

void slope_push(derivation *rule) {
    sn_value *result = primal(rule);
    values terms = {0};
    for (size_t i = 0; i < rule->in.count; i++) {
        slope_rule slope = op_of(rule->eqn)->slopes[i];
        sn_value *tangent = values_get(rule->given, i);
        if (slope == NULL || is_zero(tangent))
            continue;
        sn_value *term = emit_chain_rule(rule, slope, tangent, values_get(rule->in, i), result);
        values_push(rule->builder->pool, &terms, term);
    }
    if (terms.count > 0)
        values_set(rule->derived, 0, emit_join(rule->builder, terms, sn_type_of(result), false));
}

void slope_pull(derivation *rule) {
    sn_value *feedback = values_get(rule->given, 0);
    sn_value *result = values_get(rule->out, 0);
    for (size_t i = 0; i < rule->derived.count; i++) {
        if (!rule->wanted[i])
            continue;
        slope_rule slope = op_of(rule->eqn)->slopes[i];
        if (slope == NULL)
            slope = slope_flat; /* An operand that steers still gets notes. */
        rule->derived.items[i] =
            emit_chain_rule(rule, slope, feedback, result, values_get(rule->in, i));
    }
}
