/* Checking a result that the program has not made itself: that of a host's rule, or the driver's
 * answer for an equation. A failure's message says whose result was wrong. */
#ifndef SN_EXEC_HOST_RESULT_H
#define SN_EXEC_HOST_RESULT_H

#include "exec/machine.h"

/* Returns a list with the leaf of `result` for each of the task's results. It fails if `result` is
 * a failure or has the wrong shape, and does not look at the types of the leaves. */
sn_value *host_result_leaves(const task *answered, sn_value *result);

/* Sets the task's results to those leaves, each as a value of its type. Returns NULL, or a failure
 * that is then to end the task. */
sn_value *host_result_admit(task *answered, sn_value *result);

#endif
