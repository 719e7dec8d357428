/* When a call may be sent, and what it uses up: concurrency, rates, max_calls and max_cost.
 *
 * A call is charged an estimate when it is sent, and its reply settles the difference. Only the
 * loop's thread may use these functions, and it must not hold the core's lock. */
#ifndef SN_RUNTIME_LIMITS_H
#define SN_RUNTIME_LIMITS_H

#include "provider/response.h"
#include "runtime/runtime_core.h"

/* Returns NULL if a call may be sent in its turn. Otherwise it returns the result to finish it
 * with: none if it is abandoned, and else the failure that stops it, such as that for max_calls. */
sn_value *reason_not_to_send(runtime_core *core, const model_call *call);

/* Whether the descriptors, and the core's and the route's concurrency, allow one more call. */
bool has_free_slot(const runtime_core *core, const model_route *route);

/* Whether one more request would be too many, if those that linger are counted. */
bool has_too_many_open_requests(const runtime_core *core);

/* Returns the seconds for which the rates, the server's pause or a connection that is being opened
 * hold back a route's next call, or 0. The last of those may let it go sooner. */
double sending_delay(runtime_core *core, model_route *route, double now);

/* Whether an estimated call could pass max_cost, with what is spent and what is in flight. */
bool exceeds_cost_cap(const runtime_core *core, const model_call *call);

/* Notes that max_cost has held a call back, and returns the failure for that call. */
NEVER_NULL sn_value *hit_cost_cap(runtime_core *core);

/* Puts an estimated call among those in flight, and charges it to the limits. */
void enter_flight(runtime_core *core, model_call *call, double now);

/* Takes a call out of those in flight, and frees its slot and its reserved cost. */
void leave_flight(runtime_core *core, model_call *call);

/* Settles the cost and the tokens of an attempt that got a reply, and counts them. */
void account_for_reply(runtime_core *core, model_call *call, const response_outcome *outcome);

/* Charges max_cost for an attempt whose stream began, and brought no reply and so no usage. */
void account_for_broken_stream(runtime_core *core, const model_call *call);

/* Returns how many calls have been sent and not answered. Their costs are set aside. */
static inline size_t calls_under_way(const runtime_core *core) {
    return core->loop.in_flight_count + core->loop.lingering_count + core->loop.batched_count;
}

#endif
