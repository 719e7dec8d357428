/* The frames of control flow: what goes into each from its task, and what comes back.
 *
 * A task's `results` fill up as its frames finish. A loop keeps its carries in the first of them.
 * Each further result of a loop or a map is a container with an item for each step or row. */
#ifndef SN_EXEC_SUBFRAME_H
#define SN_EXEC_SUBFRAME_H

#include "exec/machine.h"

/* Returns the kind of control flow that a task runs. */
static inline control task_control(const task *self) { return self->request.prim->control; }

/* Whether a task is a map or a scan, each of whose frames gets one row of its lists. */
static inline bool task_has_rows(const task *self) {
    return task_control(self) == CONTROL_MAP || task_control(self) == CONTROL_SCAN;
}

/* Whether a task is a map over the rows of a batch, and not over a list in the program. */
static inline bool task_maps_batch(const task *self) {
    return task_control(self) == CONTROL_MAP && eqn_flag(self->request.eqn, "rows");
}

/* Starts sub-program `sub` for row, step or branch `index`, and runs it as far as it goes. Returns
 * true if it is over, and `owner` has its outputs or its failure. Otherwise the frame comes to
 * control_resume when it is done. */
bool subframe_run(task *owner, size_t sub, size_t index);

/* Moves the outputs or the failure of a frame that is done to its owner, and frees the frame. */
void subframe_collect(frame *finished);

/* Takes `failure`, and makes it the outcome of row, step or branch `index`. Under SN_RUN_KEEP a row
 * of a batch holds it in place of its results. Otherwise the task fails with the earliest one. */
void subframe_fail(task *owner, size_t index, sn_value *failure);

#endif
