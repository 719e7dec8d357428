/* Turning equations into requests, and replies into results. */
#ifndef SN_EXEC_REQUEST_H
#define SN_EXEC_REQUEST_H

#include "exec/machine.h"

/* Whether the driver must answer an equation of this frame, which the executor cannot run itself or
 * is asked not to. */
bool eqn_needs_request(const frame *home, const sn_eqn *eqn);

/* Starts a new task of such an equation. Its request is sent, held at a gate, or left to an equal
 * one. If the result is known without asking, the task finishes, and so is freed. */
void request_start(task *self);

/* Makes a request ready for the driver to take. */
void request_send(task *self);

/* Finishes a task that has its reply, and its followers, and so frees them all. */
void request_settle(task *self);

#endif
