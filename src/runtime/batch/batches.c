/* Finding a line for each call, and doing in each round what the batches have to do. */
#include "runtime/batch/batches.h"
#include "runtime/batch/batch.h"
#include "runtime/forecast.h"
#include "runtime/limits.h"
#include "runtime/probe.h"
#include <math.h>

void batches_free(runtime_core *core) {
    core_batches *batches = &core->batches;
    while (batches->first != NULL) {
        batch *first = batches->first;
        batches->first = first->next;
        batch_free(first);
    }
    table_free(&batches->free_lines, NULL);
    release(batches->summary);
}

sn_value *batches_check_route(const model_route *route) {
    if (!route->config.batch_api || batch_protocol_of(&route->target) != NULL)
        return NULL;
    return sn_fail(
        SN_FAULT_CONFIG,
        "batch_api is for models of openai and anthropic, and %s has no batch endpoint "
        "that sennit knows; turn it off, or only for this model under the setting models",
        route->target.name->bytes);
}

/* ---- New calls ---- */

bool batches_take(runtime_core *core, model_call *call) {
    call->is_batched = false;
    if (is_probing(call))
        return false;

    /* With `fresh` and without batches, the user has chosen to pay again and not to wait. */
    bool may_have_line = core->batches.free_lines.count > 0 && !core->config->fresh &&
                         batch_protocol_of(&call->route->target) != NULL;
    if (!call->route->config.batch_api && !may_have_line)
        return false;
    queue_push(&core->batches.arrivals, call);
    return true;
}

static void wait_for_line(runtime_core *core, batch_line *line, model_call *call) {
    if (line->call != NULL)
        finish_call(core, line_detach(core, line), sn_none());
    estimate_call(call);
    line_attach(core, line, call);

    /* The call has the same URL, and its key is the one that the user has now. */
    batch *holder = line->batch;
    if (holder->wanted_count == 1 && holder->stage > BATCH_SUBMITTING)
        batch_set_route(holder, call->route);
}

/* Gives a call a line with its request that no other wants, and says whether it has taken it. */
static bool place_in_line(runtime_core *core, model_call *call, double now) {
    for (;;) {
        batch_line *line = line_claim(core, &call->identity.key);
        if (line == NULL)
            return false;
        adopt_request(call, line);
        note_attempt(core, call, now);
        if (failed(call->body)) {
            note_journal_failure(core, retain(call->body));
            return false;
        }
        if (line->state == LINE_OPEN) {
            wait_for_line(core, line, call);
            return true;
        }
        if (use_collected_line(core, line, call, now))
            return true;
        replace_value(&call->body, NULL);
    }
}

static void place_call(runtime_core *core, model_call *call, double now) {
    if (call->is_abandoned || core->loop.is_closing) {
        finish_call(core, call, reason_not_to_send(core, call));
        return;
    }
    if (place_in_line(core, call, now))
        return;

    call->is_batched = call->route->config.batch_api;
    if (call->is_batched)
        gather_call(call, now);
    else
        queue_push(&call->route->gathering, call);
}

static void place_arrivals(runtime_core *core, double now) {
    while (!queue_is_empty(&core->batches.arrivals))
        place_call(core, queue_pop(&core->batches.arrivals), now);
}

/* ---- Calls that are of no more use ---- */

static void clear_gathered(runtime_core *core, call_queue *gathered) {
    call_queue kept = {0};
    while (!queue_is_empty(gathered)) {
        model_call *call = queue_pop(gathered);
        if (call->is_abandoned || core->loop.is_closing)
            finish_call(core, call, reason_not_to_send(core, call));
        else
            queue_push(&kept, call);
    }
    *gathered = kept;
}

static void clear_batch(runtime_core *core, batch *self) {
    /* Whether a submission that is cut off has arrived is for a search to find out. */
    bool is_being_submitted = self->stage == BATCH_SUBMITTING && self->exchange.handle != NULL;
    if (core->loop.is_closing) {
        if (is_being_submitted && exchange_has_posted(&self->exchange))
            self->stage = BATCH_SEARCHING;
        batch_fail(core, self, runtime_is_closed());
        return;
    }

    for (size_t i = 0; i < self->line_count; i++) {
        batch_line *line = &self->lines[i];
        if (line->call != NULL && line->call->is_abandoned && !line_set_free(core, line))
            note_journal_failure(core, out_of_memory());
    }
    if (self->wanted_count == 0 && self->stage <= BATCH_SUBMITTING && !is_being_submitted)
        batch_end(core, self);
}

void batches_clear_useless_calls(runtime_core *core) {
    for (model_route *route = core->routes; route != NULL; route = route->next)
        clear_gathered(core, &route->batches.gathered);
    for (batch *each = core->batches.first; each != NULL; each = each->next) {
        if (each->stage != BATCH_ENDED)
            clear_batch(core, each);
    }
}

/* ---- What other threads see ---- */

static bool is_open(const batch *self) { return self->stage != BATCH_ENDED; }

static bool is_busy(const batch *self) {
    if (!is_open(self) || isinf(self->due_at))
        return false;
    return !self->has_been_seen || self->stage == BATCH_DOWNLOADING;
}

static sn_value *describe_batch(const batch *self) {
    int64_t finished_count = 0;
    if (self->status != NULL)
        finished_count = self->protocol->read_batch(self->status).finished_count;
    return sn_build("{s:v, s:v, s:i, s:i, s:i}", "id", self->id, "model", self->model, "requests",
                    (int64_t)self->line_count, "finished", finished_count, "wanted",
                    (int64_t)self->wanted_count);
}

static void publish_state(runtime_core *core) {
    core_batches *batches = &core->batches;
    sn_value *summary = empty_list();
    size_t parked_count = 0;
    bool any_is_busy = false;
    for (const batch *each = batches->first; each != NULL; each = each->next) {
        if (is_open(each))
            summary = list_append(summary, describe_batch(each));
        parked_count += each->call_count - each->wanted_count;
        if (is_busy(each))
            any_is_busy = true;
    }
    if (failed(summary))
        replace_value(&summary, NULL);

    pthread_mutex_lock(&core->lock);
    replace_value(&batches->summary, summary);
    batches->parked_count = parked_count;
    batches->is_busy = any_is_busy;
    pthread_cond_broadcast(&core->drained);
    pthread_mutex_unlock(&core->lock);
    batches->has_changed = false;
}

/* ---- The round ---- */

bool batches_note_transfer(runtime_core *core, const void *handle, int result) {
    for (batch *each = core->batches.first; each != NULL; each = each->next) {
        if (each->exchange.handle == handle) {
            exchange_end(&each->exchange, core->transport, (CURLcode)result);
            return true;
        }
    }
    return false;
}

/* Returns the seconds until a batch has more to do, or INFINITY. It frees those that are spent. */
static double advance_batches(runtime_core *core, double now) {
    double wait = INFINITY;
    batch **link = &core->batches.first;
    while (*link != NULL) {
        batch *each = *link;
        wait = fmin(wait, batch_advance(core, each, now));
        if (!is_open(each) && each->free_count == 0) {
            *link = each->next;
            batch_free(each);
        } else {
            link = &each->next;
        }
    }
    return wait;
}

double batches_round(runtime_core *core, double now) {
    core_batches *batches = &core->batches;
    if (!core->config->uses_batches && !batches->has_inherited)
        return INFINITY;

    batches->has_dispatched = false;
    place_arrivals(core, now);
    double wait = advance_batches(core, now);
    place_arrivals(core, now);
    for (model_route *route = core->routes; route != NULL; route = route->next)
        wait = fmin(wait, gather_batches(core, route, now));

    /* The sessions that get results will go on to their next calls. */
    if (batches->has_dispatched && !queue_is_empty(&core->loop.delivery.finished))
        batches_note_activity(core, SESSION_IS_WORKING);
    if (batches->has_dispatched)
        wait = 0;

    /* Whoever is told that nothing is busy may close the journal. */
    if (batches->has_changed) {
        store_replies(core);
        publish_state(core);
    }
    return wait;
}
