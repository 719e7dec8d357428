/* From a batch's results to the responses of calls. */
#include "journal/batches.h"
#include "provider/body.h"
#include "provider/http_status.h"
#include "provider/secrets.h"
#include "runtime/batch/batch.h"
#include "runtime/dispatch.h"
#include "value/json.h"
#include <stdlib.h>
#include <string.h>

enum { REPLIES_PER_COMMIT = 1000 };

/* ---- One call ---- */

void adopt_request(model_call *call, const batch_line *line) {
    unsigned quirks = quirks_for_route(call->route, line->quirks);
    if (line->correction != NULL)
        replace_value(&call->body, retain(line->correction));
    else if (call->body == NULL || call->quirks != quirks)
        replace_value(&call->body, request_body(&call->route->target, &call->request, quirks));
    call->quirks = quirks;
    call->is_batched = true;
}

/* Deals with the response to a line's request, for a call that is in no queue or line. */
static void give_response(runtime_core *core, batch_line *line, model_call *call,
                          const http_response *response, double now) {
    line->state = LINE_GONE;
    response_outcome outcome =
        classify_response(&call->route->target, &call->request, call->quirks, response);
    /* The next batch is hours after this one, so it is the attempts that need a bound. */
    if (outcome.kind == RESPONSE_THROTTLED)
        outcome.kind = RESPONSE_TRANSIENT;

    /* The rest of the batch counts as in flight, so that only its last call can start a probe. */
    size_t others = line->batch->call_count;
    call->route->in_flight_count += others;
    call->batch_number = line->batch->number;
    call->batch_line = (size_t)(line - line->batch->lines);
    dispatch_outcome(core, call, &outcome, 0, now);
    call->batch_number = 0;
    call->route->in_flight_count -= others;

    call->retry_at = now; /* Those that go again are to share a batch. */
    core->batches.has_dispatched = true;
    if (core->loop.delivery.staged_count >= REPLIES_PER_COMMIT)
        store_replies(core);
}

bool use_collected_line(runtime_core *core, batch_line *line, model_call *call, double now) {
    size_t index = (size_t)(line - line->batch->lines);
    buffer body = {0};
    sn_value *failure = journal_read_response(core->journal, line->batch->number, index, &body);
    if (failure == NULL && body.exhausted)
        failure = out_of_memory();

    bool is_taken = failure != NULL || body.size > 0;
    if (failure != NULL)
        finish_call(core, call, failure);
    else if (is_taken)
        give_response(core, line, call, &(http_response){.status = HTTP_OK, .body = &body}, now);
    buffer_free(&body);
    return is_taken;
}

/* ---- One result ---- */

/* Keeps the response for a line without a call, if it was paid for. Returns NULL or a failure. */
static sn_value *keep_response(runtime_core *core, batch_line *line,
                               const http_response *response) {
    if (!is_success_status(response->status)) {
        line->state = LINE_GONE;
        return NULL;
    }
    size_t index = (size_t)(line - line->batch->lines);
    sn_value *failure =
        journal_keep_response(core->journal, line->batch->number, index, response->body);
    if (failure == NULL)
        line->state = LINE_COLLECTED;
    return failure;
}

/* Deals with the result of an open line. Returns NULL or a failure. */
static sn_value *use_result(runtime_core *core, batch_line *line, const batch_result *result,
                            double now) {
    buffer text = {0};
    if (result->status != 0)
        buffer_exact_json(&text, result->body);
    else
        buffer_printf(&text, "the batch did not run this request: %s", result->reason);
    if (text.exhausted) {
        buffer_free(&text);
        return out_of_memory();
    }

    mask_secrets(&text, &line->batch->route->target, is_success_status(result->status));
    http_response response = {.status = result->status,
                              .body = &text,
                              .error_class = RESPONSE_TRANSIENT,
                              .error_message = text.bytes};
    sn_value *failure = NULL;
    if (line->call != NULL)
        give_response(core, line, line_detach(core, line), &response, now);
    else
        failure = keep_response(core, line, &response);
    buffer_free(&text);
    return failure;
}

/* Returns the line of a batch that has this custom id, or NULL. */
static batch_line *line_named(const batch *self, const char *custom_id) {
    enum { BASE = 10 };
    size_t tag_size = sn_length(self->tag);
    if (strncmp(custom_id, sn_as_text(self->tag), tag_size) != 0 || custom_id[tag_size] != '-')
        return NULL;
    char *end;
    unsigned long index = strtoul(custom_id + tag_size + 1, &end, BASE);
    if (*end != '\0' || index >= self->line_count)
        return NULL;
    return &self->lines[index];
}

/* ---- All of them ---- */

sn_value *read_results(runtime_core *core, batch *self, double now, size_t *own_count) {
    buffer text = {0};
    uint64_t offset = 0;
    sn_value *failure = NULL;
    while (failure == NULL && spool_read_line(&self->document, &offset, &text)) {
        replace_invalid_utf8(&text);
        sn_value *json = json_read_any_number(text.bytes, text.size);
        if (json == out_of_memory())
            failure = json;

        batch_result result = self->protocol->read_result(json);
        batch_line *line = line_named(self, result.custom_id);
        if (line != NULL)
            *own_count += 1;
        if (line != NULL && line->state == LINE_OPEN)
            failure = use_result(core, line, &result, now);
        release(json);
    }
    buffer_free(&text);
    if (failure != NULL)
        return failure;
    return spool_failure(&self->document);
}

static void fail_line(runtime_core *core, batch_line *line, const batch_result *result,
                      double now) {
    if (line->call == NULL)
        return;
    sn_value *failure = use_result(core, line, result, now);
    if (failure != NULL)
        finish_call(core, line_detach(core, line), failure);
}

void fail_missing_results(runtime_core *core, batch *self, const sn_value *errors, double now) {
    batch_result for_others = {.reason = "it has no result"};
    for (size_t i = 0; i < item_count(errors); i++) {
        sn_value *error = errors->items[i];
        size_t place = (size_t)count_field(error, "line");
        batch_result own = {.status = HTTP_BAD_REQUEST, .body = error};
        if (place > 0 && place <= self->line_count)
            fail_line(core, &self->lines[place - 1], &own, now);
        else
            for_others = (batch_result){.status = HTTP_SERVER_ERROR, .body = error};
    }
    for (size_t i = 0; i < self->line_count; i++)
        fail_line(core, &self->lines[i], &for_others, now);
}
