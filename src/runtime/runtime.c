/* Runtimes. Each is a view of settings and a station, which sn_runtime_afresh shares. */
#include "runtime/core.h"
#include "value/json.h"
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    sn_value *settings;
    _Atomic(station *) station;
} shared;

static bool is_on(const sn_value *settings, const char *name) {
    return sn_as_int(sn_field(settings, name));
}

/* ---- Stations ---- */

static void station_close(station *s) {
    pthread_mutex_lock(&s->closer);
    pthread_mutex_lock(&s->lock);
    bool running = s->transport && !s->closed;
    s->closed = true;
    pthread_mutex_unlock(&s->lock);
    if (running)
        transport_stop(s);
    pthread_mutex_unlock(&s->closer);
}

static void station_free(station *s) {
    station_close(s);
    for (route *r = s->routes, *next; r; r = next) {
        next = r->next;
        target_free(&r->target);
        mem_free(r);
    }
    journal_close(s->journal);
    release(s->counts.first_request);
    release(s->counts.notices);
    release(s->broken);
    mem_free(s->unstored);
    pthread_cond_destroy(&s->quiet);
    pthread_mutex_destroy(&s->lock);
    pthread_mutex_destroy(&s->closer);
    mem_free(s);
}

/* Each request in flight takes a descriptor, and a name look-up a few more for a moment. */
static double descriptors_to_spare(void) {
    struct rlimit files;
    return getrlimit(RLIMIT_NOFILE, &files) ? INFINITY
                                            : fmax(1, ((double)files.rlim_cur - 24) * 0.75);
}

static sn_value *station_new(station **result, const sn_value *settings) {
    station *s = *result = mem_zeroed(1, sizeof *s);
    if (!s)
        return out_of_memory();
    const sn_value *calls = sn_field(settings, "max_calls"), *cost = sn_field(settings, "max_cost");
    *s = (station){getpid(),
                   settings,
                   .counts.notices = empty_list(),
                   .limits = limits_for(settings, NULL),
                   .max_calls = calls ? sn_as_float(calls) : INFINITY,
                   .max_cost = cost ? sn_as_float(cost) : INFINITY,
                   .held = empty_list(),
                   .random = (uint64_t)time(NULL) * (uint64_t)getpid() | 1};
    s->limits.concurrency = floor(fmin(s->limits.concurrency, descriptors_to_spare()));
    pthread_mutex_init(&s->lock, NULL);
    pthread_mutex_init(&s->closer, NULL);
    pthread_cond_init(&s->quiet, NULL);
    const sn_value *path = sn_field(settings, "journal");
    bool offline = is_on(settings, "offline");
    sn_value *outcome =
        path ? journal_open(&s->journal, path->bytes, offline || is_on(settings, "dry_run"))
             : sn_none();
    if (!failed(outcome) && offline && access(path->bytes, F_OK))
        outcome = sn_fail(SN_FAULT_CONFIG, "there is no journal %s to replay", path->bytes);
    if (failed(outcome))
        station_free(s);
    return outcome;
}

/* A forked child leaves its parent's station alone: its connections are still the parent's. */
sn_value *station_of(station **result, const view *v) {
    shared *common = v->shared->object;
    station *known = common->station;
    if (known && known->pid == getpid()) {
        *result = known;
        return sn_none();
    }
    sn_value *outcome = station_new(result, common->settings);
    if (!failed(outcome) && !atomic_compare_exchange_strong(&common->station, &known, *result)) {
        station_free(*result);
        *result = known;
    }
    return outcome;
}

sn_value *route_for(route **result, station *s, sn_value *model) {
    target t;
    sn_value *outcome = find_model(&t, model, setting_for(s->settings, model, "base_url"),
                                   setting_for(s->settings, model, "api_key"));
    if (!failed(outcome) && isfinite(s->max_cost) && !setting_for(s->settings, model, "price"))
        outcome = sn_fail(SN_FAULT_CONFIG, "max_cost needs a price for %s", model->bytes);
    pthread_mutex_lock(&s->lock);
    route *r = failed(outcome) ? NULL : s->routes, *endpoint = NULL;
    for (; r && !(sn_equal(r->target.url, t.url) && sn_equal(r->target.name, model) &&
                  sn_equal(r->target.headers, t.headers));
         r = r->next)
        endpoint = sn_equal(r->target.url, t.url) ? r->endpoint : endpoint;
    if (!r && !failed(outcome) && (r = mem_zeroed(1, sizeof *r))) {
        *r = (route){s->routes, t, limits_for(s->settings, model), endpoint ? endpoint : r,
                     .quirks = t.quirks};
        r->window = r->limits.concurrency = fmin(r->limits.concurrency, s->limits.concurrency);
        s->routes = r;
        t = (target){0};
    }
    pthread_mutex_unlock(&s->lock);
    target_free(&t);
    *result = r;
    return r || failed(outcome) ? outcome : out_of_memory();
}

/* ---- Views ---- */

static void release_shared(void *object) {
    shared *common = object;
    if (common->station && ((station *)common->station)->pid == getpid())
        station_free(common->station);
    release(common->settings);
    mem_free(common);
}

static void release_view(void *object) {
    view *v = object;
    replay_state_free(&v->ledger);
    release(v->shared);
    mem_free(v);
}

static const sn_host_class shared_class = {"station", release_shared},
                           view_class = {"runtime", release_view};

/* Takes `common`. */
static sn_runtime *view_new(sn_value *common, bool offline, bool replay_failures) {
    view *v = failed(common) ? NULL : mem_zeroed(1, sizeof *v);
    if (!v)
        return failed(common) ? common : releasing(common, out_of_memory());
    *v = (view){common, .offline = offline, .replay_failures = replay_failures};
    sn_value *runtime = sn_host(&view_class, v);
    station *s;
    sn_value *outcome = failed(runtime) ? retain(runtime) : station_of(&s, v);
    if (failed(outcome))
        return releasing(runtime, outcome);
    v->ledger.horizon = s->journal ? journal_horizon(s->journal) : 0;
    return runtime;
}

sn_runtime *sn_runtime_new(sn_value *given) {
    sn_value *settings = checked_settings(given);
    shared *common = failed(settings) ? NULL : mem_zeroed(1, sizeof *common);
    if (!common)
        return failed(settings) ? settings : releasing(settings, out_of_memory());
    common->settings = settings;
    bool offline = is_on(settings, "offline") || is_on(settings, "dry_run"),
         fresh = is_on(settings, "fresh");
    sn_runtime *runtime = view_new(sn_host(&shared_class, common), offline, false);
    view *v = sn_as_host(runtime, &view_class);
    if (v && fresh) {
        v->ledger.floor = v->ledger.horizon;
        v->replaces = v->ledger.horizon;
    }
    return runtime;
}

sn_value *view_of(view **v, sn_runtime *runtime) {
    static _Atomic(sn_runtime *) standard;
    if (!runtime && !(runtime = standard)) {
        sn_runtime *none = NULL;
        if (failed(runtime = sn_runtime_new(NULL)))
            return runtime;
        if (!atomic_compare_exchange_strong(&standard, &none, runtime))
            runtime = releasing(runtime, none);
    }
    *v = sn_as_host(runtime, &view_class);
    return *v                ? sn_none()
           : failed(runtime) ? retain(runtime)
                             : sn_fail(SN_FAULT_CONFIG, "%s is not a runtime", SHOW(runtime));
}

static sn_value *open_parts(sn_runtime *runtime, view **v, station **s) {
    sn_value *outcome = view_of(v, runtime);
    outcome = failed(outcome) ? outcome : station_of(s, *v);
    return failed(outcome) ? outcome : NULL;
}

sn_runtime *sn_runtime_afresh(sn_runtime *runtime, sn_value *settings) {
    view *old;
    sn_value *outcome = view_of(&old, runtime);
    if (failed(outcome))
        return outcome;
    runtime = view_new(retain(old->shared), old->offline || is_on(settings, "offline"),
                       is_on(settings, "replay_failures"));
    view *v = sn_as_host(runtime, &view_class);
    if (v)
        v->ledger.floor = v->replaces = old->replaces;
    return runtime;
}

sn_value *sn_runtime_check(sn_runtime *runtime, sn_value *models) {
    view *v;
    station *s;
    sn_value *failure = failed(models) ? retain(models) : open_parts(runtime, &v, &s);
    for (size_t i = 0; !failure && sn_item(models, i); i++) {
        route *r;
        failure = route_for(&r, s, models->items[i]);
        failure = failed(failure) ? failure : v->offline ? NULL : missing_key(&r->target);
    }
    return failure ? failure : sn_none();
}

size_t sn_runtime_window(sn_runtime *runtime) {
    view *v;
    station *s;
    sn_value *failure = open_parts(runtime, &v, &s);
    return failure ? (release(failure), 1) : 2 * (size_t)fmin(s->limits.concurrency, 1e6);
}

sn_value *sn_runtime_stats(sn_runtime *runtime) {
    view *v;
    station *s;
    sn_value *stats = open_parts(runtime, &v, &s);
    if (stats)
        return stats;
    pthread_mutex_lock(&s->lock);
    const counts *c = &s->counts;
    stats =
        sn_build("{s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:f, s:i, s:v, s:v}", "calls", c->calls,
                 "answered", c->answered, "replayed", c->replayed, "failed", c->failed, "retries",
                 c->retries, "throttled", c->throttled, "input_tokens", c->input_tokens,
                 "output_tokens", c->output_tokens, "cost", c->cost, "withheld", c->withheld,
                 "first_request", c->first_request, "notices", c->notices);
    pthread_mutex_unlock(&s->lock);
    return stats;
}

double runtime_allowance(sn_runtime *runtime) {
    view *v;
    station *s;
    sn_value *failure = open_parts(runtime, &v, &s);
    if (failure)
        return release(failure), 0;
    pthread_mutex_lock(&s->lock);
    double left = s->counts.capped
                      ? 0
                      : fmax(0, s->max_calls - (double)(s->counts.calls + s->counts.replayed));
    pthread_mutex_unlock(&s->lock);
    return left;
}

sn_value *runtime_note(sn_runtime *runtime, digest key, sn_value *record) {
    view *v;
    station *s;
    sn_value *failure = open_parts(runtime, &v, &s);
    return failure ? failure : s->journal ? journal_note(s->journal, key, record) : sn_none();
}

bool sn_runtime_drain(sn_runtime *runtime, int milliseconds) {
    view *v;
    station *s;
    sn_value *failure = open_parts(runtime, &v, &s);
    if (failure)
        return release(failure), true;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanoseconds = until.tv_nsec + milliseconds % 1000 * 1000000L;
    until = (struct timespec){until.tv_sec + milliseconds / 1000 + nanoseconds / 1000000000,
                              nanoseconds % 1000000000};
    pthread_mutex_lock(&s->lock);
    while (s->pending && !pthread_cond_timedwait(&s->quiet, &s->lock, &until)) {
    }
    bool drained = !s->pending;
    pthread_mutex_unlock(&s->lock);
    return drained;
}

sn_value *sn_runtime_close(sn_runtime *runtime) {
    view *v;
    station *s;
    sn_value *failure = runtime ? open_parts(runtime, &v, &s)
                                : sn_fail(SN_FAULT_CONFIG, "the process's own runtime stays open");
    if (failure)
        return failure;
    station_close(s);
    if (s->journal)
        journal_shut(s->journal);
    return s->broken ? retain(s->broken) : sn_none();
}

/* ---- Tools ---- */

static sn_value *tool_entry(journal_entry *e, buffer *request, sn_value *address, const char *name,
                            const char *source, sn_value *args) {
    static const sn_value nowhere = {.kind = SN_TEXT, .bytes = "@", .length = 1};
    buffer_printf(request, "tool %s\n%s\n", name, source);
    size_t start = request->size;
    const sn_value *unwritable = failed(args) ? args : buffer_json(request, args);
    if (unwritable || request->exhausted)
        return unwritable ? failure_prefixed(not_json(unwritable),
                                             "the arguments of %s cannot be journalled "
                                             "(journal=False leaves a tool out): ",
                                             name)
                          : out_of_memory();
    *e = (journal_entry){sha256(request->bytes, request->size),
                         address && address->kind == SN_TEXT ? address : &nowhere,
                         .request = request->bytes + start, request->size - start};
    return NULL;
}

sn_value *sn_tool_recall(sn_runtime *runtime, sn_value *address, const char *name,
                         const char *source, sn_value *args, unsigned flags) {
    view *v = NULL;
    station *s;
    journal_entry e;
    buffer request = {0};
    sn_value *found = open_parts(runtime, &v, &s);
    if (!found && s->journal && !(found = tool_entry(&e, &request, address, name, source, args)))
        found = journal_recall(s->journal, &v->ledger, e.key, e.address,
                               flags & SN_RUN_ATTEMPTED || v->replay_failures);
    if (!found && (v->offline || flags & SN_RUN_REPLAY))
        found = sn_fail(SN_FAULT_WITHHELD, "the journal has no result of this call of %s", name);
    buffer_free(&request);
    return found;
}

sn_value *sn_tool_store(sn_runtime *runtime, sn_value *address, const char *name,
                        const char *source, sn_value *args, sn_value *result) {
    static const sn_value tool = {.kind = SN_TEXT, .bytes = "tool", .length = 4};
    view *v;
    station *s;
    journal_entry e;
    buffer request = {0};
    sn_value *outcome = open_parts(runtime, &v, &s);
    if (!outcome && s->journal && !v->offline &&
        !(outcome = tool_entry(&e, &request, address, name, source, args))) {
        sn_value model = {.kind = SN_TEXT, .bytes = (char *)name, .length = strlen(name)},
                 *json = failed(result) ? NULL : sn_to_json(result);
        e.state = failed(result) ? REPLY_FAILED : REPLY_GOOD;
        e.model = &model;
        e.name = &tool;
        e.reply = result;
        outcome =
            failed(json)
                ? failure_prefixed(
                      json,
                      "the result of %s cannot be journalled (journal=False leaves a tool out): ",
                      name)
                : releasing(json, journal_store(s->journal, &e, 1, v->replaces));
    }
    buffer_free(&request);
    return outcome ? outcome : sn_none();
}
