/* What the two derivatives of a fixpoint share: its step, and the loops that they make of it. */
#include "transform/fixpoint.h"
#include "derive/primitives.h"
#include "derive/types.h"
#include "transform/equation.h"

/* ---- The step ---- */

/* Returns how many of the body's equations it takes to compute the state. The test comes after
 * those, and so does what an interpreter records for it. */
static size_t step_length(const sn_eqn *eqn) {
    const code *body = code_of(sub_of(eqn, 0));
    for (size_t length = body->eqn_count; length > 0; length--) {
        const sn_eqn *last = &body->eqns[length - 1];
        for (size_t i = 0; i < state_count(eqn); i++) {
            atom output = body->outputs[i];
            if (output >= (atom)last->out && output < (atom)(last->out + last->out_count))
                return length;
        }
    }
    return 0;
}

/* The extra step is no part of the run that is weighed, so its factors do not count. */
static values copy_without_factors(sn_builder *builder, const sn_eqn *eqn, values operands,
                                   void *unused) {
    if (eqn->prim->multiplies != NULL)
        return (values){0};
    if ((eqn->effects & EFFECT_FACTOR) != 0)
        return rebuild(builder, eqn, operands, copy_without_factors, unused);
    return emit_copy(builder, eqn, operands);
}

/* `state` is the address of the step's length. */
static values copy_step_equation(sn_builder *builder, const sn_eqn *eqn, values operands,
                                 void *state) {
    const size_t *length = state;
    if (equation_index(eqn) >= *length)
        return zeros_for(builder, result_types(eqn));
    return copy_without_factors(builder, eqn, operands, NULL);
}

sn_ir *fixpoint_step(sn_builder *builder, const sn_eqn *eqn) {
    const code *body = code_of(sub_of(eqn, 0));
    sn_builder *step = builder_child(builder);
    values inputs = {0};
    for (size_t i = 0; i < body->input_count; i++)
        values_push(builder->pool, &inputs, add_input(step, input_type(body, i)));

    size_t length = step_length(eqn);
    values outputs = walk(step, body, inputs, copy_step_equation, &length);
    return end_flat_program(step, values_slice(outputs, 0, state_count(eqn)));
}

values step_arguments(sn_builder *builder, const sn_eqn *eqn, values results, values operands) {
    values carries = values_slice(results, 0, carry_count(eqn));
    return values_concat(builder->pool, carries, sub_extras(eqn, 0, operands));
}

/* ---- Loops over tangents or feedback ---- */

int64_t adjoint_iterations(const sn_eqn *eqn) {
    const sn_value *count = eqn_param(eqn, "adj_iters");
    if (count == NULL)
        return 1;
    return sn_as_int(count);
}

derivative_loop open_derivative_loop(sn_builder *builder, values first) {
    derivative_loop loop = {.body = builder_child(builder), .first = first};
    for (size_t i = 0; i < first.count; i++) {
        sn_value *input = add_input(loop.body, feedback_type_of(first.items[i]));
        values_push(builder->pool, &loop.before, input);
    }
    return loop;
}

values emit_derivative_loop(sn_builder *builder, const sn_eqn *eqn, const derivative_loop *loop,
                            values after, int64_t max_iters) {
    builder_locate_at(loop->body, eqn);
    values compared = values_concat(builder->pool, loop->before, after);
    sn_value *repeats = emit_one(loop->body, &same_feedback_prim, compared, NULL);
    values outputs = values_concat(builder->pool, after, VALUES(repeats));
    sn_ir *whole_body = end_flat_program(loop->body, outputs);
    /* A round needs only what leads to the state, and any more would cost model calls. */
    sn_ir *body = builder_take(builder, sn_dce(whole_body, NULL));

    sn_value *params = sn_build("{s:v, s:i, s:i}", "body", body, "max_iters", max_iters,
                                "adj_iters", adjoint_iterations(eqn));
    builder_locate_at(builder, eqn);
    values results = emit(builder, &fixpoint_prim, loop->first, builder_take(builder, params));
    return values_slice(results, 0, loop->first.count);
}

/* ---- Saving the extra step ---- */

static sn_value *emit_is_silent(sn_builder *builder, values feedback) {
    values compared = values_concat(builder->pool, feedback, zeros_for(builder, feedback));
    sn_value *params = builder_take(builder, sn_build("{s:b}", "shortcut", true));
    return emit_one(builder, &same_feedback_prim, compared, params);
}

values emit_unless_silent(sn_builder *builder, values cause, sn_builder *inner, values outputs) {
    /* This looks at the inner builder's tracers, so it comes before that ends and frees them. */
    values zeros = zeros_for(builder, outputs);
    sn_ir *work = end_flat_program(inner, outputs);
    if (failed(work))
        return (values){0};

    bool is_free = (code_of(work)->effects & (EFFECT_HOST | EFFECT_MODEL)) == 0;
    if (is_free)
        return walk(builder, code_of(work), extras_of(builder, work), copy_equation, NULL);

    sn_value *is_silent = emit_is_silent(builder, cause);
    sn_ir *nothing = end_flat_program(builder_child(builder), zeros);
    sn_value *params = builder_take(builder, sn_build("{s:(vv)}", "branches", work, nothing));
    return emit(builder, &switch_prim, VALUES(is_silent), params);
}
