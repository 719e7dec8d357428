/* Running one sub-program for a task of control flow. control.c chooses which, and when. */
#include "exec/subframe.h"
#include "exec/advance.h"
#include "exec/rows.h"
#include "exec/task.h"

/* What result_of_output gives for the verdict of a while loop's test. */
#define LOOP_VERDICT SIZE_MAX

/* Returns the row of the lists that the frame with this index works on. */
static size_t row_of_frame(const task *owner, size_t index) {
    if (task_control(owner) == CONTROL_SCAN && eqn_flag(owner->request.eqn, "reverse"))
        return owner->frames_planned - 1 - index;
    return index;
}

/* ---- Failures ---- */

/* Inside an attempt a failure must reach the attempt, so no row keeps one there. */
static bool row_keeps_failure(const task *owner, const sn_value *failure) {
    unsigned flags = owner->request.flags;
    if ((flags & SN_RUN_KEEP) == 0 || (flags & SN_RUN_ATTEMPTED) != 0)
        return false;
    return task_maps_batch(owner) && !ends_run(failure);
}

void subframe_fail(task *owner, size_t index, sn_value *failure) {
    if (row_keeps_failure(owner, failure)) {
        for (size_t i = 0; i < owner->request.eqn->out_count; i++)
            *row_result(owner, i, index) = retain(failure);
    } else if (owner->failure == NULL || index < owner->failed_index) {
        replace_value(&owner->failure, retain(failure));
        owner->failed_index = index;
        task_exec(owner)->setbacks++;
    }
    release(failure);
}

/* ---- Inputs ---- */

/* A loop's test only reads a carry. Its body is handed the carry, and so can grow it in place. */
static sn_value *carry_for(const frame *inner, size_t index) {
    task *owner = inner->owner;
    sn_value *carry = owner->results[index];
    if (inner->sub != body_index(owner->request.eqn))
        return retain(carry);
    owner->results[index] = NULL;
    return carry;
}

/* Sets the inputs of a new frame: its carries, its other arguments, and then its extras. Returns
 * NULL, or the first of them that is a failure. */
static sn_value *set_inputs(frame *inner) {
    task *owner = inner->owner;
    const sn_eqn *eqn = owner->request.eqn;
    const code *sub_code = inner->code;
    size_t carries = carry_count(eqn);
    size_t row = row_of_frame(owner, inner->index);
    sn_value **arguments = owner->operands + key_count(eqn);
    sn_value **extras = owner->operands + extras_start(eqn, inner->sub);

    for (size_t i = 0; i < sub_code->input_count; i++) {
        sn_value *value;
        if (i < carries)
            value = carry_for(inner, i);
        else if (i >= sub_code->arg_count)
            value = retain(extras[i - sub_code->arg_count]);
        else if (task_has_rows(owner))
            value = value_for_row(arguments[i], row);
        else
            value = retain(arguments[i]);

        if (failed(value))
            return value;
        frame_set(inner, sub_code->inputs[i].var, value);
    }
    return NULL;
}

/* A switch, a call and an attempt have one frame. Once they let go of their operands, that frame
 * can grow a text or a list in place. */
static void release_spent_operands(task *owner) {
    const sn_eqn *eqn = owner->request.eqn;
    if (repeats_body(eqn))
        return;
    for (size_t i = key_count(eqn); i < eqn->in_count; i++)
        replace_value(&owner->operands[i], NULL);
}

bool subframe_run(task *owner, size_t sub, size_t index) {
    frame *inner = frame_new(code_of(sub_of(owner->request.eqn, sub)), owner, sub, index);
    if (inner == NULL) {
        subframe_fail(owner, index, out_of_memory());
        return true;
    }
    sn_value *failure = set_inputs(inner);
    if (failure != NULL) {
        frame_free(inner);
        subframe_fail(owner, index, failure);
        return true;
    }

    release_spent_operands(owner);
    owner->frames_live++;
    if (task_exec(owner)->fuel < 0) {
        /* A tick is due. Going through the queue lets even an endless loop pause for it. */
        frame_enqueue(inner);
        return false;
    }
    if (!frame_advance(inner))
        return false;
    subframe_collect(inner);
    return true;
}

/* ---- Outputs ---- */

sn_value *make_room_for_rows(task *owner, const sn_value *like, size_t row_count) {
    const sn_eqn *eqn = owner->request.eqn;
    for (size_t i = carry_count(eqn); i < eqn->out_count; i++) {
        owner->results[i] = container_new(like, row_count);
        if (owner->results[i] == NULL)
            return out_of_memory();
    }
    return NULL;
}

/* Ends a while loop if its test gave false, and a fixpoint if its test gave true. A zero counts as
 * false, and an array of one cell as that cell. */
static void apply_verdict(task *loop, const sn_value *verdict) {
    bool holds;
    if (verdict->kind == SN_ARRAY && verdict->length == 1) {
        holds = verdict->cells[0].integer != 0;
    } else if (verdict->kind == SN_BOOL || is_zero(verdict)) {
        holds = sn_as_int(verdict) != 0;
    } else {
        loop->failure =
            sn_fail(SN_FAULT_TYPE, "the loop's condition gave %s, not a bool", SHOW(verdict));
        return;
    }

    bool ending_verdict = task_control(loop) == CONTROL_FIXPOINT;
    if (holds == ending_verdict)
        loop->frames_planned = loop->frames_started;
}

static void collect_outputs(frame *finished) {
    task *owner = finished->owner;
    const sn_eqn *eqn = owner->request.eqn;
    size_t row = row_of_frame(owner, finished->index);
    size_t carries = 0;
    if (finished->sub == body_index(eqn))
        carries = carry_count(eqn);
    if (task_control(owner) == CONTROL_FIXPOINT)
        apply_verdict(owner, frame_read(finished, finished->code->outputs[carries]));

    for (size_t i = 0; i < finished->code->output_count; i++) {
        size_t result_index = result_of_output(eqn, finished->sub, i);
        if (result_index == LOOP_VERDICT) {
            apply_verdict(owner, frame_read(finished, finished->code->outputs[i]));
            continue;
        }

        sn_value **result = &owner->results[result_index];
        sn_value *output = frame_take_output(finished, i);
        if (i < carries || !repeats_body(eqn))
            *result = output;
        else if (task_has_rows(owner))
            *row_result(owner, result_index, row) = output;
        else
            *result = list_append(*result, output);
    }
}

void subframe_collect(frame *finished) {
    task *owner = finished->owner;
    owner->frames_live--;
    if (finished->failure != NULL)
        subframe_fail(owner, finished->index, retain(finished->failure));
    else
        collect_outputs(finished);
    frame_free(finished);
}
