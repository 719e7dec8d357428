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

/* Returns the code that a map runs for each row. */
static inline const code *map_body(const task *map) { return code_of(sub_of(map->request.eqn, 0)); }

/* Whether a map has results, and nobody outside the executor hears how it comes by them. */
static inline bool map_is_pure(const task *map) {
    const sn_eqn *eqn = map->request.eqn;
    return eqn->out_count > 0 && eqn->effects == 0 &&
           !run_has_flag(map->request.run, SN_RUN_EQUATIONS);
}

/* Makes the containers that a map or a scan fills, with `row_count` places each. They are of the
 * kind of `like`, or lists if that is NULL. Returns NULL, or a failure. */
sn_value *make_room_for_rows(task *owner, const sn_value *like, size_t row_count);

/* Returns the place of a row in one of those containers. It holds NULL until the row is done. */
static inline sn_value **row_result(const task *owner, size_t result, size_t row) {
    return &owner->results[result]->items[row - owner->first_row];
}

/* Returns the first row for which the results of a map have no place. */
static inline size_t end_of_results(const task *map) {
    return map->first_row + map->results[0]->length;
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
