/* The forward pass of a pullback through control flow: finding each sub-program's residuals.
 *
 * Nothing has to work out in advance what a backward pass will need. It is built while the forward
 * pass is still open, in a builder of its own, and simply uses the forward values. Those that it
 * has closed over by its end are the residuals. They become more outputs of the forward program,
 * and more inputs of the backward one. */
#include "derive/types.h"
#include "transform/equation.h"
#include "transform/pullback/control.h"

/* The two passes of one sub-program, with both builders still open. */
typedef struct {
    sn_builder *forward;
    values forward_outputs;

    sn_builder *backward;
    values backward_inputs; /* At first only those for feedback. */
    values backward_outputs;

    values residuals;       /* Values of the forward pass. */
    values residual_inputs; /* The inputs of the backward pass that stand for them. */
} sub_passes;

bool backward_gives_feedback(const activity *active, const sn_eqn *eqn, size_t sub,
                             size_t operand) {
    /* The branches of a switch must all give the same. But a loop's condition and its body each
     * give feedback only on their own extras. */
    if (repeats_body(eqn) && operand >= eqn->own_count) {
        if (operand < extras_start(eqn, sub) || operand >= extras_start(eqn, sub + 1))
            return false;
    }
    return operand_is_active(active, eqn, operand);
}

/* ---- Building both passes ---- */

static bool output_gets_feedback(const activity *active, const sn_eqn *eqn, size_t sub,
                                 size_t output) {
    if (is_loop_condition(eqn, sub))
        return output == 0; /* Only its decision does. */
    return result_is_active(active, eqn, result_of_output(eqn, sub, output));
}

/* Adds the backward pass's inputs for feedback, and returns the feedback on each forward output. */
static values add_feedback_inputs(sub_passes *passes, const activity *active, const sn_eqn *eqn,
                                  size_t sub) {
    sn_builder *backward = passes->backward;
    values feedback = zeros_for(backward, passes->forward_outputs);
    for (size_t i = 0; i < feedback.count; i++) {
        if (!output_gets_feedback(active, eqn, sub, i))
            continue;
        sn_type *type = feedback_type_of(values_get(passes->forward_outputs, i));
        feedback.items[i] = add_input(backward, type);
        values_push(backward->pool, &passes->backward_inputs, feedback.items[i]);
    }
    return feedback;
}

/* Returns the feedback on each of the equation's operands, from that on a sub-program's inputs. It
 * is zero for the operands that the sub-program does not take. */
static values feedback_by_operand(sn_builder *builder, const sn_eqn *eqn, size_t sub,
                                  values operands, values input_feedback) {
    values feedback = zeros_for(builder, operands);
    for (size_t i = 0; i < input_feedback.count; i++)
        values_set(feedback, operand_of_input(eqn, sub, i), input_feedback.items[i]);
    return feedback;
}

static sub_passes build_sub_passes(sn_builder *builder, const pull_tape *outer, const sn_eqn *eqn,
                                   size_t sub, values operands) {
    opened_program inner = open_sub(builder, eqn, sub, operands);
    sub_passes passes = {.forward = inner.builder, .backward = builder_child(builder)};
    pull_tape tape = {.active = sub_activity(outer->active, eqn, sub), .options = outer->options};
    passes.forward_outputs = pull_forward(passes.forward, &tape, inner.inputs);

    values output_feedback = add_feedback_inputs(&passes, outer->active, eqn, sub);
    values input_feedback = pull_backward(passes.backward, &tape, output_feedback);
    values feedback = feedback_by_operand(builder, eqn, sub, operands, input_feedback);
    for (size_t i = 0; i < feedback.count; i++) {
        if (backward_gives_feedback(outer->active, eqn, sub, i))
            values_push(builder->pool, &passes.backward_outputs, feedback.items[i]);
    }

    passes.residuals = captures_to_inputs(passes.backward, passes.forward, &passes.residual_inputs);
    return passes;
}

/* ---- Passing the residuals from one to the other ---- */

static void append_values(sn_builder *builder, values *sequence, values more) {
    for (size_t i = 0; i < more.count; i++)
        values_push(builder->pool, sequence, more.items[i]);
}

/* All branches must have one signature. So each gives the residuals of all, with zeros for the
 * others', and each backward program takes them all and ignores the others'. */
static void link_branch(sn_builder *builder, sub_passes *branches, size_t count, size_t index) {
    sub_passes *branch = &branches[index];
    for (size_t i = 0; i < count; i++) {
        if (i == index) {
            append_values(builder, &branch->forward_outputs, branch->residuals);
            append_values(builder, &branch->backward_inputs, branch->residual_inputs);
            continue;
        }
        for (size_t j = 0; j < branches[i].residuals.count; j++) {
            sn_value *foreign = branches[i].residuals.items[j];
            sn_value *ignored = add_input(branch->backward, sn_type_of(foreign));
            values_push(builder->pool, &branch->forward_outputs, zero_for(foreign));
            values_push(builder->pool, &branch->backward_inputs, ignored);
        }
    }
}

/* Links the passes of a loop's body or condition. The bool `flag` goes first among the residuals,
 * and the backward pass takes them after its first `leading_count` inputs. */
static void link_step(sn_builder *builder, sub_passes *step, sn_value *flag, size_t leading_count) {
    values_push(builder->pool, &step->forward_outputs, flag);
    append_values(builder, &step->forward_outputs, step->residuals);

    values inputs = values_slice(step->backward_inputs, 0, leading_count);
    values_push(builder->pool, &inputs, add_input(step->backward, TYPE_BOOL));
    append_values(builder, &inputs, step->residual_inputs);
    append_values(builder, &inputs, values_from(step->backward_inputs, leading_count));
    step->backward_inputs = inputs;
}

static void link_passes(sn_builder *builder, const activity *active, const sn_eqn *eqn,
                        sub_passes *subs) {
    size_t count = sub_count(eqn);
    for (size_t i = 0; i < count; i++) {
        if (!repeats_body(eqn)) {
            link_branch(builder, subs, count, i);
        } else if (is_loop_condition(eqn, i)) {
            /* Its flag says which way it went. Its one leading input is the note on that. */
            sn_value *decision = values_get(subs[i].forward_outputs, 0);
            link_step(builder, &subs[i], decision, 1);
        } else {
            /* The list of its flags says how many steps there were, if no other residual does. */
            link_step(builder, &subs[i], sn_bool(true), active_carry_count(active, eqn));
        }
    }
}

/* ---- The forward equation ---- */

void save_control(sn_builder *builder, const pull_tape *tape, const sn_eqn *eqn,
                  tape_entry *entry) {
    size_t count = sub_count(eqn);
    sub_passes *subs = pool_alloc(builder->pool, count, sizeof *subs);
    saved_control *saved = pool_alloc(builder->pool, 1, sizeof *saved);
    if (subs == NULL || saved == NULL)
        return;

    for (size_t i = 0; i < count; i++)
        subs[i] = build_sub_passes(builder, tape, eqn, i, entry->operands);
    link_passes(builder, tape->active, eqn, subs);

    values forward_programs = {0};
    for (size_t i = 0; i < count; i++) {
        order_inputs(subs[i].backward, subs[i].backward_inputs);
        sn_ir *backward = end_flat_program(subs[i].backward, subs[i].backward_outputs);
        sn_ir *forward = end_flat_program(subs[i].forward, subs[i].forward_outputs);
        values_push(builder->pool, &saved->backward, backward);
        values_push(builder->pool, &forward_programs, forward);
    }
    values all = emit_reshaped_control(builder, eqn, without_extras(eqn, entry->operands),
                                       forward_programs, carry_count(eqn));

    /* The body's results and its residuals come first, and then the same two of a loop's condition.
     */
    size_t body_results_end = body_result_count(eqn);
    size_t body_end = status_count(eqn) + subs[body_index(eqn)].forward_outputs.count;
    size_t condition_results_end = body_end + (eqn->out_count - body_results_end);
    values body_results = values_slice(all, 0, body_results_end);
    values condition_results = values_slice(all, body_end, condition_results_end);
    saved->residuals = values_slice(all, body_results_end, body_end);
    saved->condition_residuals = values_from(all, condition_results_end);

    entry->results = values_concat(builder->pool, body_results, condition_results);
    entry->control = saved;
}
