/* The accounts by which calls are held back. */
#include "runtime/limits.h"
#include "runtime/bundle.h"
#include "runtime/forecast.h"
#include "runtime/mailbox.h"
#include "runtime/multiplex.h"
#include "runtime/probe.h"
#include <math.h>

/* The caller holds the core's lock. */
static sn_value *fault_for(const model_call *call) {
    if (call->bundle != NULL)
        return bundle_fault(call);
    return mailbox_fault_for(call->mailbox, call->route);
}

sn_value *reason_not_to_send(runtime_core *core, const model_call *call) {
    if (core->loop.delivery.journal_failure != NULL)
        return retain(core->loop.delivery.journal_failure);
    if (call->is_abandoned)
        return sn_none();
    if (core->loop.is_closing)
        return runtime_is_closed();

    double max_calls = core->config->max_calls;
    pthread_mutex_lock(&core->lock);
    sn_value *fault = retain(fault_for(call));
    bool is_capped = fault == NULL && (double)core->stats.calls >= max_calls;
    if (is_capped)
        core->hit_cap = true;
    pthread_mutex_unlock(&core->lock);

    if (is_capped)
        return sn_fail(SN_FAULT_STOPPED,
                       "the cap of %.0f calls is reached; raise max_calls to go on", max_calls);
    return fault;
}

/* ---- Concurrency and rates ---- */

typedef enum { IN_FLIGHT_ONLY, LINGERING_TOO } counted_calls;

/* Returns how many more connections there are descriptors for, once these calls have theirs. */
static double spare_connections(const runtime_core *core, counted_calls counted) {
    double spare = core->max_connections;
    for (const model_route *route = core->routes; route != NULL; route = route->next) {
        size_t count = route->in_flight_count;
        if (counted == LINGERING_TOO)
            count += route->lingering_count;
        spare -= (double)count * connection_share(route);
    }
    return spare;
}

/* Returns how many more calls the concurrency of the core and of the route allows. */
static double free_slots(const runtime_core *core, const model_route *route) {
    double in_core = core->concurrency - (double)core->loop.in_flight_count;
    double in_route = floor(route->window) - (double)route->in_flight_count;
    return fmin(in_core, in_route);
}

bool has_free_slot(const runtime_core *core, const model_route *route) {
    if (route->in_flight_count > 0 && is_in_doubt(route))
        return false;
    return free_slots(core, route) >= 1 && spare_connections(core, IN_FLIGHT_ONLY) >= 1;
}

bool has_too_many_open_requests(const runtime_core *core) {
    size_t open_count = core->loop.in_flight_count + core->loop.lingering_count;
    return (double)open_count >= core->max_open_requests ||
           spare_connections(core, LINGERING_TOO) < 1;
}

double sending_delay(runtime_core *core, model_route *route, double now) {
    double for_pause = fmax(route->paused_until, route->endpoint->paused_until) - now;
    double for_runtime = rate_limits_delay(&core->loop.rates, now);
    double for_route = rate_limits_delay(&route->rates, now);
    double for_connection = connection_delay(route, free_slots(core, route), now);
    return fmax(fmax(for_pause, for_connection), fmax(for_runtime, for_route));
}

static void charge_rates(runtime_core *core, model_route *route, double requests, double tokens) {
    rate_limits_charge(&core->loop.rates, requests, tokens);
    rate_limits_charge(&route->rates, requests, tokens);
}

/* ---- Cost ---- */

static double spent(const runtime_core *core) {
    return core->stats.cost + core->loop.unreported_cost;
}

bool exceeds_cost_cap(const runtime_core *core, const model_call *call) {
    double max_cost = core->config->max_cost;

    /* A call that goes alone needs no room for the worst case, or a small cap would allow none. */
    if (calls_under_way(core) == 0)
        return spent(core) + call->likely_cost > max_cost;
    return spent(core) + core->loop.reserved_cost + call->cost > max_cost;
}

sn_value *hit_cost_cap(runtime_core *core) {
    pthread_mutex_lock(&core->lock);
    core->hit_cap = true;
    pthread_mutex_unlock(&core->lock);
    return sn_fail(SN_FAULT_STOPPED,
                   "the next call could pass the cost cap of %g, with %g spent; raise max_cost to "
                   "go on",
                   core->config->max_cost, spent(core));
}

/* ---- Calls in flight ---- */

void enter_flight(runtime_core *core, model_call *call, double now) {
    loop_state *loop = &core->loop;
    call->previous = NULL;
    call->next = loop->in_flight;
    if (call->next != NULL)
        call->next->previous = call;
    loop->in_flight = call;

    call->sent_at = now;
    call->route->in_flight_count++;
    loop->in_flight_count++;
    loop->reserved_cost += call->cost;
    charge_rates(core, call->route, 1, call->estimated_tokens);

    pthread_mutex_lock(&core->lock);
    core->stats.calls++;
    tally_attempt(&call->tally, now);
    pthread_mutex_unlock(&core->lock);
}

void leave_flight(runtime_core *core, model_call *call) {
    loop_state *loop = &core->loop;
    if (call->previous != NULL)
        call->previous->next = call->next;
    else
        loop->in_flight = call->next;
    if (call->next != NULL)
        call->next->previous = call->previous;

    call->route->in_flight_count--;
    loop->in_flight_count--;
    loop->reserved_cost -= call->cost;
}

void account_for_reply(runtime_core *core, model_call *call, const response_outcome *outcome) {
    const model_reply *reply = &outcome->reply;
    const token_price *price = &call->route->config.price;
    token_usage usage = settle_usage(call, reply);
    call->cost = cost_by(price, &usage, call->is_batched);
    charge_rates(core, call->route, 0, usage.input + usage.output - call->estimated_tokens);

    pthread_mutex_lock(&core->lock);
    if (outcome->kind == RESPONSE_ANSWERED)
        core->stats.answered++;
    core->stats.input_tokens += reply->input_tokens;
    core->stats.output_tokens += reply->output_tokens;
    core->stats.cost += call->cost;
    core->stats.saved += cost_of(price, &usage) - call->cost;
    if (!is_cost_known(price, &usage))
        core->stats.unpriced++;
    tally_reply(&call->tally, token_usage_of(reply->usage), call->cost,
                is_cost_known(price, &usage));
    pthread_mutex_unlock(&core->lock);
}

void account_for_broken_stream(runtime_core *core, const model_call *call) {
    core->loop.unreported_cost += estimate_broken_stream(call);
    core_count(core, &core->stats.unpriced);
}
