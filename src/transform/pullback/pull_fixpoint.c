/* The backward pass of a pullback through a fixpoint. transform/fixpoint.h has the idea.
 *
 * The step runs once more, at the result, and each backward pass of it uses the residuals of that
 * one run. The feedback on the state goes round the step until it repeats, and then a last pass
 * takes it to the step's other arguments. The first state gets none of it. */
#include "derive/rule.h"
#include "transform/equation.h"
#include "transform/fixpoint.h"
#include "transform/pullback/control.h"

/* The step, recorded at the fixpoint's result. */
typedef struct {
    const sn_eqn *eqn;
    sn_builder *builder; /* The one that it is recorded in. */
    pull_tape tape;
    values arguments;
    values outputs;
} extra_step;

/* Records one backward pass. Returns the feedback on the step's arguments. */
static values pull_step(sn_builder *builder, const extra_step *step, values state_feedback) {
    /* A list that the step gives need not be as long as the one that the feedback is about. */
    values fitted = {0};
    for (size_t i = 0; i < state_feedback.count; i++) {
        sn_value *output = values_get(step->outputs, i);
        values_push(builder->pool, &fitted, emit_fitted(builder, state_feedback.items[i], output));
    }
    return pull_backward(builder, &step->tape, fitted);
}

/* Returns all the feedback on the state: that which is `given`, and that which comes back to it
 * through the step. */
static values settle_feedback(const extra_step *step, values given) {
    int64_t rounds = adjoint_iterations(step->eqn);
    if (rounds == 0)
        return given;

    derivative_loop loop = open_derivative_loop(step->builder, given);
    values returned = pull_step(loop.body, step, loop.before);
    values after = {0};
    for (size_t i = 0; i < given.count; i++) {
        sn_type *about = sn_type_of(values_get(step->arguments, i));
        values pieces = VALUES(given.items[i], values_get(returned, i));
        sn_value *joined = emit_join(loop.body, pieces, about, step->tape.options->distinct);
        values_push(loop.body->pool, &after, emit_retyped(loop.body, joined, about));
    }
    return emit_derivative_loop(step->builder, step->eqn, &loop, after, rounds);
}

/* Returns the feedback that the state passes to the step's other arguments. */
static values pull_state(const derivation *rule, const activity *active, values given) {
    const sn_eqn *eqn = rule->eqn;
    extra_step step = {.eqn = eqn, .builder = builder_child(rule->builder)};
    step.tape = (pull_tape){.active = step_activity(active, eqn), .options = rule->options};
    step.arguments = step_arguments(rule->builder, eqn, rule->out, rule->in);
    step.outputs = pull_forward(step.builder, &step.tape, step.arguments);

    values settled = settle_feedback(&step, given);
    values feedback = values_from(pull_step(step.builder, &step, settled), state_count(eqn));
    return emit_unless_silent(rule->builder, given, step.builder, feedback);
}

/* Takes the feedback on the state out of what the rule is given, and leaves zeros there. */
static values take_state_feedback(derivation *rule, const activity *active) {
    values feedback = {0};
    for (size_t i = 0; i < state_count(rule->eqn); i++) {
        sn_value *zero = zero_for(values_get(rule->out, i));
        sn_value *piece = zero;
        if (is_active(active, (atom)(rule->eqn->out + i)))
            piece = values_get(rule->given, i);
        values_push(rule->builder->pool, &feedback, piece);
        values_set(rule->given, i, zero);
    }
    return feedback;
}

/* Joins `more` to the feedback so far on argument `index` of the step, which `feedback` has. */
static void join_into(const derivation *rule, values feedback, size_t index, sn_value *more) {
    const code *body = code_of(sub_of(rule->eqn, 0));
    values pieces = VALUES(values_get(feedback, index), more);
    sn_type *about = input_type(body, index);
    values_set(feedback, index, emit_join(rule->builder, pieces, about, rule->options->distinct));
}

void pull_fixpoint(derivation *rule, const activity *active, const saved_control *saved) {
    const sn_eqn *eqn = rule->eqn;
    size_t state_end = state_count(eqn);
    size_t carries = carry_count(eqn);

    values on_state = take_state_feedback(rule, active);
    values from_state = zeros_for(rule->builder, values_from(rule->in, state_end));
    if (!are_all_zero(on_state))
        from_state = pull_state(rule, active, on_state);

    /* The step read the other carries as results of the loop, so their share goes through it. */
    for (size_t i = state_end; i < carries; i++)
        join_into(rule, rule->given, i, values_get(from_state, i - state_end));
    if (saved != NULL)
        pull_control(rule, active, saved);
    for (size_t i = carries; i < eqn->in_count; i++)
        join_into(rule, rule->derived, i, values_get(from_state, i - state_end));
}
