/* Making and closing a core, and what other threads ask of its loop. */
#include "runtime/runtime_core.h"
#include "os/clock.h"
#include "runtime/batch/batches.h"
#include "runtime/multiplex.h"
#include "runtime/transport.h"
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each connection takes a descriptor, and a name look-up a few more for a moment. So
 * connections get only this share of the descriptors, after some are set aside for other uses. */
static const double descriptor_share = 0.75;
enum { DESCRIPTORS_SET_ASIDE = 24 };

/* As many calls may linger as may be in flight, but never fewer than this. */
enum { MIN_LINGERING_CALLS = 64 };

static double descriptors_for_connections(void) {
    struct rlimit open_files;
    if (getrlimit(RLIMIT_NOFILE, &open_files) != 0)
        return INFINITY;
    return fmax(1, ((double)open_files.rlim_cur - DESCRIPTORS_SET_ASIDE) * descriptor_share);
}

static void set_request_limits(runtime_core *core) {
    core->max_connections = floor(descriptors_for_connections());
    double most_requests = core->max_connections * REQUESTS_PER_CONNECTION;
    core->concurrency = fmin(floor(core->config->concurrency), most_requests);
    double lingering = fmax(core->concurrency, MIN_LINGERING_CALLS);
    core->max_open_requests = core->concurrency + lingering;
}

/* Opens the journal that the settings name, if any. Returns NULL or a failure. */
static sn_value *open_journal(runtime_core *core) {
    const runtime_config *config = core->config;
    if (config->journal_path == NULL)
        return NULL;

    bool read_only = config->offline || config->dry_run;
    sn_value *failure = journal_open(&core->journal, config->journal_path, read_only);
    if (failure != NULL)
        return failure;
    if (config->offline && access(config->journal_path, F_OK) != 0)
        return sn_fail(SN_FAULT_CONFIG, "there is no journal %s to replay", config->journal_path);
    return NULL;
}

sn_value *core_new(const runtime_config *config, runtime_core **made) {
    runtime_core *core = mem_zeroed(1, sizeof *core);
    if (core == NULL)
        return out_of_memory();

    core->pid = getpid();
    core->config = config;
    set_request_limits(core);
    core->stats.notices = empty_list();
    core->loop.rates = rate_limits_of(config->requests_per_minute, config->tokens_per_minute);
    core->loop.random_state = ((uint64_t)unix_seconds() * (uint64_t)core->pid) | 1;
    pthread_mutex_init(&core->lock, NULL);
    pthread_mutex_init(&core->close_lock, NULL);
    pthread_cond_init(&core->drained, NULL);

    sn_value *failure = open_journal(core);
    if (failure == NULL)
        failure = batches_inherit(core);
    if (failure != NULL) {
        core_free(core);
        return failure;
    }
    *made = core;
    return NULL;
}

void core_close(runtime_core *core) {
    /* A second caller waits here, so that it too returns only when the thread has ended. */
    pthread_mutex_lock(&core->close_lock);

    pthread_mutex_lock(&core->lock);
    bool is_running = core->transport != NULL && !core->is_closed;
    core->is_closed = true;
    pthread_mutex_unlock(&core->lock);

    if (is_running)
        transport_stop(core->transport);
    pthread_mutex_unlock(&core->close_lock);
}

void core_free(runtime_core *core) {
    core_close(core);
    batches_free(core);
    routes_free(core->routes);
    journal_close(core->journal);
    delivery_state_free(&core->loop.delivery);
    release(core->stats.first_request);
    release(core->stats.notices);
    pthread_cond_destroy(&core->drained);
    pthread_mutex_destroy(&core->lock);
    pthread_mutex_destroy(&core->close_lock);
    mem_free(core);
}

sn_value *runtime_is_closed(void) { return sn_fail(SN_FAULT_STOPPED, "the runtime is closed"); }

sn_value *core_submit(runtime_core *core, call_queue *calls, size_t count) {
    pthread_mutex_lock(&core->lock);
    sn_value *failure = NULL;
    if (core->is_closed)
        failure = runtime_is_closed();
    else if (core->transport == NULL)
        failure = transport_start(core);

    if (failure == NULL) {
        core->pending_count += count;
        queue_move_all(&core->inbox, calls);
        transport_wake(core->transport);
    }
    pthread_mutex_unlock(&core->lock);
    return failure;
}

void core_note_abandoned_calls(runtime_core *core) {
    core->has_abandoned_calls = true;
    if (core->transport != NULL && !core->is_closed)
        transport_wake(core->transport);
}

static bool is_drained(const runtime_core *core) {
    return core->pending_count == core->batches.parked_count && !core->batches.is_busy;
}

/* A run that has sent nothing has no thread yet, but its journal may have batches to collect. */
static void start_collecting(runtime_core *core) {
    if (!core->batches.is_busy || core->transport != NULL)
        return;
    sn_value *failure = core->is_closed ? runtime_is_closed() : transport_start(core);
    if (failure == NULL)
        transport_wake(core->transport);
    else
        core->batches.is_busy = false;
    release(failure);
}

bool core_drain(runtime_core *core, int milliseconds) {
    struct timespec deadline = deadline_after(milliseconds);
    pthread_mutex_lock(&core->lock);
    start_collecting(core);
    int error = 0;
    while (!is_drained(core) && error == 0)
        error = pthread_cond_timedwait(&core->drained, &core->lock, &deadline);
    bool is_done = is_drained(core);
    pthread_mutex_unlock(&core->lock);
    return is_done;
}

void core_count(runtime_core *core, int64_t *counter) {
    pthread_mutex_lock(&core->lock);
    *counter += 1;
    pthread_mutex_unlock(&core->lock);
}

void core_add_notice(runtime_core *core, sn_value *notice) {
    pthread_mutex_lock(&core->lock);
    sn_value *notices = list_append(retain(core->stats.notices), notice);
    if (failed(notices))
        release(notices);
    else
        replace_value(&core->stats.notices, notices);
    pthread_mutex_unlock(&core->lock);
}
