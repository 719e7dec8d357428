/* Gates hold requests back until nothing else can move.
 *
 * Each map has one, at which its rows wait so that a batch rule sees them together: see
 * batch_barrier.h. Each run has one too, for when its requests must come one at a time.
 *
 * A gate counts the work that may still bring it a request. When that count is 0 and it holds
 * something, it becomes a candidate. The executor opens a candidate when it has nothing else to do,
 * and the request that comes first in the program goes through. */
#ifndef SN_EXEC_GATE_H
#define SN_EXEC_GATE_H

#include "exec/machine.h"

/* Counts one more piece of work at the gate `innermost`, which may be NULL, at each gate around it,
 * and at the run's own. */
void gates_add_busy(sn_run *run, gate *innermost);

/* Undoes gates_add_busy. */
void gates_drop_busy(sn_run *run, gate *innermost);

/* Holds a request at a gate. When memory runs out it fails the task instead, and so frees it. */
void gate_hold(gate *self, task *waiting);

/* Returns the held request that comes first, or NULL if the gate holds none. */
static inline task *gate_first(const gate *self) {
    if (self->held_count == 0)
        return NULL;
    return self->held[0];
}

/* Takes that request from a gate that holds one. */
NEVER_NULL task *gate_take_first(gate *self);

/* Makes a gate a candidate, if it holds a request and nothing keeps it busy. */
void gate_nominate(sn_exec *exec, gate *self);

/* Returns the gate to open now, which holds a request and is a candidate no longer. It returns NULL
 * if none can open. */
gate *gate_choose(sn_exec *exec);

#endif
