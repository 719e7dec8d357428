/* Making batches of the calls that are ready, once no more are about to come. */
#include "os/clock.h"
#include "runtime/batch/batch.h"
#include "runtime/batch/batches.h"
#include "runtime/dispatch.h"
#include "runtime/forecast.h"
#include "runtime/limits.h"
#include <math.h>

/* The seconds for which a batch waits after a session's last word. One that waits may still be
 * joined by other threads. One that works may be in a tool that is slow. But a tool that has made a
 * call of its own waits for this very batch. */
static const double patience_when_waiting = 0.1;
static const double patience_when_working = 60;
static const double patience_for_nested_calls = 2;
static const double longest_gathering = 600;

enum { BYTES_AROUND_A_BODY = 128, TAG_BYTES = 12 };

/* ---- When ---- */

void batches_note_activity(runtime_core *core, session_activity activity) {
    core->batches.active_at = monotonic_seconds();
    core->batches.is_working = activity == SESSION_IS_WORKING;
}

bool batches_are_awaited(runtime_core *core) {
    pthread_mutex_lock(&core->lock);
    bool are_awaited = core->pending_count > core->batches.parked_count;
    pthread_mutex_unlock(&core->lock);
    return are_awaited;
}

void gather_call(model_call *call, double now) {
    route_batches *batches = &call->route->batches;
    if (queue_is_empty(&batches->gathered)) {
        batches->gathering_since = now;
        batches->has_nested_call = false;
    }
    if (call->is_nested)
        batches->has_nested_call = true;
    queue_push(&batches->gathered, call);
}

static double patience_for(const runtime_core *core, const model_route *route) {
    if (route->batches.has_nested_call)
        return patience_for_nested_calls;
    if (core->batches.is_working)
        return patience_when_working;
    return patience_when_waiting;
}

static bool may_get_more_calls(const runtime_core *core, const model_route *route, double now) {
    double patience = patience_for(core, route);
    if (now < core->batches.active_at + patience || core->loop.in_flight_count > 0)
        return true;
    if (core->batches.has_dispatched || !queue_is_empty(&core->loop.delivery.finished))
        return true;
    for (const batch *each = core->batches.first; each != NULL; each = each->next) {
        if (each->stage == BATCH_DOWNLOADING && each->wanted_count > 0)
            return true;
    }
    return false;
}

static bool has_open_batch(const runtime_core *core, const model_route *route) {
    for (const batch *each = core->batches.first; each != NULL; each = each->next) {
        if (each->route == route && each->call_count > 0)
            return true;
    }
    return false;
}

/* ---- Which calls ---- */

/* The calls for one batch. Their costs are set aside, and they are counted, as they are chosen. */
typedef struct {
    call_queue calls;
    size_t count;
    size_t byte_count;
} selection;

static bool has_room_for(const selection *chosen, const model_call *call) {
    const model_route *route = call->route;
    const batch_protocol *api = batch_protocol_of(&route->target);
    if (chosen->count == 0)
        return true;
    if (chosen->count == api->max_requests || chosen->count == route->batches.reduced_size)
        return false;
    return chosen->byte_count + sn_length(call->body) + BYTES_AROUND_A_BODY <= api->max_bytes;
}

/* A batch is for one endpoint. */
static bool has_same_endpoint(const selection *chosen, const model_call *call) {
    return chosen->count == 0 ||
           ((chosen->calls.first->quirks ^ call->quirks) & QUIRK_RESPONSES) == 0;
}

static void tell_of_cap(runtime_core *core, const model_call *call) {
    /* The first reply shows how long replies are, and max_tokens is trusted from then on. */
    if (core->batches.has_told_of_cap || call->request.max_tokens != NULL)
        return;
    core->batches.has_told_of_cap = true;
    core_add_notice(core, sn_string("max_cost keeps the batches small, since a call without "
                                    "max_tokens could cost much; give the calls max_tokens"));
}

/* Whether a cap keeps a call back while others are under way. To fail it then would stop the run
 * before it has their replies, and those may also cost less than was set aside. */
static bool must_wait_for_cap(runtime_core *core, const model_call *call) {
    if (calls_under_way(core) == 0)
        return false;
    if ((double)core->stats.calls >= core->config->max_calls)
        return true;
    if (!exceeds_cost_cap(core, call))
        return false;
    tell_of_cap(core, call);
    return true;
}

static void choose_call(runtime_core *core, selection *chosen, model_call *call) {
    sn_value *result = reason_not_to_send(core, call);
    if (result == NULL && failed(call->body))
        result = retain(call->body);
    if (result == NULL && exceeds_cost_cap(core, call))
        result = hit_cost_cap(core);
    if (result != NULL) {
        finish_call(core, call, result);
        return;
    }

    queue_push(&chosen->calls, call);
    chosen->count++;
    chosen->byte_count += call->body->length + BYTES_AROUND_A_BODY;
    core->loop.batched_count++;
    core->loop.reserved_cost += call->cost;
    core_count(core, &core->stats.calls);
}

static selection choose_calls(runtime_core *core, call_queue *gathered) {
    selection chosen = {0};
    call_queue passed_over = {0};
    while (!queue_is_empty(gathered)) {
        model_call *call = gathered->first;
        update_body(call);
        estimate_call(call);
        if (!has_room_for(&chosen, call) || must_wait_for_cap(core, call))
            break;
        queue_pop(gathered);
        if (has_same_endpoint(&chosen, call))
            choose_call(core, &chosen, call);
        else
            queue_push(&passed_over, call);
    }
    queue_move_all(gathered, &passed_over);
    return chosen;
}

/* Removes the first of the chosen calls, and no longer sets its cost aside. */
static model_call *take_chosen(runtime_core *core, selection *chosen) {
    model_call *call = queue_pop(&chosen->calls);
    core->loop.batched_count--;
    core->loop.reserved_cost -= call->cost;
    return call;
}

/* ---- The batch ---- */

/* Returns a text that no other batch has, on this machine or another. */
static sn_value *make_tag(const runtime_core *core, const batch *self) {
    buffer unique = {0};
    buffer_printf(&unique, "%a %a %ld %p %s", unix_seconds(), monotonic_seconds(), (long)core->pid,
                  (const void *)self, core->config->journal_path);
    if (unique.exhausted)
        return buffer_finish(&unique);
    digest hash = sha256(unique.bytes, unique.size);
    buffer_free(&unique);

    buffer tag = {0};
    for (size_t i = 0; i < TAG_BYTES; i++)
        buffer_printf(&tag, "%02x", hash.bytes[i]);
    return buffer_finish(&tag);
}

static void fill_line(runtime_core *core, batch_line *line, model_call *call, double now) {
    line->state = LINE_OPEN;
    line->key = call->identity.key;
    line->quirks = call->quirks;
    if (call->correction_count > 0)
        line->correction = retain(call->body);
    note_attempt(core, call, now);
    line_attach(core, line, call);
}

static void make_batch(runtime_core *core, model_route *route, selection *chosen, double now) {
    batch *self = batch_new(core, chosen->count);
    if (self == NULL) {
        while (!queue_is_empty(&chosen->calls))
            finish_call(core, take_chosen(core, chosen), out_of_memory());
        return;
    }

    batch_set_route(self, route);
    for (size_t i = 0; i < chosen->count; i++)
        fill_line(core, &self->lines[i], take_chosen(core, chosen), now);
    self->byte_count = chosen->byte_count;
    self->model = retain(route->target.name);
    size_t url_size = (size_t)target_shown_url_size(&route->target);
    self->url = text_trusted(route->target.url->bytes, url_size);
    self->tag = make_tag(core, self);
    if (failed(self->url) || failed(self->tag))
        batch_fail(core, self, out_of_memory());
}

double gather_batches(runtime_core *core, model_route *route, double now) {
    route_batches *batches = &route->batches;
    if (queue_is_empty(&batches->gathered))
        return INFINITY;
    if (batches->reduced_size > 0 && has_open_batch(core, route))
        return INFINITY;
    if (now < batches->gathering_since + longest_gathering && may_get_more_calls(core, route, now))
        return patience_when_waiting / 2;

    selection chosen = choose_calls(core, &batches->gathered);
    if (chosen.count == 0)
        return INFINITY;
    make_batch(core, route, &chosen, now);
    return 0;
}
