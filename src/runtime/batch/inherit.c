/* The batches that earlier runtimes have left in the journal. */
#include "journal/batches.h"
#include "provider/http_status.h"
#include "provider/response.h"
#include "runtime/batch/batch.h"
#include "runtime/batch/batches.h"
#include <string.h>

/* ---- For a run that sends ---- */

/* Sets `*copy` to a text, unless `text` is empty. It returns false when memory runs out. */
static bool copy_text(sn_value **copy, const char *text) {
    if (*text == '\0')
        return true;
    *copy = sn_string(text);
    return !failed(*copy);
}

static bool inherit_batch(void *data, const stored_batch *stored) {
    runtime_core *core = data;
    core->batches.has_inherited = true;
    batch *self = batch_new(core, stored->request_count);
    if (self == NULL)
        return false;

    self->number = stored->number;
    self->is_inherited = true;
    self->submitted_at = stored->time;
    self->byte_count = stored->byte_count;
    self->stage = *stored->id == '\0' ? BATCH_SEARCHING : BATCH_POLLING;
    if (stored->has_ended)
        self->stage = BATCH_ENDED;
    return copy_text(&self->tag, stored->tag) && copy_text(&self->id, stored->id) &&
           copy_text(&self->previous_id, stored->previous_id) &&
           copy_text(&self->model, stored->model) && copy_text(&self->url, stored->url);
}

static bool inherit_request(void *data, const stored_request *stored) {
    runtime_core *core = data;
    batch *self = core->batches.first;
    bool can_be_answered = stored->has_response || self->stage != BATCH_ENDED;
    if (stored->line >= self->line_count || !can_be_answered)
        return true;

    batch_line *line = &self->lines[stored->line];
    line->state = stored->has_response ? LINE_COLLECTED : LINE_OPEN;
    line->key = stored->key;
    line->quirks = stored->quirks;
    return copy_text(&line->correction, stored->correction) && line_set_free(core, line);
}

/* Returns the route by which the present settings reach a batch's server, or NULL. The URL in the
 * journal is only compared, so a journal cannot send a key anywhere. */
static model_route *find_route(runtime_core *core, const batch *self) {
    if (self->model == NULL || self->url == NULL)
        return NULL;
    model_route *route;
    release(route_find(core, self->model, &route));
    if (route == NULL || route->target.missing_key != NULL ||
        batch_protocol_of(&route->target) == NULL)
        return NULL;

    size_t url_size = (size_t)target_shown_url_size(&route->target);
    if (url_size != self->url->length ||
        memcmp(route->target.url->bytes, self->url->bytes, url_size) != 0)
        return NULL;
    return route;
}

sn_value *batches_inherit(runtime_core *core) {
    if (core->journal == NULL)
        return NULL;
    batch_visitor visitor = {.batch = inherit_batch, .request = inherit_request, .data = core};
    sn_value *failure = journal_visit_batches(core->journal, &visitor);
    if (failure != NULL || !core->batches.has_inherited)
        return failure;

    sn_value *read_only = journal_check_writable(core->journal);
    bool may_collect = read_only == NULL && !core->config->offline && !core->config->dry_run;
    release(read_only);
    for (batch *each = core->batches.first; each != NULL && may_collect; each = each->next) {
        if (each->stage == BATCH_ENDED)
            continue;
        model_route *route = find_route(core, each);
        if (route != NULL)
            batch_set_route(each, route);
        core->batches.is_busy = true;
    }
    return NULL;
}

/* ---- For a run that only reads ---- */

static sn_value *reply_in(const model_call *call, unsigned quirks, buffer *body) {
    http_response response = {.status = HTTP_OK, .body = body};
    response_outcome outcome = classify_response(&call->route->target, &call->request,
                                                 quirks_for_route(call->route, quirks), &response);
    sn_value *reply = NULL;
    if (outcome.kind == RESPONSE_ANSWERED)
        reply = retain(outcome.reply.record);
    response_outcome_free(&outcome);
    return reply;
}

sn_value *batches_peek(const runtime_parts *runtime, const model_call *call,
                       bool *is_in_open_batch) {
    runtime_core *core = runtime->core;
    if (core->journal == NULL || !(core->batches.has_inherited || core->config->uses_batches))
        return NULL;

    stored_request found = {.key = call->identity.key};
    buffer body = {0};
    bool is_found = journal_peek_request(core->journal, &runtime->view->replay, &found, &body);
    sn_value *reply = NULL;
    if (found.has_response && !body.exhausted)
        reply = reply_in(call, found.quirks, &body);
    buffer_free(&body);

    *is_in_open_batch = is_found && !found.has_response;
    if (*is_in_open_batch && !atomic_exchange(&core->batches.has_told_of_open_batch, true))
        core_add_notice(core, sn_string("some of these calls are in a batch that has not been "
                                        "collected, and will not be paid for again"));
    return reply;
}
