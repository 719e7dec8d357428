/* Making and ending batches, and the accounts of which call has which line. */
#include "runtime/batch/batch.h"
#include "journal/batches.h"
#include <math.h>
#include <string.h>

batch *batch_new(runtime_core *core, size_t line_count) {
    batch *self = mem_zeroed(1, sizeof *self);
    if (self == NULL)
        return NULL;
    self->lines = mem_zeroed(line_count, sizeof *self->lines);
    if (self->lines == NULL) {
        mem_free(self);
        return NULL;
    }

    self->line_count = line_count;
    for (size_t i = 0; i < line_count; i++)
        self->lines[i].batch = self;
    self->document.neighbour = core->config->journal_path;
    self->due_at = INFINITY;
    self->next = core->batches.first;
    core->batches.first = self;
    core->batches.has_changed = true;
    return self;
}

void batch_free(batch *self) {
    for (size_t i = 0; i < self->line_count; i++)
        release(self->lines[i].correction);
    mem_free(self->lines);
    release(self->model);
    release(self->url);
    release(self->tag);
    release(self->id);
    release(self->previous_id);
    release(self->status);
    release(self->search.cause);
    release(self->search.cursor);
    release(self->search.candidate);
    table_free(&self->search.strangers, NULL);
    spool_clear(&self->document);
    mem_free(self);
}

void batch_set_route(batch *self, model_route *route) {
    self->route = route;
    self->protocol = batch_protocol_of(&route->target);
    self->due_at = 0;
}

/* ---- Calls ---- */

void note_attempt(runtime_core *core, model_call *call, double now) {
    call->sent_at = now;
    pthread_mutex_lock(&core->lock);
    tally_attempt(&call->tally, now);
    pthread_mutex_unlock(&core->lock);
}

void line_attach(runtime_core *core, batch_line *line, model_call *call) {
    line->call = call;
    line->batch->call_count++;
    line->batch->wanted_count++;
    core->loop.batched_count++;
    core->loop.reserved_cost += call->cost;
    core->batches.has_changed = true;
}

model_call *line_detach(runtime_core *core, batch_line *line) {
    model_call *call = line->call;
    line->call = NULL;
    line->batch->call_count--;
    if (!line->is_free)
        line->batch->wanted_count--;
    core->loop.batched_count--;
    core->loop.reserved_cost -= call->cost;
    core->batches.has_changed = true;
    return call;
}

/* ---- Free lines ---- */

/* Returns what `free_lines` knows a digest by, or a failure. */
static sn_value *start_of(const digest *key) {
    int64_t start;
    memcpy(&start, key->bytes, sizeof start);
    return sn_int(start);
}

/* Returns the place of the list of the free lines whose keys start like this one, or NULL when
 * memory runs out. */
static void **free_list_for(core_batches *batches, const digest *key) {
    sn_value *start = start_of(key);
    if (failed(start))
        return NULL;
    void **list = table_slot(&batches->free_lines, start);
    release(start);
    return list;
}

static bool may_have_free_line(const core_batches *batches, const digest *key) {
    if (batches->free_lines.count == 0)
        return false;
    sn_value *start = start_of(key);
    bool may_have = failed(start) || table_get(&batches->free_lines, start) != NULL;
    release(start);
    return may_have;
}

bool line_set_free(runtime_core *core, batch_line *line) {
    if (line->is_free)
        return true;
    void **list = free_list_for(&core->batches, &line->key);
    if (list == NULL)
        return false;

    line->next_free = *list;
    *list = line;
    line->is_free = true;
    line->batch->free_count++;
    if (line->call != NULL)
        line->batch->wanted_count--;
    core->batches.has_changed = true;
    return true;
}

static void take_off_list(void **list, batch_line *line) {
    *list = line->next_free;
    line->is_free = false;
    line->batch->free_count--;
    if (line->call != NULL)
        line->batch->wanted_count++;
}

batch_line *line_claim(runtime_core *core, const digest *key) {
    if (!may_have_free_line(&core->batches, key))
        return NULL;
    void **list = free_list_for(&core->batches, key);
    if (list == NULL) {
        note_journal_failure(core, out_of_memory()); /* The call must not be paid for again. */
        return NULL;
    }

    while (*list != NULL) {
        batch_line *line = *list;
        if (memcmp(line->key.bytes, key->bytes, sizeof key->bytes) != 0)
            return NULL;
        take_off_list(list, line);
        if (line->state != LINE_GONE)
            return line;
    }
    return NULL;
}

/* ---- Ending ---- */

static void stop_working(runtime_core *core, batch *self) {
    exchange_clear(&self->exchange, core->transport);
    spool_clear(&self->document);
    self->due_at = INFINITY;
    self->failure_count = 0;
    self->has_been_seen = true;
    core->batches.has_changed = true;
}

/* A request that was never run does not count against max_calls. */
static void uncount_call(runtime_core *core, const batch *self) {
    if (self->is_inherited)
        return;
    pthread_mutex_lock(&core->lock);
    core->stats.calls--;
    pthread_mutex_unlock(&core->lock);
}

void batch_fail(runtime_core *core, batch *self, sn_value *failure) {
    bool was_submitted = self->stage > BATCH_SUBMITTING;
    stop_working(core, self);
    if (self->stage == BATCH_DOWNLOADING)
        self->stage = BATCH_POLLING;

    for (size_t i = 0; i < self->line_count; i++) {
        batch_line *line = &self->lines[i];
        if (line->call == NULL)
            continue;
        finish_call(core, line_detach(core, line), retain(failure));
        if (!was_submitted)
            uncount_call(core, self);
        else if (!core->loop.is_closing && !line_set_free(core, line))
            note_journal_failure(core, out_of_memory());
    }
    release(failure);
    if (!was_submitted)
        batch_end(core, self);
}

void batch_end(runtime_core *core, batch *self) {
    stop_working(core, self);
    self->stage = BATCH_ENDED;
    for (size_t i = 0; i < self->line_count; i++) {
        batch_line *line = &self->lines[i];
        if (line->state == LINE_OPEN)
            line->state = LINE_GONE;
        if (line->call != NULL) {
            uncount_call(core, self);
            queue_push(&core->batches.arrivals, line_detach(core, line));
        }
    }

    /* If its replies cannot be stored, the batch stays open for a later run to collect. */
    store_replies(core);
    if (self->number != 0 && core->loop.delivery.journal_failure == NULL)
        note_journal_failure(core, journal_end_batch(core->journal, self->number));
}

unsigned quirks_for_route(const model_route *route, unsigned stored) {
    if (route->target.responses_url == NULL)
        return stored & ~(unsigned)QUIRK_RESPONSES;
    return stored;
}
