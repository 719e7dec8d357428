/* One policy for each class of response after which another attempt may help. */
#include "runtime/retry.h"
#include "provider/body.h"
#include "runtime/learning.h"
#include "runtime/probe.h"
#include <math.h>

enum {
    MAX_CORRECTIONS = 2,
    MAX_RETRIES_IF_NEVER_REACHED = 2, /* Such a server is more likely a wrong address. */
    MAX_BACKOFF_DOUBLINGS = 8
};

/* Times, in seconds. */
static const double first_backoff = 0.25;
static const double longest_backoff = 20;
static const double longest_pause_after_error = 120;
static const double longest_throttling = 3600;
static const double throttling_forgotten_after = 60;
static const double instant = 1e-6;

/* Throttling multiplies a route's window by the first, and each reply adds at least the second. */
static const double window_shrink_factor = 0.7;
static const double window_growth = 0.1;

/* ---- Backing off ---- */

/* Returns a number from 0 up to 1, by Marsaglia's xorshift. */
static double random_fraction(uint64_t *state) {
    enum { SHIFT_A = 13, SHIFT_B = 7, SHIFT_C = 17, STATE_BITS = 64, FRACTION_BITS = 53 };
    *state ^= *state << SHIFT_A;
    *state ^= *state >> SHIFT_B;
    *state ^= *state << SHIFT_C;
    return ldexp((double)(*state >> (STATE_BITS - FRACTION_BITS)), -FRACTION_BITS);
}

/* Returns the seconds to wait, which double with each attempt. A random part of up to half is taken
 * off, so that calls which failed together do not come back together. */
static double backoff(runtime_core *core, unsigned attempt) {
    int doublings = (int)min_size(attempt, MAX_BACKOFF_DOUBLINGS);
    double longest = fmin(ldexp(first_backoff, doublings), longest_backoff);
    return longest * (1 + random_fraction(&core->loop.random_state)) / 2;
}

/* ---- An answer off its schema: tell the model what is wrong ---- */

static bool retry_with_correction(model_call *call, const response_outcome *outcome) {
    /* A schema that was not enforced has not had its first try. */
    bool drops_tools = keeps_schema_from_tools(&call->route->target, &call->request, call->quirks);
    if (!drops_tools) {
        if (call->correction_count >= fmin(MAX_CORRECTIONS, call->route->config.retries))
            return false;
        call->correction_count++;
    }

    /* If the correction cannot be made, the same request may still get a better answer. That is
     * tried only where the tries are counted. */
    sn_value *corrected =
        request_with_correction(&call->request, outcome->reply.text, outcome->failure);
    if (drops_tools)
        replace_value(&corrected, record_with(corrected, "tools", NULL));
    if (failed(corrected)) {
        release(corrected);
        return !drops_tools;
    }
    sn_value *reading = call->request.reading;
    release(call->request.record);
    call->request = model_request_of(corrected);
    call->request.reading = reading;
    return true;
}

/* ---- Throttling: send this model fewer calls at once, after a pause ---- */

static void note_throttling(model_route *route, double now) {
    /* The throttled call has just left the count, but was in flight with the others. */
    double in_use = fmin(route->window, (double)route->in_flight_count + 1);
    route->window = fmax(1, in_use * window_shrink_factor);
    route->window_shrunk_at = now + instant;

    if (route->throttle_count == 0)
        route->throttled_since = now;
    route->throttle_count++;
}

/* Such an attempt uses up none of the call's retries. Only the total time is bounded. */
static bool retry_after_pause(runtime_core *core, const model_call *call, response_outcome *outcome,
                              double retry_after, double now) {
    core_count(core, &core->stats.throttled);
    model_route *route = call->route;
    if (now > route->paused_until + throttling_forgotten_after)
        route->throttle_count = 0;

    /* Calls that were already on their way do not count as further throttling. */
    if (call->sent_at >= route->window_shrunk_at)
        note_throttling(route, now);

    double pause = retry_after;
    if (pause <= 0)
        pause = backoff(core, route->throttle_count);
    double throttled_so_far = 0;
    if (route->throttle_count > 0)
        throttled_so_far = now - route->throttled_since;

    if (throttled_so_far + pause > longest_throttling) {
        sn_value *failure = sn_fail(SN_FAULT_STOPPED, "throttling would last over an hour: %s",
                                    sn_failure_message(outcome->failure));
        replace_value(&outcome->failure, failure);
        return false;
    }
    route->paused_until = fmax(route->paused_until, now + pause);
    return true;
}

/* Lets a route speed up again a little, since its server has given a reply. */
static void recover_from_throttling(model_route *route) {
    double wider = route->window + window_growth + 1 / route->window;
    route->window = fmin(route->config.concurrency, wider);
    route->throttle_count = 0;
}

/* ---- A transient failure, or no connection: wait longer each time ---- */

static bool retry_after_backoff(runtime_core *core, model_call *call, response_outcome *outcome,
                                double retry_after, double now) {
    endpoint_state *endpoint = call->route->endpoint;
    if (retry_after > 0) {
        double until = now + fmin(retry_after, longest_pause_after_error);
        endpoint->paused_until = fmax(endpoint->paused_until, until);
    }

    double max_retries = call->route->config.retries;
    if (outcome->kind == RESPONSE_UNREACHABLE && !endpoint->was_reached)
        max_retries = fmin(max_retries, MAX_RETRIES_IF_NEVER_REACHED);
    if (call->retry_count < max_retries) {
        call->retry_at = now + backoff(core, call->retry_count);
        call->retry_count++;
        return true;
    }

    if (outcome->kind == RESPONSE_TRANSIENT && call->retry_count > 0)
        outcome->failure =
            failure_prefixed(outcome->failure, "after %u attempts: ", call->retry_count + 1);
    if (failed_with(outcome->failure, SN_FAULT_MODEL))
        outcome->failure = failure_with_reason(outcome->failure, SN_REASON_TRANSIENT);
    return false;
}

/* ---- Choosing the policy ---- */

static bool plan_by_class(runtime_core *core, model_call *call, response_outcome *outcome,
                          double retry_after, double now) {
    switch (outcome->kind) {
    case RESPONSE_OFF_SCHEMA:
        return !is_probing(call) && retry_with_correction(call, outcome);
    case RESPONSE_REJECTED_FIELD:
        return !is_probing(call) && try_adaptation(call, outcome->adaptation);
    case RESPONSE_THROTTLED:
        return retry_after_pause(core, call, outcome, retry_after, now);
    case RESPONSE_TRANSIENT:
    case RESPONSE_UNREACHABLE:
        if (is_probing(call) && outcome->reply.record != NULL)
            return false; /* Even a broken reply shows that the probe was not refused. */
        return retry_after_backoff(core, call, outcome, retry_after, now);
    case RESPONSE_ANSWERED:
    case RESPONSE_UNUSABLE:
    case RESPONSE_ROW_FAULT:
    case RESPONSE_RUN_FAULT:
        break;
    }
    return false;
}

bool plan_retry(runtime_core *core, model_call *call, response_outcome *outcome, double retry_after,
                double now) {
    call->retry_at = now;
    if (plan_by_class(core, call, outcome, retry_after, now))
        return true;
    if (!is_probing(call))
        return outcome->is_doubtful && start_probe(call, outcome);
    end_probe(core, call, outcome);
    return false;
}

void learn_from_reply(runtime_core *core, const model_call *call) {
    recover_from_throttling(call->route);
    learn_adaptations(core, call);
    call->route->has_replied = true;
    call->route->doubtful_refusal_count = 0;
}
