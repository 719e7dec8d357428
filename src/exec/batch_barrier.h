/* The barrier at which the rows of a map wait for each other, so that a batch rule is called once
 * for all of them.
 *
 * A call of a primitive that has a batch rule is held at the gate of the innermost map. When no row
 * can move, those that wait at the earliest equation form a group. Its first task is the leader,
 * whose request calls the rule, and the others are its followers. Rows that took another branch or
 * have left a loop are not in the group, so control flow needs no masking. */
#ifndef SN_EXEC_BATCH_BARRIER_H
#define SN_EXEC_BATCH_BARRIER_H

#include "exec/machine.h"

/* Whether an equation of this frame is answered by a batch rule. */
bool batch_barrier_applies(const frame *home, const sn_eqn *eqn);

/* Holds the task of such an equation. When memory runs out it fails the task, and so frees it. */
void batch_barrier_wait(task *row);

/* Takes the next group from a map's gate that holds a request, and returns its leader with a
 * request that is ready to send. It skips rows that are doomed, and returns NULL if all were. */
task *batch_barrier_take_group(gate *map_gate);

/* Finishes each task of a group with its part of the leader's reply. */
void batch_barrier_settle(task *leader);

#endif
