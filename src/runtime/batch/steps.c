/* Running a batch's steps, and trying again those that fail. */
#include "runtime/batch/steps.h"
#include "provider/http_status.h"
#include <math.h>

enum { MAX_RETRIES_IF_NEVER_REACHED = 2, MAX_DOUBLINGS = 8 };

/* Times, in seconds. */
static const double first_backoff = 0.25;
static const double longest_backoff = 600;

static const batch_step *const steps[BATCH_ENDED] = {
    [BATCH_MARKING] = &marking_step,       [BATCH_UPLOADING] = &uploading_step,
    [BATCH_SUBMITTING] = &submitting_step, [BATCH_SEARCHING] = &searching_step,
    [BATCH_POLLING] = &polling_step,       [BATCH_DOWNLOADING] = &downloading_step};

void batch_move_to(batch *self, batch_stage stage, double due_at) {
    self->stage = stage;
    self->due_at = due_at;
    self->failure_count = 0;
}

bool batch_split(runtime_core *core, batch *self) {
    if (self->line_count == 1)
        return false;
    self->route->batches.reduced_size = self->line_count / 2;
    batch_end(core, self);
    return true;
}

bool batch_is_given_up(const runtime_core *core, const batch *self) {
    return core->config->fresh && self->is_inherited && self->wanted_count > 0;
}

/* ---- Failures ---- */

static bool may_pass(long status) {
    return status == 0 || is_success_status(status) || status == HTTP_REQUEST_TIMEOUT ||
           status == HTTP_TOO_MANY_REQUESTS || status >= HTTP_SERVER_ERROR;
}

static bool may_try_again(const batch *self) {
    double max_retries = self->route->config.retries;
    if (!self->route->endpoint->was_reached || self->wanted_count == 0)
        max_retries = fmin(max_retries, MAX_RETRIES_IF_NEVER_REACHED);
    return may_pass(self->exchange.status) && self->failure_count < max_retries;
}

static void give_up(runtime_core *core, batch *self) {
    sn_value *failure = exchange_failure(&self->exchange, self->route);
    const char *model = self->route->target.name->bytes;
    if (self->stage <= BATCH_SUBMITTING)
        failure = failure_prefixed(failure, "cannot submit a batch for %s: ", model);
    else
        failure = failure_prefixed(
            failure, "cannot collect a batch for %s, which stays in the journal: ", model);

    if (self->wanted_count == 0)
        core_add_notice(core, sn_string(sn_failure_message(failure)));
    batch_fail(core, self, failure);
}

static void deal_with_failure(runtime_core *core, batch *self, double now) {
    const batch_step *step = steps[self->stage];
    if (step->recover != NULL && step->recover(core, self, now))
        return;

    sn_value *failure = spool_failure(&self->document);
    if (failure != NULL) {
        batch_fail(core, self, failure);
    } else if (may_try_again(self)) {
        double backoff = ldexp(first_backoff, (int)min_size(self->failure_count, MAX_DOUBLINGS));
        /* A run that has waited for hours should outlast a short loss of its network. */
        backoff += self->poll_interval * self->failure_count;
        self->due_at = now + fmin(fmax(backoff, self->exchange.retry_after), longest_backoff);
        self->failure_count++;
    } else {
        give_up(core, self);
    }
}

/* ---- Steps ---- */

static void start_step(runtime_core *core, batch *self) {
    exchange_plan plan = steps[self->stage]->plan(core, self);
    sn_value *failure = exchange_start(&self->exchange, core->transport, self->route, plan);
    if (failure != NULL)
        batch_fail(core, self, failure);
}

static void finish_step(runtime_core *core, batch *self, double now) {
    if (self->exchange.status != 0)
        self->route->endpoint->was_reached = true;

    bool has_succeeded = false;
    if (is_success_status(self->exchange.status)) {
        sn_value *json = exchange_json(&self->exchange, self->route);
        has_succeeded = steps[self->stage]->succeed(core, self, json, now);
        release(json);
    }
    if (!has_succeeded)
        deal_with_failure(core, self, now);
    exchange_clear(&self->exchange, core->transport);
    core->batches.has_changed = true;
}

double batch_advance(runtime_core *core, batch *self, double now) {
    if (self->exchange.has_ended)
        finish_step(core, self, now);
    if (self->stage == BATCH_ENDED || self->exchange.handle != NULL)
        return INFINITY;
    if (now < self->due_at)
        return self->due_at - now;
    start_step(core, self);
    return INFINITY;
}
