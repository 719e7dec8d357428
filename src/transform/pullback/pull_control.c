/* The backward pass of a pullback through control flow: running the backward programs.
 *
 * The backward pass goes the way that the forward pass went. For a switch it is a switch on the
 * same key. For a loop it is a scan over the residuals of the steps, from the last to the first,
 * which carries the feedback on the loop's state. For a map it is a map.
 *
 * The value that chose the way has no derivative, but it may be why the result is wrong. So if a
 * param had a say in it, it gets a note that tells what it chose and what came of that. */
#include "derive/rule.h"
#include "transform/equation.h"
#include "transform/pullback/control.h"

/* Returns the feedback on the active results from index `from` up to `to`. */
static values active_feedback(const derivation *rule, const activity *active, size_t from,
                              size_t to) {
    values feedback = {0};
    for (size_t i = from; i < to; i++) {
        if (result_is_active(active, rule->eqn, i))
            values_push(rule->builder->pool, &feedback, values_get(rule->given, i));
    }
    return feedback;
}

/* Returns the note for a switch's key, or for the last decision of a loop's condition. */
static sn_value *emit_steer(const derivation *rule, sn_value *decision) {
    sn_builder *builder = rule->builder;
    sn_type *about = type_primal(sn_type_of(decision));
    bool is_loop = has_loop_condition(rule->eqn);
    sn_value *params =
        builder_take(builder, sn_build("{s:v, s:b}", "about", about, "loop", is_loop));
    values operands = values_concat(builder->pool, VALUES(decision), rule->given);
    return emit_one(builder, &steer_prim, operands, params);
}

/* Records the equations of a backward program in place, and returns its outputs. */
static values inline_backward(sn_builder *builder, sn_ir *backward, values args) {
    if (build_failure(builder) != NULL)
        return (values){0};
    values inputs = values_concat(builder->pool, args, extras_of(builder, backward));
    return walk(builder, code_of(backward), inputs, copy_equation, NULL);
}

/* Returns a program that takes these arguments, and gives a zero for each output of `backward`. */
static sn_ir *program_of_zeros(sn_builder *builder, const code *backward, values args) {
    sn_builder *inner = builder_child(builder);
    for (size_t i = 0; i < args.count; i++)
        add_input(inner, sn_type_of(args.items[i]));

    values zeros = {0};
    for (size_t i = 0; i < backward->output_count; i++)
        values_push(builder->pool, &zeros, zero_for(atom_type(backward, backward->outputs[i])));
    return end_flat_program(inner, zeros);
}

/* Runs a backward program unless `ran` is false or 0, and otherwise gives zeros. An attempt that
 * failed, and a condition that never ran, have no residuals and pass no feedback. */
static values emit_backward_if(sn_builder *builder, sn_value *ran, sn_ir *backward, values args) {
    if (build_failure(builder) != NULL)
        return (values){0};
    sn_ir *zeros = program_of_zeros(builder, code_of(backward), args);
    sn_value *params = builder_take(builder, sn_build("{s:(vv)}", "branches", zeros, backward));
    values operands = values_concat(builder->pool, VALUES(ran), args);
    return emit(builder, &switch_prim, operands, params);
}

/* ---- Calls, attempts and switches ---- */

static values pull_switch(derivation *rule, const activity *active, values branches, values args) {
    sn_builder *builder = rule->builder;
    sn_value *key = values_get(rule->in, 0);
    values operands = values_concat(builder->pool, VALUES(key), args);
    values feedback = emit_control(builder, rule->eqn, operands, branches, 0);
    if (is_steered(active, rule->eqn->in[0]))
        values_set(rule->derived, 0, emit_steer(rule, key));
    return feedback;
}

static void pull_branches(derivation *rule, const activity *active, const saved_control *saved) {
    sn_builder *builder = rule->builder;
    const sn_eqn *eqn = rule->eqn;
    values result_feedback = active_feedback(rule, active, status_count(eqn), eqn->out_count);
    values args = values_concat(builder->pool, result_feedback, saved->residuals);

    values feedback;
    if (eqn->prim->control == CONTROL_SWITCH) {
        feedback = pull_switch(rule, active, saved->backward, args);
    } else if (is_attempt_eqn(eqn)) {
        sn_value *succeeded = values_get(rule->out, ATTEMPT_SUCCEEDED);
        feedback = emit_backward_if(builder, succeeded, values_get(saved->backward, 0), args);
    } else {
        feedback = inline_backward(builder, values_get(saved->backward, 0), args);
    }

    size_t next = 0;
    for (size_t i = 0; i < rule->derived.count; i++) {
        if (rule->wanted[i])
            rule->derived.items[i] = values_get(feedback, next++);
    }
}

/* ---- Loops and maps ---- */

/* Runs the backward program for the last check of a loop's condition, and returns its outputs. */
static values emit_last_check_backward(const derivation *rule, const saved_control *saved) {
    sn_builder *builder = rule->builder;
    values last_residuals = {0};
    for (size_t i = 0; i < saved->condition_residuals.count; i++) {
        sn_value *rows = saved->condition_residuals.items[i];
        sn_value *last = emit_one(builder, &last_row_prim, VALUES(rows), NULL);
        values_push(builder->pool, &last_residuals, last);
    }

    sn_value *note = emit_steer(rule, values_get(last_residuals, 0));
    values args = values_concat(builder->pool, VALUES(note), last_residuals);
    sn_value *decisions = values_get(saved->condition_residuals, 0);
    sn_value *times_checked = emit_one(builder, &count_rows_prim, VALUES(decisions), NULL);
    return emit_backward_if(builder, times_checked,
                            values_get(saved->backward, WHILE_SUB_CONDITION), args);
}

/* The note on a loop's result goes to the last check of its condition. From there it goes to the
 * condition's extras, and to the state that the loop ended in, where it joins the feedback that the
 * steps start from. */
static void pull_last_check(derivation *rule, const activity *active, const saved_control *saved) {
    const sn_eqn *eqn = rule->eqn;
    const activity *condition = sub_activity(active, eqn, WHILE_SUB_CONDITION);
    atom decision = activity_code(condition)->outputs[0];
    if (!is_steered(condition, decision))
        return;

    values outputs = emit_last_check_backward(rule, saved);
    size_t next = 0;
    for (size_t i = 0; i < rule->derived.count; i++) {
        if (!backward_gives_feedback(active, eqn, WHILE_SUB_CONDITION, i))
            continue;
        sn_value *feedback = values_get(outputs, next++);
        if (i >= eqn->own_count) {
            rule->derived.items[i] = feedback;
            continue;
        }
        values pieces = VALUES(values_get(rule->given, i), feedback);
        sn_type *about = sn_type_of(values_get(rule->out, i));
        values_set(rule->given, i,
                   emit_join(rule->builder, pieces, about, rule->options->distinct));
    }
}

/* Whether the backward pass goes through the rows from the last to the first. It goes against the
 * forward pass, except for a map, whose rows have no order. */
static bool backward_is_reversed(const sn_eqn *eqn) {
    return eqn->prim->control != CONTROL_MAP && !eqn_flag(eqn, "reverse");
}

/* Runs the body's backward program for each step. It returns the feedback on the first state, and
 * then lists with each step's feedback on the other operands. */
static values emit_steps_backward(const derivation *rule, const activity *active,
                                  const saved_control *saved) {
    sn_builder *builder = rule->builder;
    const sn_eqn *eqn = rule->eqn;
    size_t carries = carry_count(eqn);
    values on_carries = active_feedback(rule, active, 0, carries);
    values on_stacked = active_feedback(rule, active, carries, body_result_count(eqn));
    values lists = values_concat(builder->pool, saved->residuals, on_stacked);
    values operands = values_concat(builder->pool, on_carries, lists);
    if (eqn->prim->control == CONTROL_MAP)
        return emit_control(builder, eqn, operands, saved->backward, 0);

    sn_ir *body = values_get(saved->backward, body_index(eqn));
    sn_value *params = sn_build("{s:v, s:i, s:b}", "body", body, "carries",
                                (int64_t)on_carries.count, "reverse", backward_is_reversed(eqn));
    return emit(builder, &scan_prim, operands, builder_take(builder, params));
}

static void pull_steps(derivation *rule, const activity *active, const saved_control *saved) {
    const sn_eqn *eqn = rule->eqn;
    values outputs = emit_steps_backward(rule, active, saved);
    size_t next = 0;
    for (size_t i = 0; i < rule->derived.count; i++) {
        if (!backward_gives_feedback(active, eqn, body_index(eqn), i))
            continue;
        sn_value *feedback = values_get(outputs, next++);
        sn_type *about = sn_type_of(values_get(rule->in, i));
        if (i < eqn->own_count) {
            rule->derived.items[i] = emit_retyped(rule->builder, feedback, about);
        } else {
            /* Every step used this extra, so it gets the join of what they all say. */
            rule->derived.items[i] = emit_join_rows(
                rule->builder, feedback, about, backward_is_reversed(eqn), rule->options->distinct);
        }
    }
}

void pull_control(derivation *rule, const activity *active, const saved_control *saved) {
    if (!repeats_body(rule->eqn)) {
        pull_branches(rule, active, saved);
        return;
    }
    if (has_loop_condition(rule->eqn))
        pull_last_check(rule, active, saved);
    pull_steps(rule, active, saved);
}
