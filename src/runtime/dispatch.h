/* What the loop's thread does each time that it wakes. The transport calls dispatch_response for
 * each request that has ended, and then dispatch_round once. Neither blocks on the network. */
#ifndef SN_RUNTIME_DISPATCH_H
#define SN_RUNTIME_DISPATCH_H

#include "provider/response.h"
#include "runtime/runtime_core.h"

/* Finishes a call that was in flight, or sets it aside to be tried again. */
void dispatch_response(runtime_core *core, model_call *call, const http_response *response,
                       double now);

/* Does the same for a call that is in no queue or list, once its response is classified. It frees
 * the outcome. */
void dispatch_outcome(runtime_core *core, model_call *call, response_outcome *outcome,
                      double retry_after, double now);

/* Finishes a call that is in no queue or list with the outcome of its last attempt. If that has no
 * reply, it stages the failure where a replay will need it. */
void finish_with_outcome(runtime_core *core, model_call *call, const response_outcome *outcome,
                         double now);

/* Writes a call's body again if the request, or what the server takes, has changed. */
void update_body(model_call *call);

/* Takes in new calls, stores replies, sends what the limits allow, and delivers what is finished.
 * Returns the seconds until it should run again even if nothing happens, or INFINITY. After a round
 * in which `is_closing` is set, the loop holds no call. */
double dispatch_round(runtime_core *core, double now);

#endif
