/* Waiting for a batch to end, and downloading its results. */
#include "journal/batches.h"
#include "os/clock.h"
#include "provider/http_status.h"
#include "runtime/batch/steps.h"
#include <math.h>

enum { MAX_REPEATED_DOWNLOADS = 2 };

static const double size_growth = 1.25;
static const double poll_interval_growth = 1.5;

/* Times, in seconds. */
static const double first_poll_interval = 0.05;
static const double longest_poll_interval = 60;
static const double results_are_kept_for = 29 * 24 * 3600;

static void search_again(runtime_core *core, batch *self, double now) {
    void **stranger = table_slot(&self->search.strangers, self->id);
    if (stranger == NULL) {
        batch_fail(core, self, out_of_memory());
        return;
    }
    *stranger = self; /* Any pointer but NULL will do. */
    replace_value(&self->id, NULL);
    replace_value(&self->status, NULL);
    self->is_guessed = false;
    self->download_count = 0;
    batch_move_to(self, BATCH_SEARCHING, now);
}

/* ---- The end ---- */

static void deal_with_full_queue(runtime_core *core, batch *self, const sn_value *error) {
    if (batch_split(core, self))
        return;
    sn_value *failure =
        sn_fail(SN_FAULT_STOPPED, "the provider of %s has no room for even one request: %s",
                self->route->target.name->bytes, sn_as_text(sn_field(error, "message")));
    batch_fail(core, self, failure);
    batch_end(core, self);
}

/* It may have been other batches of the account that left so little room. */
static void allow_larger_batches(const batch *self) {
    route_batches *batches = &self->route->batches;
    if (self->line_count == batches->reduced_size)
        batches->reduced_size = (size_t)ceil((double)self->line_count * size_growth);
}

static void use_results(runtime_core *core, batch *self, double now) {
    remote_batch remote = self->protocol->read_batch(self->status);
    size_t own_count = 0;
    sn_value *failure = read_results(core, self, now, &own_count);
    spool_clear(&self->document);
    if (failure != NULL) {
        batch_fail(core, self, failure);
        return;
    }

    /* A download may be cut short unseen, and what is missing has been paid for. */
    if (own_count < (size_t)remote.finished_count &&
        self->download_count < MAX_REPEATED_DOWNLOADS) {
        self->download_count++;
        self->file_index = 0;
        batch_move_to(self, BATCH_POLLING, now);
        return;
    }

    if (self->is_guessed && own_count == 0) {
        search_again(core, self, now);
        return;
    }
    if (self->is_guessed)
        note_journal_failure(core,
                             journal_name_batch(core->journal, self->number, self->id->bytes));
    if (remote.is_over_quota) {
        deal_with_full_queue(core, self, sn_item(remote.errors, 0));
        return;
    }
    allow_larger_batches(self);
    fail_missing_results(core, self, remote.errors, now);
    batch_end(core, self);
}

/* Moves on to the first of the files from `file_index` that the batch has, if there is one. */
static void fetch_next_file(runtime_core *core, batch *self, double now) {
    remote_batch remote = self->protocol->read_batch(self->status);
    while (self->file_index < MAX_RESULT_FILES && remote.files[self->file_index] == NULL)
        self->file_index++;
    self->fetched_size = self->document.size;
    if (self->file_index < MAX_RESULT_FILES)
        batch_move_to(self, BATCH_DOWNLOADING, now);
    else
        use_results(core, self, now);
}

/* A 404 may only mean that the key is another account's, so a batch is not given up lightly. */
static bool deal_with_missing_batch(runtime_core *core, batch *self, double now) {
    if (self->exchange.status != HTTP_NOT_FOUND)
        return false;
    if (self->is_guessed) {
        search_again(core, self, now);
        return true;
    }

    bool is_too_old = unix_seconds() - self->submitted_at > results_are_kept_for;
    buffer message = {0};
    buffer_printf(&message, "the provider of %s does not have the batch %s or its results; ",
                  self->route->target.name->bytes, self->id->bytes);
    if (is_too_old || batch_is_given_up(core, self)) {
        buffer_string(&message, "its requests will be asked again");
        core_add_notice(core, buffer_finish(&message));
        batch_end(core, self);
        return true;
    }

    buffer_string(&message, "use the key that submitted it, or set fresh to ask again");
    sn_value *text = buffer_finish(&message);
    if (self->wanted_count == 0)
        core_add_notice(core, retain(text));
    batch_fail(core, self, sn_fail(SN_FAULT_STOPPED, "%s", sn_as_text(text)));
    release(text);
    return true;
}

/* ---- Polling ---- */

void batch_start_polling(runtime_core *core, batch *self, sn_value *id, double now) {
    replace_value(&self->id, retain(id));
    spool_clear(&self->document);
    batch_move_to(self, BATCH_POLLING, now);
    if (!self->is_guessed)
        note_journal_failure(core, journal_name_batch(core->journal, self->number, id->bytes));
}

static exchange_plan plan_polling(runtime_core *core, batch *self) {
    (void)core;
    const char *path = self->protocol->batches_path;
    return (exchange_plan){.url = batch_url(&self->route->target, "%s/%s", path, self->id->bytes)};
}

static bool note_status(runtime_core *core, batch *self, sn_value *json, double now) {
    remote_batch remote = self->protocol->read_batch(json);
    if (remote.id == NULL)
        return false;
    if (self->is_guessed && !may_have_size_of(&remote, self)) {
        search_again(core, self, now);
        return true;
    }
    replace_value(&self->status, retain(json));
    if (remote.has_ended) {
        self->file_index = 0;
        fetch_next_file(core, self, now);
        return true;
    }

    self->has_been_seen = true;
    double longer = fmax(first_poll_interval, self->poll_interval * poll_interval_growth);
    self->poll_interval = fmin(longer, longest_poll_interval);
    batch_move_to(self, BATCH_POLLING, now + self->poll_interval);

    /* Whoever has not asked for batches does not expect to wait for hours. */
    if (self->wanted_count > 0 && !self->route->config.batch_api)
        batch_fail(core, self,
                   sn_fail(SN_FAULT_STOPPED,
                           "calls of this run are in the batch %s, which has not ended; set "
                           "batch_api (--batch-api) to wait for it, or fresh to pay for them again",
                           self->id->bytes));
    return true;
}

const batch_step polling_step = {
    .plan = plan_polling, .succeed = note_status, .recover = deal_with_missing_batch};

/* ---- Downloading ---- */

static exchange_plan plan_downloading(runtime_core *core, batch *self) {
    (void)core;
    self->document.size = self->fetched_size; /* An attempt that failed may have left a part. */
    remote_batch remote = self->protocol->read_batch(self->status);
    const sn_value *file = remote.files[self->file_index];
    return (exchange_plan){.url = self->protocol->results_url(&self->route->target, self->id, file),
                           .download = &self->document};
}

static bool note_download(runtime_core *core, batch *self, sn_value *json, double now) {
    (void)json;
    spool_add(&self->document, "\n", 1);
    self->file_index++;
    fetch_next_file(core, self, now);
    return true;
}

const batch_step downloading_step = {
    .plan = plan_downloading, .succeed = note_download, .recover = deal_with_missing_batch};
