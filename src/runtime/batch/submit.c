/* Submitting a batch exactly once.
 *
 * No provider takes a key that would make a second submission harmless. So a batch is in the
 * journal before it is submitted, and if the response is lost, the account's batches are searched
 * for it. */
#include "journal/batches.h"
#include "os/clock.h"
#include "provider/server_error.h"
#include "runtime/batch/steps.h"
#include <math.h>
#include <stdio.h>

enum {
    HTTP_REQUEST_TIMEOUT = 408,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_CONTENT_TOO_LARGE = 413,
    HTTP_NOT_IMPLEMENTED = 501,
    BATCHES_PER_PAGE = 100,
    MAX_CUSTOM_ID_SIZE = 64,
    SPOOLED_AT_ONCE = 1 << 16
};

/* A provider is given this many seconds to list a batch that it was sent, and more for its size.
 * One that was sent long ago is listed by now or never. */
static const double listing_seconds = 10;
static const double listing_seconds_per_byte = 1e-6;
static const double long_ago = 3600;
static const double seconds_between_searches = 1;

/* ---- Documents. Each function returns NULL or a failure. ---- */

static model_target target_of(const batch *self) {
    return target_in_use(&self->route->target, self->lines[0].quirks);
}

/* Moves a buffer's bytes to the end of the batch's document. */
static sn_value *flush_text(batch *self, buffer *text) {
    if (text->exhausted)
        return out_of_memory();
    spool_add(&self->document, text->bytes, text->size);
    text->size = 0;
    return spool_failure(&self->document);
}

static sn_value *write_requests(batch *self) {
    const batch_protocol *api = self->protocol;
    model_target target = target_of(self);
    buffer text = {0};
    sn_value *failure = NULL;
    for (size_t i = 0; i < self->line_count && failure == NULL; i++) {
        char custom_id[MAX_CUSTOM_ID_SIZE];
        snprintf(custom_id, sizeof custom_id, "%s-%zu", self->tag->bytes, i);
        buffer_string(&text, i == 0 ? api->opening : api->separator);
        api->write_request(&text, &target, custom_id, self->lines[i].call->body);
        if (text.size >= SPOOLED_AT_ONCE)
            failure = flush_text(self, &text);
    }
    buffer_string(&text, api->closing);
    if (failure == NULL)
        failure = flush_text(self, &text);
    buffer_free(&text);
    return failure;
}

static sn_value *write_order(batch *self, sn_value *file_id) {
    model_target target = target_of(self);
    sn_value *order = self->protocol->write_order(&target, file_id, self->tag);
    if (failed(order))
        return order;
    spool_clear(&self->document);
    spool_add(&self->document, order->bytes, order->length);
    release(order);
    return spool_failure(&self->document);
}

/* ---- The journal ---- */

/* Returns NULL or a failure. */
static sn_value *add_to_journal(runtime_core *core, batch *self) {
    stored_request *requests = mem_zeroed(self->line_count, sizeof *requests);
    if (requests == NULL)
        return out_of_memory();
    for (size_t i = 0; i < self->line_count; i++) {
        const batch_line *line = &self->lines[i];
        requests[i] = (stored_request){.line = i,
                                       .key = line->key,
                                       .quirks = line->quirks,
                                       .correction = sn_as_text(line->correction)};
    }

    self->submitted_at = unix_seconds();
    stored_batch stored = {.tag = self->tag->bytes,
                           .id = "",
                           .previous_id = sn_as_text(self->previous_id),
                           .model = self->model->bytes,
                           .url = self->url->bytes,
                           .time = self->submitted_at,
                           .request_count = self->line_count,
                           .byte_count = self->byte_count};
    sn_value *failure = journal_add_batch(core->journal, &stored, requests);
    if (failure == NULL)
        self->number = stored.number;
    mem_free(requests);
    return failure;
}

static void start_polling(runtime_core *core, batch *self, sn_value *id, double now) {
    replace_value(&self->id, retain(id));
    spool_clear(&self->document);
    batch_move_to(self, BATCH_POLLING, now);
    if (!self->is_guessed)
        note_journal_failure(core, journal_name_batch(core->journal, self->number, id->bytes));
}

/* Takes NULL or a failure. It moves the batch on to a stage, or else fails it. */
static void move_on_unless(runtime_core *core, batch *self, sn_value *failure, batch_stage stage) {
    if (failure == NULL)
        batch_move_to(self, stage, 0);
    else
        batch_fail(core, self, failure);
}

/* ---- Marking. This also shows whether the server has a batch endpoint at all. ---- */

static bool is_page(const sn_value *json) {
    const sn_value *batches = sn_field(json, "data");
    return batches != NULL && batches->kind == SN_LIST;
}

static exchange_plan plan_marking(runtime_core *core, batch *self) {
    (void)core;
    const char *path = self->protocol->batches_path;
    return (exchange_plan){.url = batch_url(&self->route->target, "%s?limit=1", path)};
}

static bool mark(runtime_core *core, batch *self, sn_value *json, double now) {
    (void)now;
    if (!is_page(json))
        return false;
    self->previous_id = retain(id_field(sn_item(sn_field(json, "data"), 0), "id"));
    batch_stage next = self->protocol->files_path != NULL ? BATCH_UPLOADING : BATCH_SUBMITTING;
    move_on_unless(core, self, write_requests(self), next);
    return true;
}

static bool explain_missing_endpoint(runtime_core *core, batch *self, double now) {
    (void)now;
    long status = self->exchange.status;
    if (status != HTTP_NOT_FOUND && status != HTTP_METHOD_NOT_ALLOWED &&
        status != HTTP_NOT_IMPLEMENTED)
        return false;
    sn_value *failure = failure_prefixed(
        exchange_failure(&self->exchange, self->route),
        "the server of %s has no batch endpoint, so run without batch_api: ", self->model->bytes);
    batch_fail(core, self, failure);
    return true;
}

const batch_step marking_step = {
    .plan = plan_marking, .succeed = mark, .recover = explain_missing_endpoint};

/* ---- Uploading, which costs nothing and so may be repeated ---- */

static exchange_plan plan_uploading(runtime_core *core, batch *self) {
    (void)core;
    return (exchange_plan){.url = batch_url(&self->route->target, "%s", self->protocol->files_path),
                           .upload = &self->document,
                           .content_type = self->protocol->content_type};
}

static bool note_file(runtime_core *core, batch *self, sn_value *json, double now) {
    (void)now;
    sn_value *file_id = id_field(json, "id");
    if (file_id == NULL)
        return false;
    move_on_unless(core, self, write_order(self, file_id), BATCH_SUBMITTING);
    return true;
}

static bool split_if_too_large(runtime_core *core, batch *self, double now) {
    (void)now;
    return self->exchange.status == HTTP_CONTENT_TOO_LARGE && batch_split(core, self);
}

const batch_step uploading_step = {
    .plan = plan_uploading, .succeed = note_file, .recover = split_if_too_large};

/* ---- Submitting ---- */

static exchange_plan plan_submitting(runtime_core *core, batch *self) {
    sn_value *failure = retain(core->loop.delivery.journal_failure);
    if (failure == NULL && self->number == 0)
        failure = add_to_journal(core, self);
    if (failure != NULL)
        return (exchange_plan){.url = failure};

    const batch_protocol *api = self->protocol;
    exchange_plan plan = {.url = batch_url(&self->route->target, "%s", api->batches_path),
                          .upload = &self->document,
                          .content_type = api->content_type};
    if (api->files_path != NULL)
        plan.content_type = "Content-Type: application/json";
    return plan;
}

static bool note_id(runtime_core *core, batch *self, sn_value *json, double now) {
    sn_value *id = id_field(json, "id");
    if (id == NULL)
        return false;
    start_polling(core, self, id, now);
    return true;
}

/* Only a refusal shows that no batch was made. A gateway may answer 502 for one that was. */
static bool search_if_in_doubt(runtime_core *core, batch *self, double now) {
    long status = self->exchange.status;
    bool is_unclear = status == 0 || is_success_status(status) || status == HTTP_REQUEST_TIMEOUT ||
                      status >= HTTP_FIRST_SERVER_ERROR;
    if (!is_unclear || !exchange_has_posted(&self->exchange))
        return split_if_too_large(core, self, now);
    replace_value(&self->search.cause, exchange_failure(&self->exchange, self->route));
    batch_move_to(self, BATCH_SEARCHING, now);
    return true;
}

const batch_step submitting_step = {
    .plan = plan_submitting, .succeed = note_id, .recover = search_if_in_doubt};

/* ---- Searching, from the account's newest batch back to the one that was marked ---- */

static exchange_plan plan_searching(runtime_core *core, batch *self) {
    (void)core;
    const model_target *target = &self->route->target;
    const batch_protocol *api = self->protocol;
    const char *path = api->batches_path;
    if (self->search.cursor == NULL)
        return (exchange_plan){.url = batch_url(target, "%s?limit=%d", path, BATCHES_PER_PAGE)};
    return (exchange_plan){.url = batch_url(target, "%s?limit=%d&%s=%s", path, BATCHES_PER_PAGE,
                                            api->cursor_name, self->search.cursor->bytes)};
}

static bool are_equal(const sn_value *first, const sn_value *second) {
    return first != NULL && second != NULL && sn_equal(first, second);
}

static bool could_be(const batch *self, const remote_batch *listed) {
    if (self->protocol->keeps_tag)
        return are_equal(listed->tag, self->tag);
    return (size_t)listed->request_count == self->line_count &&
           table_get(&self->search.strangers, listed->id) == NULL;
}

/* Looks through a page, and returns whether the search must go on to the next. */
static bool read_page(batch *self, const sn_value *page) {
    const sn_value *batches = sn_field(page, "data");
    sn_value *last_id = NULL;
    for (size_t i = 0; i < batches->length; i++) {
        remote_batch listed = self->protocol->read_batch(batches->items[i]);
        if (listed.id == NULL)
            continue;
        if (are_equal(listed.id, self->previous_id))
            return false;
        if (could_be(self, &listed))
            replace_value(&self->search.candidate, retain(listed.id));
        last_id = listed.id;
    }
    if (last_id == NULL || are_equal(last_id, self->search.cursor))
        return false;
    replace_value(&self->search.cursor, retain(last_id));
    return sn_as_int(sn_field(page, "has_more")) != 0;
}

static bool was_sent_long_ago(const batch *self) {
    return self->is_inherited && unix_seconds() - self->submitted_at > long_ago;
}

static double time_to_be_listed(const batch *self) {
    if (was_sent_long_ago(self))
        return 0;
    double seconds = listing_seconds + (double)self->byte_count * listing_seconds_per_byte;
    return fmin(seconds, self->route->config.timeout);
}

/* Ends a batch that the provider never made. If it was the provider that failed, the calls use up
 * one of their retries. */
static void submit_anew(runtime_core *core, batch *self) {
    const sn_value *cause = self->search.cause;
    for (size_t i = 0; i < self->line_count && cause != NULL; i++) {
        batch_line *line = &self->lines[i];
        if (line->call == NULL)
            continue;
        line->call->retry_count++;
        if (line->call->retry_count <= self->route->config.retries)
            continue;
        sn_value *failure = sn_fail(SN_FAULT_STOPPED, "cannot submit a batch for %s: %s",
                                    self->model->bytes, sn_failure_message(cause));
        finish_call(core, line_detach(core, line), failure);
    }
    batch_end(core, self);
}

static bool search(runtime_core *core, batch *self, sn_value *json, double now) {
    if (!is_page(json))
        return false;
    batch_search *state = &self->search;
    if (state->patient_until == 0)
        state->patient_until = now + time_to_be_listed(self);
    if (read_page(self, json)) {
        batch_move_to(self, BATCH_SEARCHING, now);
        return true;
    }

    replace_value(&state->cursor, NULL);
    if (state->candidate != NULL) {
        self->is_guessed = !self->protocol->keeps_tag;
        start_polling(core, self, state->candidate, now);
        replace_value(&state->candidate, NULL);
    } else if (now < state->patient_until) {
        self->has_been_seen = true;
        batch_move_to(self, BATCH_SEARCHING, now + seconds_between_searches);
    } else if (self->is_inherited && self->wanted_count == 0 && !was_sent_long_ago(self)) {
        /* Another process may still be sending it, and nothing is gained by giving it up. */
        batch_move_to(self, BATCH_SEARCHING, INFINITY);
    } else {
        submit_anew(core, self);
    }
    return true;
}

const batch_step searching_step = {.plan = plan_searching, .succeed = search};
