/* Making equal requests once, in runs that have a memo.
 *
 * The memo answers a request that has been answered before. A request that equals one still on its
 * way follows that leader, and gets the same result. */
#ifndef SN_EXEC_SHARING_H
#define SN_EXEC_SHARING_H

#include "exec/machine.h"

/* Looks in the run's memo for a request whose operands are `tree`. Returns its result, or a failure
 * for memory, or NULL if it is not known. In that last case the task gets its `shared_key`, unless
 * the run has no memo or the primitive is never memoised. */
sn_value *sharing_recall(task *asking, sn_value *tree);

/* Returns true after making a task the follower of an equal request that is on its way. If there is
 * none it returns false, and later ones will follow this task. */
bool sharing_follow(task *asking);

/* Ends a task's time as a leader, and keeps its result in the memo unless that is a failure. */
void sharing_record(task *leader, sn_value *result);

#endif
