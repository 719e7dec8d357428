/* Finding out whether a server refuses some rows, or all of them.
 *
 * Some refusals may be either, such as a bare 403. Each fails only its row. But after several with
 * no reply between, the route lets its calls in flight end, and the last that is refused asks a
 * probe: a greeting, which has nothing of any row in it. The run stops if that is refused too. A
 * count of refusals alone would not do, since a resumed job asks all its refused rows first.
 *
 * Only the loop's thread may use these functions, and it must not hold the core's lock. */
#ifndef SN_RUNTIME_PROBE_H
#define SN_RUNTIME_PROBE_H

#include "provider/response.h"
#include "runtime/runtime_core.h"

/* Whether a route has had so many doubtful refusals that it may send only one call at a time. */
bool is_in_doubt(const model_route *route);

/* Counts a call's doubtful refusal. It returns true if the call's next attempt is to be a probe. */
bool start_probe(model_call *call, const response_outcome *outcome);

/* Whether a call's attempts are probes. */
static inline bool is_probing(const model_call *call) { return call->own_refusal != NULL; }

/* Returns the body of a probe, or a failure. */
NEVER_NULL sn_value *probe_body(const model_route *route, unsigned quirks);

/* Turns the last outcome of a probe into that of its call, which is a fault of the run or else the
 * call's own refusal. A reply to the probe is counted as paid for, and dropped. */
void end_probe(runtime_core *core, model_call *call, response_outcome *outcome);

#endif
