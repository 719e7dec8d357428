/* Frames: the variables of one piece of code while it runs, and its failure.
 *
 * Equations finish in any order, but a frame fails as it would if they ran one after another: the
 * failure of the earliest equation counts. So work before a failure goes on, and work after it is
 * doomed. */
#ifndef SN_EXEC_FRAME_H
#define SN_EXEC_FRAME_H

#include "exec/machine.h"

/* Returns a frame with no variable set, for sub-program `sub` of `owner` at row, step or branch
 * `index`. It returns NULL when memory runs out. */
frame *frame_new(const code *frame_code, task *owner, size_t sub, size_t index);

/* Frees a frame that has no running task and is not queued. */
void frame_free(frame *self);

/* Whether a frame runs the program itself, and not a sub-program. */
static inline bool frame_is_outermost(const frame *self) { return self->owner->frame == NULL; }

/* Whether a frame runs one row of a map. */
static inline bool frame_is_row_of_map(const frame *self) {
    return self->owner->request.prim == &map_prim;
}

/* Whether a frame is itself a row of the innermost map around it, and not nested in one. A `once`
 * counts as a map, with one frame for all its rows. */
static inline bool frame_is_row(const frame *self) { return self->gate == &self->owner->gate; }

/* ---- Variables ---- */

/* Returns the value, borrowed, of an operand or an output, or NULL if it is not set yet. */
static inline sn_value *frame_read(const frame *self, atom operand) {
    if (atom_is_constant(operand))
        return atom_constant(self->code, operand);
    return self->slots[operand];
}

/* Takes `value`, which is no failure, and sets a variable to it. Its waiters become ready. */
void frame_set(frame *self, uint32_t variable, sn_value *value);

/* Returns output `index` of a frame that has finished without a failure. Call it once for each. */
static inline sn_value *frame_take_output(frame *self, size_t index) {
    atom output = self->code->outputs[index];
    sn_value *value = frame_read(self, output);
    if (atom_is_constant(output))
        return retain(value);

    self->uses_left[output]--;
    if (self->uses_left[output] > 0)
        return retain(value);
    /* At its last use the value is handed over, which saves counting its owners. */
    self->slots[output] = NULL;
    return value;
}

/* ---- The end of an equation ---- */

/* Notes that an equation has finished, after its results have been set. */
void frame_finish_eqn(frame *self, uint32_t eqn_index);

/* Takes `failure`, and ends an equation with it. A failure that ends runs stops the frame's run. */
void frame_fail(frame *self, uint32_t eqn_index, sn_value *failure);

/* Takes `result`, which is a tree of an equation's results or a failure, and ends the equation with
 * it. `leaves` is room to borrow those results. */
void frame_store_result(frame *self, uint32_t eqn_index, sn_value *result, sn_value **leaves);

/* Whether the result of an equation can no longer matter: its run has stopped, or an earlier
 * equation, step or row has failed, in this frame or in one around it. */
bool frame_is_doomed(const frame *self, uint32_t eqn_index);

/* Fails a frame as skipped if all of it is doomed, so that it starts nothing more. */
void frame_skip_if_doomed(frame *self);

/* ---- The executor's queue ---- */

/* Puts a frame at the end of the queue, unless it is on it already. */
void frame_enqueue(frame *self);

/* Takes the first frame off a queue that is not empty. */
frame *frame_dequeue(sn_exec *exec);

#endif
