/* Makes runtimes, and finds the core of one in this process. */
#include "runtime/view.h"
#include "runtime/runtime.h"
#include "value/repr.h"
#include <unistd.h>

/* ---- What the views of one runtime share ---- */

typedef struct {
    runtime_config config;
    call_hook hook;
    _Atomic(runtime_core *) core; /* NULL at first. After a fork it is the parent's for a while. */
} shared_state;

/* A forked child leaves its parent's core alone, and never frees it: the connections are still the
 * parent's, and the thread is not there. */
static bool belongs_to_this_process(const runtime_core *core) {
    return core != NULL && core->pid == getpid();
}

static void free_shared_state(void *object) {
    shared_state *shared = object;
    runtime_core *core = shared->core;
    if (belongs_to_this_process(core))
        core_free(core);
    config_free(&shared->config);
    mem_free(shared);
}

static const sn_host_class shared_state_class = {.name = "runtime core",
                                                 .release = free_shared_state};

/* Returns a host value with the checked settings and no core yet, or a failure. */
NEVER_NULL static sn_value *shared_state_new(sn_value *settings) {
    runtime_config config;
    sn_value *failure = config_read(&config, settings);
    if (failure != NULL)
        return failure;

    shared_state *shared = mem_zeroed(1, sizeof *shared);
    if (shared == NULL) {
        config_free(&config);
        return out_of_memory();
    }
    shared->config = config;
    return sn_host(&shared_state_class, shared);
}

/* Sets `*found` to this process's core, which it makes if need be. Returns NULL or a failure. */
static sn_value *find_core(shared_state *shared, runtime_core **found) {
    runtime_core *known = shared->core;
    if (belongs_to_this_process(known)) {
        *found = known;
        return NULL;
    }

    sn_value *failure = core_new(&shared->config, found);
    if (failure != NULL)
        return failure;
    if (!atomic_compare_exchange_strong(&shared->core, &known, *found)) {
        core_free(*found); /* Another thread was first. */
        *found = known;
    }
    return NULL;
}

/* ---- Views ---- */

static void free_view(void *object) {
    runtime_view *view = object;
    replay_state_free(&view->replay);
    release(view->shared);
    mem_free(view);
}

static const sn_host_class view_class = {.name = "runtime", .release = free_view};

/* Returns a runtime with a share in `shared`, which may be served the replies stored so far, or a
 * failure. The caller sets the rest of its view. */
NEVER_NULL static sn_runtime *view_new(sn_value *shared) {
    runtime_core *core;
    sn_value *failure = find_core(shared->object, &core);
    if (failure != NULL)
        return failure;

    runtime_view *view = mem_zeroed(1, sizeof *view);
    if (view == NULL)
        return out_of_memory();
    view->shared = retain(shared);
    if (core->journal != NULL) {
        view->replay.horizon = journal_horizon(core->journal);
        roster_share_with_forks(&view->replay.roster);
    }
    return sn_host(&view_class, view);
}

/* Keeps the stored replies up to number `last` from serving, and has new replies replace them. */
static void replace_replies_up_to(runtime_view *view, int64_t last) {
    view->replay.floor = last;
    view->replaces = last;
}

static void set_offline(runtime_view *view, bool offline) {
    view->offline = offline;
    view->replay.only_reads = offline;
}

sn_runtime *sn_runtime_new(sn_value *settings) {
    sn_value *shared = shared_state_new(settings);
    if (failed(shared))
        return shared;

    sn_runtime *runtime = view_new(shared);
    if (!failed(runtime)) {
        const runtime_config *config = &((shared_state *)shared->object)->config;
        runtime_view *view = runtime->object;
        set_offline(view, config->offline || config->dry_run);
        if (config->fresh)
            replace_replies_up_to(view, view->replay.horizon);
    }
    release(shared);
    return runtime;
}

sn_runtime *sn_runtime_afresh(sn_runtime *runtime, sn_value *settings) {
    runtime_parts original;
    sn_value *failure = runtime_open(runtime, &original);
    if (failure != NULL)
        return failure;
    sn_runtime *result = view_new(original.view->shared);
    if (failed(result))
        return result;

    runtime_view *view = result->object;
    set_offline(view, original.view->offline || sn_as_int(sn_field(settings, "offline")) != 0);
    view->replay_failures = sn_as_int(sn_field(settings, "replay_failures")) != 0;
    replace_replies_up_to(view, original.view->replaces);
    return result;
}

sn_runtime *runtime_for_job(sn_runtime *runtime, const sn_job_options *options) {
    runtime_parts original;
    sn_value *failure = runtime_open(runtime, &original);
    if (failure != NULL)
        return failure;
    if (!sn_runtime_has_journal(runtime) && !options->dry_run)
        return retain(runtime);
    sn_runtime *result = view_new(original.view->shared);
    if (failed(result))
        return result;

    runtime_view *view = result->object;
    set_offline(view, original.view->offline || options->dry_run);
    view->replay_failures = original.view->replay_failures;
    const shared_state *shared = view->shared->object;
    if (shared->config.fresh)
        replace_replies_up_to(view, view->replay.horizon);

    view->replay.roster.facts.may_spill = true;
    /* Feedback may be on a few of the rows, whose names are to stay as their own job left them. */
    view->replay.roster.is_unsaved = options->feedback != NULL;
    return result;
}

bool sn_runtime_has_journal(sn_runtime *runtime) {
    const runtime_view *view = sn_as_host(runtime, &view_class);
    if (view == NULL)
        return false;
    const shared_state *shared = view->shared->object;
    return shared->config.journal_path != NULL;
}

bool sn_runtime_is_offline(sn_runtime *runtime) {
    const runtime_view *view = sn_as_host(runtime, &view_class);
    return view != NULL && view->offline;
}

bool runtime_has_earlier_replies(sn_runtime *runtime) {
    const runtime_view *view = sn_as_host(runtime, &view_class);
    return view != NULL && view->replay.horizon > view->replay.floor;
}

bool runtime_replay_failures(sn_runtime *runtime, bool replays) {
    if (!sn_runtime_has_journal(runtime))
        return false;
    runtime_view *view = runtime->object;
    bool before = view->replay_failures;
    view->replay_failures = replays;
    return before;
}

sn_value *sn_runtime_on_call(sn_runtime *runtime, sn_call_handler *handler, void *data) {
    if (runtime == NULL)
        return sn_fail(SN_FAULT_CONFIG, "the process's own runtime takes no hook");
    runtime_parts parts;
    sn_value *failure = runtime_open(runtime, &parts);
    if (failure != NULL)
        return failure;
    shared_state *shared = parts.view->shared->object;
    shared->hook = (call_hook){.handler = handler, .data = data};
    return sn_none();
}

call_hook runtime_call_hook(sn_runtime *runtime) {
    const runtime_view *view = sn_as_host(runtime, &view_class);
    if (view == NULL)
        return (call_hook){0};
    const shared_state *shared = view->shared->object;
    return shared->hook;
}

/* Returns the process's own runtime, which is never freed, or a failure that the caller owns. */
static sn_runtime *default_runtime(void) {
    static _Atomic(sn_runtime *) the_default;
    sn_runtime *known = the_default;
    if (known != NULL)
        return known;

    sn_runtime *made = sn_runtime_new(NULL);
    if (failed(made) || atomic_compare_exchange_strong(&the_default, &known, made))
        return made;
    release(made); /* Another thread was first. */
    return known;
}

sn_value *runtime_open(sn_runtime *runtime, runtime_parts *parts) {
    if (failed(runtime))
        return retain(runtime);
    if (runtime == NULL) {
        runtime = default_runtime();
        if (failed(runtime))
            return runtime;
    }

    parts->view = sn_as_host(runtime, &view_class);
    if (parts->view == NULL)
        return sn_fail(SN_FAULT_CONFIG, "%s is not a runtime", SHOW(runtime));
    return find_core(parts->view->shared->object, &parts->core);
}
