/* The chain rule, for operations whose results line up with their operands by broadcasting.
 *
 * A slope is the partial derivative with respect to one operand, in postfix: x and y are the
 * first two operands, r is the result, a number is a float, and any other word is a primitive. The
 * slope c is 1 if r holds floats, and 0 otherwise. An operand with no slope only steers.
 *
 * One primitive applies slopes in both directions. scale (feedback, factor) {about} multiplies
 * the two, and spreads or sums the product to the shape of `about`. */
#include "prim/array/number.h"
#include <stdlib.h>
#include <string.h>

sn_value *about_params(sn_builder *b, sn_type *about) {
    return builder_take(b, sn_build("{s:v}", "about", type_primal(about)));
}

sn_value *derived_type(const sn_eqn *eqn, sn_value *const *in) {
    if (eqn->in_count != 2)
        return sn_fail(SN_FAULT_TYPE, "cannot take %u operands", eqn->in_count);
    return feedback_type(eqn, in);
}

sn_type *derivative_type(const sn_eqn *eqn) {
    return type_with_cell(sn_type_of(sn_field(eqn->params, "about")), TYPE_FLOAT);
}

sn_value *passed_feedback(const sn_eqn *eqn, sn_value *feedback) {
    if (is_zero(feedback))
        return sn_zero(sn_type_of(sn_field(eqn->params, "about")));
    return is_numeric(feedback) ? NULL : retain(feedback);
}

/* ---- scale ---- */

static sn_type *scale_result(const sn_eqn *eqn, sn_value *const *in) {
    sn_type *type = derivative_type(eqn);
    extent space = extent_of(type);
    sn_value *failure = broadcast_all(&space, in, 2);
    if (failure || type_is_number(type_cell(sn_type_of(sn_field(eqn->params, "about")))))
        return failure ? failure : type;
    return extent_type(&space, TYPE_FLOAT);
}

static sn_value *scale_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    (void)eqn;
    sweep s = {extent_of(type)};
    broadcast_all(&s.space, in, 2);
    sweep_add(&s, number_extent(in[0]));
    sweep_add(&s, number_extent(in[1]));
    sweep_add(&s, extent_of(type));
    bool mask = type_cell(number_type(in[1])) == TYPE_BOOL; /* false hides even a NaN */
    for (size_t left = extent_cells(&s.space); left--; sweep_step(&s)) {
        double factor = cell_at(in[1], s.at[1], true).real;
        if (!mask || factor != 0)
            out[s.at[2]].real += cell_at(in[0], s.at[0], true).real * factor;
    }
    return NULL;
}

static sn_value *scale_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *zero = sn_zero(TYPE_ANY);
    bool lone_flag = is_numeric(in[1]) && type_cell(number_type(in[1])) == TYPE_BOOL &&
                     !type_rank(number_type(in[1]));
    if (lone_flag && !cell_at(in[1], 0, false).integer)
        return passed_feedback(eqn, zero);
    if (!is_numeric(in[0]))
        return passed_feedback(eqn, in[0]);
    return is_numeric(in[1]) ? op_compute(eqn, in) : passed_feedback(eqn, zero);
}

number_op scale_op = {{"scale", .type = derived_type, .eval = scale_eval, SLOPE_RULES},
                      2,
                      scale_result,
                      scale_fill,
                      .slopes = {"y", "x"}};

sn_value *emit_scale(sn_builder *b, sn_value *feedback, sn_value *factor, sn_type *about) {
    if (is_zero(feedback))
        return sn_zero(about);
    return emit1(b, &scale_op.prim, VALUES(feedback, factor), about_params(b, about));
}

/* ---- The rules ---- */

static sn_value *emit_slope(derivation *d, const char *slope) {
    sn_value *stack[8] = {0}, *result = values_get(d->out, 0);
    size_t depth = 0;
    if (!strcmp(slope, "c"))
        slope = type_cell(sn_type_of(result)) == TYPE_FLOAT ? "1" : "0";
    if (!slope[1] && *slope == '0')
        return sn_zero(TYPE_FLOAT);
    for (size_t size = 0; *slope; slope += size + (slope[size] == ' ')) {
        size = strcspn(slope, " ");
        const number_op *op = (const number_op *)number_prim(slope, size);
        if (op) {
            /* Only reductions have reductions in their slopes, and those take the same axes. */
            sn_value *params = strncmp(slope, "reduce", 6) ? NULL : d->eqn->params;
            depth -= (size_t)op->arity;
            values operands = {stack + depth, (size_t)op->arity};
            stack[depth] = emit1(d->b, (sn_prim *)&op->prim, operands, params);
        } else if (strchr("xyr", *slope)) {
            stack[depth] = *slope == 'r' ? result : values_get(d->in, *slope == 'y');
        } else {
            stack[depth] = builder_take(d->b, sn_float((double)strtol(slope, NULL, 10)));
        }
        depth++;
    }
    return stack[0];
}

/* Carries feedback between operand `i` and the result, from `from` to `to`. */
static sn_value *chain(derivation *d, size_t i, sn_value *feedback, sn_value *from, sn_value *to) {
    const char *slope = op_of(d->eqn)->slopes[i];
    sn_type *about = type_primal(sn_type_of(to));
    if (is_zero(feedback))
        return sn_zero(about);
    if (slope && !strcmp(slope, "1") && about == type_primal(sn_type_of(from)))
        return feedback;
    return emit_scale(d->b, feedback, emit_slope(d, slope ? slope : "0"), about);
}

passage slope_passes(const sn_eqn *eqn, size_t operand) {
    return op_of(eqn)->slopes[operand] ? PASSES_ALL : PASSES_STEERING;
}

void slope_push(derivation *d) {
    sn_value *result = primal(d);
    values terms = {0};
    for (size_t i = 0; i < d->in.count; i++)
        if (op_of(d->eqn)->slopes[i] && !is_zero(values_get(d->given, i)))
            values_push(d->b->pool, &terms,
                        chain(d, i, values_get(d->given, i), values_get(d->in, i), result));
    if (terms.count && d->derived.count)
        d->derived.items[0] = emit_join(d->b, terms, sn_type_of(result), false);
}

void slope_pull(derivation *d) {
    for (size_t i = 0; i < d->derived.count; i++)
        if (d->wanted[i])
            d->derived.items[i] =
                chain(d, i, values_get(d->given, 0), values_get(d->out, 0), values_get(d->in, i));
}
