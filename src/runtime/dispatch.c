/* Moves calls between the places where the loop keeps them. Each call is in exactly one:
 *
 *     inbox -> gathering -> wave -> in flight -> finished -> its session's mailbox
 *                            ^          |
 *                            +-- backing off
 *
 * A call that must not be sent goes from its route's queues straight to the finished ones. One that
 * is cancelled in flight may linger before it is finished. One that goes in a batch is with
 * runtime/batch, in place of the three steps after the inbox. One for an embedding waits in a
 * bundle, whose carrier takes those steps. */
#include "runtime/dispatch.h"
#include "provider/body.h"
#include "provider/embeddings.h"
#include "runtime/batch/batches.h"
#include "runtime/bundle.h"
#include "runtime/bundle_reply.h"
#include "runtime/call_stream.h"
#include "runtime/forecast.h"
#include "runtime/learning.h"
#include "runtime/limits.h"
#include "runtime/lingering.h"
#include "runtime/probe.h"
#include "runtime/retry.h"
#include "runtime/stream_watch.h"
#include "runtime/transport.h"
#include <math.h>

/* ---- Responses ---- */

/* Whether the failure of a call without a reply goes into the journal. See call_identity. */
static bool should_store_failure(const model_call *call, const response_outcome *outcome) {
    const sn_value *failure = outcome->failure;
    if (ends_run(failure))
        return false;

    /* The key may be at fault, and the row must be asked again once that is mended. */
    if (outcome->is_doubtful && !call->route->has_replied)
        return false;
    if (call->identity.inside_attempt)
        return true;
    return call->identity.replay_failures && !is_transient(failure);
}

/* Counts and stages a reply. Each was paid for, so one that will not be used is stored too. */
static void keep_reply(runtime_core *core, model_call *call, const response_outcome *outcome,
                       bool will_retry, double now) {
    learn_from_reply(core, call);
    account_for_reply(core, call, outcome);
    if (call->bundle != NULL)
        return; /* Each of its texts is stored by itself. */

    reply_state state = REPLY_FAILED;
    if (outcome->kind == RESPONSE_ANSWERED)
        state = REPLY_GOOD;
    else if (will_retry)
        state = REPLY_REPLACED;
    stage_reply(core, call, outcome->reply.record, state, now);
}

void finish_with_outcome(runtime_core *core, model_call *call, const response_outcome *outcome,
                         double now) {
    if (outcome->reply.record == NULL) {
        if (should_store_failure(call, outcome))
            stage_reply(core, call, outcome->failure, REPLY_FAILED, now);
        finish_call(core, call, retain(outcome->failure));
        return;
    }

    /* A reply goes back even if it cannot be used. The primitive then makes the failure, which so
     * reads the same in a replay. */
    if (outcome->failure != NULL)
        core_count(core, &core->stats.failed);
    finish_call(core, call, retain(outcome->reply.record));
}

static void back_off(runtime_core *core, model_call *call, const response_outcome *outcome) {
    publish_retry(core, call, outcome);
    response_class cause = outcome->kind;
    if (cause == RESPONSE_OFF_SCHEMA)
        replace_value(&call->body, NULL); /* The request has its correction. */
    if (cause != RESPONSE_THROTTLED)
        core_count(core, &core->stats.retries);
    call->next = core->loop.backing_off;
    core->loop.backing_off = call;
}

void dispatch_response(runtime_core *core, model_call *call, const http_response *response,
                       double now) {
    if (call->is_lingering)
        stop_lingering(core, call);
    else
        leave_flight(core, call);
    if (response->status != 0)
        call->route->endpoint->was_reached = true;

    unsigned quirks = call->quirks;
    if (is_streaming(call))
        quirks |= QUIRK_STREAMED;
    response_outcome outcome =
        classify_response(&call->route->target, &call->request, quirks, response);
    if (outcome.reply.record == NULL && has_stream_begun(call))
        account_for_broken_stream(core, call);
    dispatch_outcome(core, call, &outcome, response->retry_after, now);
}

void dispatch_outcome(runtime_core *core, model_call *call, response_outcome *outcome,
                      double retry_after, double now) {
    bool will_retry = plan_retry(core, call, outcome, retry_after, now);
    if (outcome->reply.record != NULL)
        keep_reply(core, call, outcome, will_retry, now);

    if (will_retry)
        back_off(core, call, outcome);
    else if (call->bundle != NULL)
        settle_bundle(core, call, outcome, now);
    else
        finish_with_outcome(core, call, outcome, now);
    response_outcome_free(outcome);
}

/* ---- Sending ---- */

void update_body(model_call *call) {
    unsigned quirks = quirks_for_call(call);
    if (call->body != NULL && call->quirks == quirks)
        return;
    call->quirks = quirks;
    if (is_probing(call))
        replace_value(&call->body, probe_body(call->route, quirks));
    else if (call->bundle != NULL)
        replace_value(&call->body, bundle_body(call, quirks));
    else
        replace_value(&call->body, request_body(&call->route->target, &call->request, quirks));
}

/* Returns false when memory runs out. */
static bool open_request(runtime_core *core, model_call *call, double now) {
    if (!begin_streaming(core, call, now))
        return false;
    make_room_for_request(core);
    return transport_send(core->transport, call);
}

/* Sends or fails the first call of a wave. It returns false, and leaves the call there, if that has
 * to wait until the true cost of those in flight is known. */
static bool send_first(runtime_core *core, call_queue *wave, double now) {
    model_call *call = wave->first;
    update_body(call);
    estimate_call(call);
    bool is_too_costly = exceeds_cost_cap(core, call);
    if (is_too_costly && calls_under_way(core) > 0)
        return false;

    queue_pop(wave);
    if (is_too_costly)
        finish_call(core, call, hit_cost_cap(core));
    else if (failed(call->body))
        finish_call(core, call, retain(call->body));
    else if (!open_request(core, call, now))
        finish_call(core, call, out_of_memory());
    else
        enter_flight(core, call, now);
    return true;
}

/* Takes one step with a route's first call, and returns whether it could. If only time stands in
 * the way, it brings `*wait` down to the seconds until then. */
static bool advance_route(runtime_core *core, model_route *route, double now, double *wait) {
    call_queue *front = route_front_queue(route);
    if (queue_is_empty(front))
        return false;
    sn_value *result = reason_not_to_send(core, front->first);
    if (result != NULL) {
        finish_call(core, queue_pop(front), result);
        return true;
    }

    if (!has_free_slot(core, route))
        return false;
    double delay = fmax(sending_delay(core, route, now), bundle_delay(front->first, now));
    if (delay > 0) {
        *wait = fmin(*wait, delay);
        return false;
    }

    /* A wave is formed as late as can be, so that it has the most calls to put in order. */
    if (queue_is_empty(&route->wave)) {
        route_form_wave(route);
        return true;
    }
    return send_first(core, &route->wave, now);
}

/* Sends all that may be sent. The routes take turns, so that none can fill the core's slots alone.
 * Returns the seconds until a rate or a pause lets another call go, or INFINITY. */
static double send_calls(runtime_core *core, double now) {
    double wait = INFINITY;
    bool has_advanced = true;
    while (has_advanced) {
        has_advanced = false;
        for (model_route *route = core->routes; route != NULL; route = route->next) {
            if (advance_route(core, route, now, &wait))
                has_advanced = true;
        }
    }
    return wait;
}

/* ---- The round ---- */

/* Aborts the requests whose replies are of no use. With a journal, a reply that nobody awaits is
 * still worth having. A call that a failure has made useless then keeps its place, so that failing
 * rows cannot push a job past its concurrency. */
static void clear_useless_calls(runtime_core *core) {
    if (core->loop.is_closing)
        abort_lingering_calls(core);
    batches_clear_useless_calls(core);

    model_call *call = core->loop.in_flight;
    while (call != NULL) {
        model_call *next = call->next;
        if (core->loop.is_closing || (call->is_abandoned && core->journal == NULL)) {
            transport_abort(core->transport, call);
            leave_flight(core, call);
            finish_call(core, call, reason_not_to_send(core, call));
        } else if (call->is_abandoned && call->is_cancelled) {
            start_lingering(core, call);
        }
        call = next;
    }
}

/* Takes what the other threads have left: new calls, and word of abandoned calls or of closing. */
static void read_inbox(runtime_core *core, double now) {
    call_queue new_calls = {0};
    pthread_mutex_lock(&core->lock);
    queue_move_all(&new_calls, &core->inbox);
    core->loop.is_closing = core->is_closed;
    bool has_abandoned_calls = core->has_abandoned_calls;
    core->has_abandoned_calls = false;
    pthread_mutex_unlock(&core->lock);

    /* This comes first, so that a call that is made again does not join the one that stalled. */
    if (has_abandoned_calls)
        abandon_unwanted_bundles(core);
    while (!queue_is_empty(&new_calls)) {
        model_call *call = queue_pop(&new_calls);
        if (gives_embeddings(&call->route->target))
            bundle_add_call(core, call, now);
        else if (!batches_take(core, call))
            queue_push(&call->route->gathering, call);
    }
    if (has_abandoned_calls || core->loop.is_closing)
        clear_useless_calls(core);
}

/* Queues the calls that have backed off for long enough, or that will not be sent anyway. Returns
 * the seconds until the next of the others is due, or INFINITY. */
static double requeue_due_calls(runtime_core *core, double now) {
    loop_state *loop = &core->loop;
    double wait = INFINITY;
    model_call **link = &loop->backing_off;
    while (*link != NULL) {
        model_call *call = *link;
        if (call->retry_at <= now || call->is_abandoned || loop->is_closing) {
            *link = call->next;
            if (!batches_take(core, call))
                queue_push_front(&call->route->wave, call); /* It has waited longest. */
        } else {
            wait = fmin(wait, call->retry_at - now);
            link = &call->next;
        }
    }
    return wait;
}

double dispatch_round(runtime_core *core, double now) {
    read_inbox(core, now);
    double until_silence = watch_streams(core, now);
    double until_retry = requeue_due_calls(core, now);
    double until_batches = batches_round(core, now);
    double until_due = fmin(until_silence, fmin(until_retry, until_batches));

    /* No call takes the place of one whose reply is not stored, so a kill loses no more answers
     * than may be in flight. */
    double until_storing = storing_delay(core, now);
    if (until_storing > 0)
        return fmin(until_due, until_storing);

    /* This comes before delivery, so that a reply is stored before it is used. It comes before
     * sending too, so that a journal that cannot be written stops the spending. */
    store_replies(core);

    double until_sending = send_calls(core, now);
    double until_delivery = deliver_calls(core, now);
    return fmin(until_due, fmin(until_sending, until_delivery));
}
