/* Tasks: equations that have started and not finished, and lists of them. */
#ifndef SN_EXEC_TASK_H
#define SN_EXEC_TASK_H

#include "exec/frame.h"

/* Returns a running task for an equation of `home`, with a share of each of `operands`. It lasts
 * until one of the next two functions ends it. It returns NULL when memory runs out. */
task *task_new(frame *home, const sn_eqn *eqn, sn_value *const *operands);

/* Ends a task with its `results`, or else with its `failure` or the first result that is one. It
 * frees the task, and queues its frame. */
void task_finish(task *self);

/* Takes `result`, which is a tree of results or a failure, and ends the task with that instead. */
void task_finish_with(task *self, sn_value *result);

/* Whether a request is that of an equation, and not a tick, an event or the end of a run. */
static inline bool request_has_equation(const sn_request *request) {
    return request->kind != SN_REQUEST_TICK && request->kind != SN_REQUEST_DONE &&
           request->kind != SN_REQUEST_EVENT;
}

/* Returns the task of any request but a tick or an event. */
static inline task *task_of_request(const sn_request *request) { return (task *)request; }

/* Returns the executor that a task belongs to. */
static inline sn_exec *task_exec(const task *self) { return self->request.run->exec; }

/* The next three are not for the root task of a run. */

/* Returns the index of a task's equation in its frame. */
static inline uint32_t task_eqn_index(const task *self) {
    return (uint32_t)(self->request.eqn - self->frame->code->eqns);
}

/* Returns the type of one of a task's results. */
static inline sn_type *task_result_type(const task *self, size_t index) {
    return eqn_result_type(self->request.eqn, index);
}

/* Whether the results of a task can no longer matter. */
static inline bool task_is_doomed(const task *self) {
    return frame_is_doomed(self->frame, task_eqn_index(self));
}

/* ---- Lists ---- */

/* Adds a task that is on no list to the end of one. */
void task_list_append(task_list *list, task *added);

/* Takes a task off the list that it is on. */
void task_list_remove(task_list *list, task *removed);

#endif
