/* Submitting a batch exactly once.
 *
 * No provider takes a key that would make a second submission harmless. So a batch is in the
 * journal before it is submitted, and if the response is lost, search.c looks for it among the
 * account's batches. */
#include "journal/batches.h"
#include "os/clock.h"
#include "provider/http_status.h"
#include "runtime/batch/steps.h"
#include <stdio.h>

enum { MAX_CUSTOM_ID_SIZE = 64, SPOOLED_AT_ONCE = 1 << 16 };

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

/* Takes NULL or a failure. It moves the batch on to a stage, or else fails it. */
static void move_on_unless(runtime_core *core, batch *self, sn_value *failure, batch_stage stage) {
    if (failure == NULL)
        batch_move_to(self, stage, 0);
    else
        batch_fail(core, self, failure);
}

/* ---- Marking, which only makes a search shorter ---- */

static exchange_plan plan_marking(runtime_core *core, batch *self) {
    (void)core;
    const char *path = self->protocol->batches_path;
    return (exchange_plan){.url = batch_url(&self->route->target, "%s?limit=1", path)};
}

static bool mark(runtime_core *core, batch *self, sn_value *json, double now) {
    (void)now;
    self->previous_id = retain(id_field(sn_item(sn_field(json, "data"), 0), "id"));
    batch_stage next = self->protocol->files_path != NULL ? BATCH_UPLOADING : BATCH_SUBMITTING;
    move_on_unless(core, self, write_requests(self), next);
    return true;
}

static bool go_on_without_mark(runtime_core *core, batch *self, double now) {
    return refuses_to_list(self->exchange.status) && mark(core, self, NULL, now);
}

const batch_step marking_step = {
    .plan = plan_marking, .succeed = mark, .recover = go_on_without_mark};

/* ---- Refusals of an upload or a submission ---- */

static bool lacks_endpoint(long status) {
    return status == HTTP_NOT_FOUND || status == HTTP_METHOD_NOT_ALLOWED ||
           status == HTTP_NOT_IMPLEMENTED;
}

static bool deal_with_refusal(runtime_core *core, batch *self, double now) {
    (void)now;
    if (self->exchange.status == HTTP_CONTENT_TOO_LARGE)
        return batch_split(core, self);
    if (!lacks_endpoint(self->exchange.status))
        return false;
    sn_value *failure = failure_prefixed(
        exchange_failure(&self->exchange, self->route),
        "the server of %s has no batch endpoint, so run without batch_api: ", self->model->bytes);
    batch_fail(core, self, failure);
    return true;
}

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

const batch_step uploading_step = {
    .plan = plan_uploading, .succeed = note_file, .recover = deal_with_refusal};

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
    batch_start_polling(core, self, id, now);
    return true;
}

/* Only a refusal shows that no batch was made. A gateway may answer 502 for one that was. */
static bool search_if_in_doubt(runtime_core *core, batch *self, double now) {
    long status = self->exchange.status;
    bool is_unclear = status == 0 || is_success_status(status) || status == HTTP_REQUEST_TIMEOUT ||
                      status >= HTTP_SERVER_ERROR;
    if (!is_unclear || lacks_endpoint(status) || !exchange_has_posted(&self->exchange))
        return deal_with_refusal(core, self, now);
    replace_value(&self->search.cause, exchange_failure(&self->exchange, self->route));
    batch_move_to(self, BATCH_SEARCHING, now);
    return true;
}

const batch_step submitting_step = {
    .plan = plan_submitting, .succeed = note_id, .recover = search_if_in_doubt};
