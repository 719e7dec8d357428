/* Whether a call is tried again and when, and how a route slows down when its server throttles it.
 * Only the loop's thread may use these functions, and it must not hold the core's lock. */
#ifndef SN_RUNTIME_RETRY_H
#define SN_RUNTIME_RETRY_H

#include "provider/response.h"
#include "runtime/runtime_core.h"

/* Decides what follows an attempt. `retry_after` is the wait that the server asked for, or 0.
 *
 * It returns true if the call is to be sent again, after setting its `retry_at` and, for a
 * correction, its request. It returns false if the call ends here, and may then have restated the
 * outcome. If the outcome has a reply, the call's body stays as it was sent. */
bool plan_retry(runtime_core *core, model_call *call, response_outcome *outcome, double retry_after,
                double now);

/* Tells a route what a reply to one of its calls shows: that the server takes such a request, and
 * that it may be sent a little more. */
void learn_from_reply(runtime_core *core, const model_call *call);

#endif
