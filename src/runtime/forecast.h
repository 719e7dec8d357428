/* What a call is likely to cost, and what it could cost, before its reply tells. */
#ifndef SN_RUNTIME_FORECAST_H
#define SN_RUNTIME_FORECAST_H

#include "model/reply.h"
#include "runtime/runtime_core.h"

/* Sets the estimates of a call's tokens and cost, from its body, its max_tokens and the replies
 * that its route has had. Only the loop's thread may call it. */
void estimate_call(model_call *call);

/* Returns what a call's reply has used, and lets its route's later estimates go by that. If the
 * server has not counted the tokens, they are estimated. Only the loop's thread may call it. */
token_usage settle_usage(const model_call *call, const model_reply *reply);

/* Returns what a call's stream has cost so far, by an estimate. Only the loop's thread may call it.
 */
double estimate_broken_stream(const model_call *call);

/* Adds a call that has a body, and is not sent, to a forecast. The caller holds the core's lock. */
void forecast_add(cost_forecast *forecast, const model_call *call);

/* Returns a forecast as the record that docs/runtime.md describes, or none if it has no call. */
NEVER_NULL sn_value *forecast_record(const cost_forecast *forecast);

#endif
