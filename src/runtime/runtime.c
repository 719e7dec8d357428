/* What a caller may ask of a runtime that exists. view.c makes one. */
#include "runtime/runtime.h"
#include "journal/results.h"
#include "runtime/batch/batches.h"
#include "runtime/forecast.h"
#include "runtime/view.h"
#include <math.h>

/* With twice as many rows as requests, a call is ready whenever a request ends. */
enum { ROWS_PER_REQUEST_IN_FLIGHT = 2, MAX_CONCURRENCY_FOR_WINDOW = 1000000 };

/* Returns a runtime's core, or NULL, for a caller that has no way to give a failure. */
static runtime_core *core_or_null(sn_runtime *runtime) {
    runtime_parts parts;
    sn_value *failure = runtime_open(runtime, &parts);
    if (failure != NULL) {
        release(failure);
        return NULL;
    }
    return parts.core;
}

/* Returns NULL if calls to this model can be served, or else the failure that they would have. */
static sn_value *check_model(const runtime_parts *parts, sn_value *model) {
    model_route *route;
    sn_value *failure = route_find(parts->core, model, &route);
    if (failure == NULL)
        failure = batches_check_route(route);
    if (failure != NULL || parts->view->offline)
        return failure;
    return target_check_key(&route->target);
}

sn_value *sn_runtime_check(sn_runtime *runtime, sn_value *models) {
    if (failed(models))
        return retain(models);
    runtime_parts parts;
    sn_value *failure = runtime_open(runtime, &parts);
    for (size_t i = 0; i < item_count(models) && failure == NULL; i++)
        failure = check_model(&parts, models->items[i]);
    if (failure != NULL)
        return failure;
    return sn_none();
}

size_t sn_runtime_window(sn_runtime *runtime) {
    const runtime_core *core = core_or_null(runtime);
    if (core == NULL)
        return 1;
    size_t concurrency = (size_t)fmin(core->concurrency, MAX_CONCURRENCY_FOR_WINDOW);
    return ROWS_PER_REQUEST_IN_FLIGHT * concurrency;
}

static sn_value *stats_record(const runtime_core *core) {
    const runtime_stats *stats = &core->stats;
    sn_value *batches = core->batches.summary;
    if (batches == NULL)
        batches = empty_list();
    // clang-format off
    return sn_build("{s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:f, s:i, s:v, s:v, s:i, s:o,"
                    " s:f, s:v}",
                    "calls", stats->calls,
                    "answered", stats->answered,
                    "replayed", stats->replayed,
                    "failed", stats->failed,
                    "retries", stats->retries,
                    "throttled", stats->throttled,
                    "input_tokens", stats->input_tokens,
                    "output_tokens", stats->output_tokens,
                    "cost", stats->cost,
                    "withheld", stats->withheld,
                    "first_request", stats->first_request,
                    "notices", stats->notices,
                    "unpriced", stats->unpriced,
                    "withheld_cost", forecast_record(&stats->withheld_cost),
                    "saved", stats->saved,
                    "batches", batches);
    // clang-format on
}

sn_value *sn_runtime_stats(sn_runtime *runtime) {
    runtime_parts parts;
    sn_value *failure = runtime_open(runtime, &parts);
    if (failure != NULL)
        return failure;

    pthread_mutex_lock(&parts.core->lock);
    sn_value *record = stats_record(parts.core);
    pthread_mutex_unlock(&parts.core->lock);
    return record;
}

double runtime_allowance(sn_runtime *runtime) {
    runtime_core *core = core_or_null(runtime);
    if (core == NULL)
        return 0;

    pthread_mutex_lock(&core->lock);
    bool hit_cap = core->hit_cap;
    int64_t used = core->stats.calls + core->stats.replayed;
    pthread_mutex_unlock(&core->lock);

    if (hit_cap)
        return 0;
    return fmax(0, core->config->max_calls - (double)used);
}

size_t runtime_allowed_calls(sn_runtime *runtime, size_t wanted) {
    double allowance = runtime_allowance(runtime);
    if (allowance < (double)wanted)
        return (size_t)allowance;
    return wanted;
}

const char *runtime_journal_path(sn_runtime *runtime) {
    const runtime_core *core = core_or_null(runtime);
    if (core == NULL)
        return NULL;
    return core->config->journal_path;
}

sn_value *runtime_keep_result(sn_runtime *runtime, const char *kind, digest key, sn_value *record) {
    runtime_parts parts;
    sn_value *failure = runtime_open(runtime, &parts);
    if (failure != NULL)
        return failure;
    if (parts.core->journal == NULL || parts.view->offline)
        return NULL;
    return journal_keep_result(parts.core->journal, kind, key, record);
}

bool sn_runtime_drain(sn_runtime *runtime, int milliseconds) {
    runtime_core *core = core_or_null(runtime);
    if (core == NULL)
        return true;
    return core_drain(core, milliseconds);
}

sn_value *sn_runtime_close(sn_runtime *runtime) {
    if (runtime == NULL)
        return sn_fail(SN_FAULT_CONFIG, "the process's own runtime stays open");
    runtime_parts parts;
    sn_value *failure = runtime_open(runtime, &parts);
    if (failure != NULL)
        return failure;

    core_close(parts.core);
    if (parts.core->journal != NULL)
        journal_shut(parts.core->journal);

    /* The loop's thread has ended, so its state may be read. */
    failure = parts.core->loop.delivery.journal_failure;
    if (failure != NULL)
        return retain(failure);
    return sn_none();
}
