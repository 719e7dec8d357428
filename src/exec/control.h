/* Control flow: calls, attempts, switches, loops and maps.
 *
 * Each is a task that starts frames and collects their outputs. A loop has one frame at a time. A
 * map has one for each row, and starts them only as fast as the driver takes requests.
 *
 * Each function here may finish the task, and so free it. */
#ifndef SN_EXEC_CONTROL_H
#define SN_EXEC_CONTROL_H

#include "exec/machine.h"

/* Starts a new task whose equation is control flow, and runs it as far as it goes. */
void control_start(task *self);

/* Takes the frame of a sub-program that is done after a wait, and lets its owner go on. */
void control_resume(frame *finished);

/* Starts the rows of a map until one has to wait. While the map has more, it is among the
 * executor's `open_maps`, and the executor calls this again when it wants them. */
void map_start_rows(task *map);

/* Finds the branch for a key among a switch's `branches`. Returns NULL after setting `branch`, or
 * else a failure. */
sn_value *find_branch(const sn_value *branches, const sn_value *key, size_t *branch);

#endif
