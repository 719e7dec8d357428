/* The accounts by which calls are held back. */
#include "runtime/limits.h"
#include "runtime/mailbox.h"
#include "runtime/probe.h"
#include <math.h>

enum {
    BYTES_PER_TOKEN = 3, /* Fewer than English has, so that an estimate errs on the high side. */
    TOKENS_PER_PRICE = 1000000
};

sn_value *reason_not_to_send(runtime_core *core, const model_call *call) {
    if (core->loop.delivery.journal_failure != NULL)
        return retain(core->loop.delivery.journal_failure);
    if (call->is_abandoned)
        return sn_none();
    if (core->loop.is_closing)
        return runtime_is_closed();

    double max_calls = core->config->max_calls;
    pthread_mutex_lock(&core->lock);
    sn_value *fault = retain(mailbox_fault_for(call->mailbox, call->route));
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

bool has_free_slot(const runtime_core *core, const model_route *route) {
    if (route->in_flight_count > 0 && is_in_doubt(route))
        return false;
    return (double)core->loop.in_flight_count < core->concurrency &&
           (double)route->in_flight_count < floor(route->window);
}

double sending_delay(runtime_core *core, model_route *route, double now) {
    double for_pause = fmax(route->paused_until, route->endpoint->paused_until) - now;
    double for_runtime = rate_limits_delay(&core->loop.rates, now);
    double for_route = rate_limits_delay(&route->rates, now);
    return fmax(for_pause, fmax(for_runtime, for_route));
}

static void charge_rates(runtime_core *core, model_route *route, double requests, double tokens) {
    rate_limits_charge(&core->loop.rates, requests, tokens);
    rate_limits_charge(&route->rates, requests, tokens);
}

/* ---- Cost ---- */

static double cost_of(const model_route *route, double input_tokens, double output_tokens) {
    const token_price *price = &route->config.price;
    return (input_tokens * price->input + output_tokens * price->output) / TOKENS_PER_PRICE;
}

void estimate_call(model_call *call) {
    double input_tokens = ceil((double)sn_length(call->body) / BYTES_PER_TOKEN);
    double output_tokens = sn_as_float(call->request.max_tokens);
    call->estimated_tokens = input_tokens + output_tokens;
    call->cost = cost_of(call->route, input_tokens, output_tokens);
}

bool exceeds_cost_cap(const runtime_core *core, const model_call *call) {
    return core->stats.cost + core->loop.reserved_cost + call->cost > core->config->max_cost;
}

sn_value *hit_cost_cap(runtime_core *core) {
    pthread_mutex_lock(&core->lock);
    core->hit_cap = true;
    pthread_mutex_unlock(&core->lock);
    return sn_fail(SN_FAULT_STOPPED,
                   "the next call could pass the cost cap of %g, with %g spent; raise max_cost to "
                   "go on",
                   core->config->max_cost, core->stats.cost);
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
    core_count(core, &core->stats.calls);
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

    /* If the server does not tell the usage, the estimates stand. */
    int64_t used_tokens = reply->input_tokens + reply->output_tokens;
    if (used_tokens != 0) {
        call->cost =
            cost_of(call->route, (double)reply->input_tokens, (double)reply->output_tokens);
        charge_rates(core, call->route, 0, (double)used_tokens - call->estimated_tokens);
    }

    pthread_mutex_lock(&core->lock);
    if (outcome->kind == RESPONSE_ANSWERED)
        core->stats.answered++;
    core->stats.input_tokens += reply->input_tokens;
    core->stats.output_tokens += reply->output_tokens;
    core->stats.cost += call->cost;
    pthread_mutex_unlock(&core->lock);
}
