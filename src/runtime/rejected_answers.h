/* Notes in the journal that a validator has failed a row over its answer.
 *
 * A reply is stored as good before the host's validator sees it. If it stayed so, every later run
 * would replay it and fail again, and the model would never be asked. */
#ifndef SN_RUNTIME_REJECTED_ANSWERS_H
#define SN_RUNTIME_REJECTED_ANSWERS_H

#include "exec/observer.h"
#include "runtime/view.h"

/* One serves all the requests of a session. */
typedef struct {
    request_watcher watcher;    /* It comes first, so that its address is that of the whole. */
    const runtime_parts *parts; /* The session's. */
} rejection_watch;

/* Watches a request that the caller is about to get, if its equation has `judges_reply`. Such an
 * equation stands in one sub-program with one model call, and rejects its answer by failing with
 * SN_FAULT_VALUE. */
void watch_for_rejection(rejection_watch *watch, sn_request *request);

#endif
