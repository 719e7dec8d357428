/* Looking for a batch whose submission may or may not have arrived.
 *
 * The search goes from the account's newest batch back to the one that was marked. A batch that is
 * listed with its tag is sure. One without a tag is a guess, which only its results can confirm. */
#include "os/clock.h"
#include "provider/http_status.h"
#include "runtime/batch/steps.h"
#include <math.h>
#include <string.h>

enum { BATCHES_PER_PAGE = 100 };

/* A provider is given this many seconds to list a batch that it was sent, and more for its size.
 * One that was sent long ago is listed by now or never. */
static const double listing_seconds = 10;
static const double listing_seconds_per_byte = 1e-6;
static const double long_ago = 3600;
static const double seconds_between_searches = 1;

/* ---- Reading the list ---- */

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

bool may_have_size_of(const remote_batch *remote, const batch *self) {
    return remote->request_count == 0 || (size_t)remote->request_count == self->line_count;
}

static bool could_be(const batch *self, const remote_batch *listed) {
    return listed->tag == NULL && may_have_size_of(listed, self) &&
           table_get(&self->search.strangers, listed->id) == NULL;
}

/* Whether one time is known to be before another. Either may be NULL. */
static bool is_before(const sn_value *first, const sn_value *second) {
    if (is_text(first) && is_text(second))
        return strcmp(first->bytes, second->bytes) < 0;
    return first != NULL && sn_as_float(first) < sn_as_float(second);
}

/* Looks through a page, and returns whether the search must go on to the next. A gateway may list
 * the oldest batch first, so those beyond the marked one are passed over only by their times. */
static bool read_page(batch *self, const sn_value *page) {
    const sn_value *batches = sn_field(page, "data");
    batch_search *state = &self->search;
    remote_batch marked = {0};
    sn_value *last_id = NULL;
    for (size_t i = 0; i < batches->length; i++) {
        remote_batch listed = self->protocol->read_batch(batches->items[i]);
        if (listed.id == NULL)
            continue;
        last_id = listed.id;
        if (are_equal(listed.tag, self->tag)) {
            replace_value(&state->candidate, retain(listed.id));
            self->is_guessed = false;
            return false;
        }
        if (are_equal(listed.id, self->previous_id)) {
            if (state->candidate != NULL)
                return false;
            marked = listed;
        } else if (could_be(self, &listed) && !is_before(listed.created_at, marked.created_at)) {
            replace_value(&state->candidate, retain(listed.id));
            self->is_guessed = true;
        }
    }
    if (marked.id != NULL || last_id == NULL || are_equal(last_id, state->cursor))
        return false;
    replace_value(&state->cursor, retain(last_id));
    return sn_as_int(sn_field(page, "has_more")) != 0;
}

/* ---- What follows ---- */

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
    const sn_value *batches = sn_field(json, "data");
    if (batches == NULL || batches->kind != SN_LIST)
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
        batch_start_polling(core, self, state->candidate, now);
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

/* ---- A server that does not list its batches ---- */

bool refuses_to_list(long status) {
    return status == HTTP_BAD_REQUEST || status == HTTP_FORBIDDEN || status == HTTP_NOT_FOUND ||
           status == HTTP_METHOD_NOT_ALLOWED || status == HTTP_NOT_IMPLEMENTED;
}

/* Only the user can then choose to risk a second payment. */
static bool deal_with_missing_list(runtime_core *core, batch *self, double now) {
    (void)now;
    if (!refuses_to_list(self->exchange.status) || self->wanted_count == 0)
        return false;
    if (batch_is_given_up(core, self)) {
        batch_end(core, self);
        return true;
    }
    sn_value *failure = failure_prefixed(
        exchange_failure(&self->exchange, self->route),
        "a batch for %s may have been submitted, and the server does not list its batches; set "
        "fresh to submit it again: ",
        self->route->target.name->bytes);
    batch_fail(core, self, failure);
    return true;
}

const batch_step searching_step = {
    .plan = plan_searching, .succeed = search, .recover = deal_with_missing_list};
