/* The thread that does a runtime's HTTP. Each time that it wakes, it runs dispatch.h. */
#ifndef SN_RUNTIME_TRANSPORT_H
#define SN_RUNTIME_TRANSPORT_H

#include "runtime/runtime_core.h"
#include <curl/curl.h>

typedef struct transport transport;

/* Starts the thread, and sets the core's `transport`. The caller holds the core's lock. Returns
 * NULL, or a failure, after which it may be tried again. */
sn_value *transport_start(runtime_core *core);

/* Makes the loop run a round soon. Any thread may call it, until transport_stop is called. */
void transport_wake(transport *self);

/* Waits for the thread to end, and frees the transport. The caller has marked the core as closed,
 * and does not hold its lock. */
void transport_stop(transport *self);

/* The next three are for the loop's thread. */

/* Starts to post a call's body. It returns false when memory runs out. Otherwise dispatch_response
 * gets the call in a later round, unless it is aborted. */
bool transport_send(transport *self, model_call *call);

/* Ends a streaming call's request as one whose time is up, and gives dispatch_response the call. */
void transport_time_out(transport *self, model_call *call, double now);

/* Drops the request of a call in flight. */
void transport_abort(transport *self, model_call *call);

/* Between these two, the loop's thread may use libcurl, and add handles to the multi handle that
 * the first returns. batches_note_transfer is told when such a one is done. */
CURLM *transport_enter_curl(transport *self);
void transport_leave_curl(transport *self);

#endif
