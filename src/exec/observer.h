/* An observer is told of the requests of the runs that have SN_RUN_EVENTS.
 *
 * Unlike the driver, it also hears of those that a memo answers. It may read a request, and may not
 * reply to one or keep it. */
#ifndef SN_EXEC_OBSERVER_H
#define SN_EXEC_OBSERVER_H

#include "value/value.h"

typedef struct request_observer request_observer;
struct request_observer {
    /* Is called when a request has been filled in. */
    void (*started)(request_observer *self, const sn_request *request);
    /* Is called with the request's result or failure. `reply` is what the driver gave to this very
     * request, or NULL if it was never handed out. Both are borrowed. */
    void (*finished)(request_observer *self, const sn_request *request, sn_value *reply,
                     sn_value *result);
};

/* Sets an executor's observer, which must outlive it. */
void exec_set_observer(sn_exec *exec, request_observer *observer);

/* Returns the observer that is to hear of a request, or NULL. */
request_observer *observer_of(const sn_request *request);

/* A watcher is told of the end of one request that was handed out, whatever its run's flags. */
typedef struct request_watcher request_watcher;
struct request_watcher {
    /* Is called exactly once, at the latest when the executor is freed, with the request's reply
     * and the result or failure that was made of it. Both are borrowed. */
    void (*settled)(request_watcher *self, const sn_request *request, sn_value *reply,
                    sn_value *result);
};

/* Sets the watcher of a request that waits for its reply, and is not for a batch rule. */
void request_set_watcher(sn_request *request, request_watcher *watcher);

/* Returns a request's watcher, or NULL. */
request_watcher *watcher_of(const sn_request *request);

/* Returns the row of the outermost batch that a request is in, from 0, or else none. */
NEVER_NULL sn_value *request_batch_row(const sn_request *request);

#endif
