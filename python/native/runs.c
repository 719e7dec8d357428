/* Runtimes, sessions and jobs. */
#include "native.h"
#include <stdlib.h>

/* ---- Runtimes and memos ---- */

static sn_value *runtime_new(sn_value *const *in) { return sn_runtime_new(in[0]); }
static sn_value *runtime_stats(sn_value *const *in) { return sn_runtime_stats(optional(in[0])); }
static sn_value *runtime_drain(sn_value *const *in) {
    return sn_bool(sn_runtime_drain(in[0], (int)sn_as_int(in[1])));
}
static sn_value *runtime_close(sn_value *const *in) { return sn_runtime_close(in[0]); }

/* A tuple of what was found, or an empty one. */
static sn_value *found(sn_value *value) { return value ? sn_build("(o)", value) : sn_build("()"); }

static sn_value *tool_recall(sn_value *const *in) {
    return found(sn_tool_recall(optional(in[0]), in[1], sn_as_text(in[2]), sn_as_text(in[3]), in[4],
                                (unsigned)sn_as_int(in[5])));
}

/* (runtime, address, name, source, args, the result or a failure's message, whether it failed) */
static sn_value *tool_store(sn_value *const *in) {
    sn_value *result =
        sn_as_int(in[6]) ? sn_fail_with(SN_FAULT_HOST, sn_as_text(in[5]), NULL) : sn_retain(in[5]);
    return after(result, sn_tool_store(optional(in[0]), in[1], sn_as_text(in[2]), sn_as_text(in[3]),
                                       in[4], result));
}

static sn_value *memo_new(sn_value *const *in) {
    (void)in;
    return sn_memo_new();
}

static sn_value *memo_get(sn_value *const *in) {
    return found(sn_memo_get(in[0], pointer_in(in[1]), in[2], in[3]));
}
static sn_value *memo_put(sn_value *const *in) {
    return sn_memo_put(in[0], pointer_in(in[1]), in[2], in[3], in[4]);
}

/* ---- Sessions ---- */

typedef struct {
    sn_session *session; /* NULL once it is closed */
    sn_job *job;         /* if the session is a job's */
    sn_value *options;   /* what the job's options point into */
    bool lent;           /* the job is a study's */
} driver;

static void driver_close(driver *d) {
    driver open = *d;
    *d = (driver){0};
    if (open.lent)
        return;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyThreadState *thread = PyEval_SaveThread();
    open.job ? sn_job_free(open.job) : sn_session_free(open.session);
    PyEval_RestoreThread(thread);
    PyGILState_Release(gil);
    sn_release(open.options);
}

static void release_driver(void *object) {
    if (((driver *)object)->session)
        driver_close(object);
    free(object);
}

static const sn_host_class driver_class = {"session", release_driver};

static sn_value *driver_new(driver open) {
    driver *d = open.session ? malloc(sizeof *d) : NULL;
    if (!d)
        return driver_close(&open), sn_fail(SN_FAULT_MEMORY, "out of memory");
    *d = open;
    return sn_host(&driver_class, d);
}

static driver *driver_in(const sn_value *value) { return sn_as_host(value, &driver_class); }
static sn_exec *exec_in(const sn_value *value) {
    return driver_in(value)->session ? sn_session_exec(driver_in(value)->session) : NULL;
}

static sn_value *session_new(sn_value *const *in) {
    return driver_new((driver){sn_session_new(optional(in[0]))});
}
static sn_value *session_close(sn_value *const *in) {
    return driver_close(driver_in(in[0])), sn_none();
}

static sn_value *session_fd(sn_value *const *in) {
    int fd = sn_session_fd(driver_in(in[0])->session);
    return fd < 0 ? sn_fail(SN_FAULT_STOPPED, "the process has run out of file descriptors")
                  : sn_int(fd);
}

static sn_value *session_wait(sn_value *const *in) {
    sn_session_wait(driver_in(in[0])->session, (int)sn_as_int(in[1]));
    return sn_none();
}

static sn_value *session_wake(sn_value *const *in) {
    if (driver_in(in[0])->session)
        sn_session_wake(driver_in(in[0])->session);
    return sn_none();
}

/* (session, program, args, tag, flags, memo, parent) */
static sn_value *start(sn_value *const *in) {
    sn_run_options options = {(unsigned)sn_as_int(in[4]), pointer_in(in[3]), optional(in[5]),
                              optional(in[6])};
    sn_run *run = exec_in(in[0]) ? sn_exec_start(exec_in(in[0]), in[1], in[2], &options) : NULL;
    return run ? sn_int(address_of(run))
               : sn_fail(SN_FAULT_CANCELLED, "the run that this call belongs to has ended");
}

static sn_value *cancel(sn_value *const *in) {
    if (exec_in(in[0]))
        sn_exec_cancel(exec_in(in[0]), pointer_in(in[1]));
    return sn_none();
}

/* None, or a tuple that starts with the kind of request and its run's tag. */
static sn_value *next_request(sn_value *const *in) {
    driver *d = driver_in(in[0]);
    sn_request *r = d->job ? sn_job_next(d->job) : d->session ? sn_session_next(d->session) : NULL;
    if (!r || r->kind == SN_REQUEST_TICK)
        return r ? sn_build("(ii)", (int64_t)r->kind, (int64_t)0) : sn_none();
    if (r->kind != SN_REQUEST_DONE)
        return sn_build("(iiiivvvibo)", (int64_t)r->kind, address_of(r->tag), address_of(r),
                        address_of(r->prim), r->function, r->args, r->params, (int64_t)r->flags,
                        r->overlaps, sn_request_scope(r));
    sn_value *start = sn_build("(iibn)", (int64_t)r->kind, address_of(r->tag), sn_failed(r->args));
    sn_value *done = sn_with_items(
        start, (sn_value *[]){sn_item(start, 0), sn_item(start, 1), sn_item(start, 2), r->args});
    sn_exec_reply(exec_in(in[0]), r, NULL);
    return after(start, done);
}

/* (session, request, the reply or an exception, whether it was raised) */
static sn_value *reply(sn_value *const *in) {
    PyObject *object = sn_as_host(in[2], &python_class);
    sn_value *value = sn_as_int(in[3]) ? failure_of(object) : to_value(object, SIMPLIFIED);
    if (exec_in(in[0]))
        sn_exec_reply(exec_in(in[0]), pointer_in(in[1]), value);
    return after(value, sn_none());
}

static sn_value *request_order(sn_value *const *in) { return sn_request_order(pointer_in(in[0])); }
static sn_value *request_address(sn_value *const *in) {
    return sn_request_address(pointer_in(in[0]));
}
static sn_value *request_equation(sn_value *const *in) {
    return equation_value(((sn_request *)pointer_in(in[0]))->eqn);
}

/* ---- Jobs ---- */

/* Takes `args`. */
static sn_value *call_option(void *options, const char *name, sn_value *args) {
    return after(args, sn_host_call(sn_field(options, name), NULL, args, NULL));
}

static sn_value *read_row(void *options) {
    return optional(call_option(options, "read", sn_build("()")));
}
static void notice(void *options, const char *message) {
    sn_release(call_option(options, "notice", sn_build("(s)", message)));
}

static sn_value *finished(void *options, uint64_t index, sn_value *row, sn_value *result) {
    sn_value *start = sn_build("(ivbn)", (int64_t)index, row, sn_failed(result));
    return after(start,
                 call_option(options, "finished",
                             sn_with_items(start, (sn_value *[]){sn_item(start, 0), row,
                                                                 sn_item(start, 2), result})));
}

/* (runtime, program, options) */
static sn_value *job_new(sn_value *const *in) {
    sn_value *o = in[2];
    sn_job_options options = {optional_text(sn_field(o, "input")),
                              optional_text(sn_field(o, "encoding")),
                              read_row,
                              (uint64_t)sn_as_int(sn_field(o, "count")),
                              (uint64_t)sn_as_int(sn_field(o, "limit")),
                              optional(sn_field(o, "columns")),
                              optional_text(sn_field(o, "output")),
                              sn_as_int(sn_field(o, "raw_cells")),
                              optional(sn_field(o, "finished")) ? finished : NULL,
                              notice,
                              o,
                              optional_text(sn_field(o, "feedback")),
                              sn_as_int(sn_field(o, "dry_run")),
                              {(unsigned)sn_as_int(sn_field(o, "flags")), NULL,
                               optional(sn_field(o, "memo")), optional(sn_field(o, "parent"))}};
    sn_job *job = sn_job_new(optional(in[0]), in[1], &options);
    return driver_new((driver){job ? sn_job_session(job) : NULL, job, sn_retain(o)});
}

static sn_value *job_progress(sn_value *const *in) {
    return sn_job_progress(driver_in(in[0])->job);
}

/* Whether it is over; or the failure that stopped it. */
static sn_value *job_is_over(sn_value *const *in) {
    sn_value *outcome = sn_job_outcome(driver_in(in[0])->job);
    return sn_failed(outcome) ? sn_retain(outcome) : sn_bool(outcome);
}

/* ---- Studies ---- */

static sn_value *work(void *options, const sn_stage *stage) {
    sn_value *lent = driver_new((driver){sn_job_session(stage->job), stage->job, .lent = true});
    sn_value *outcome =
        call_option(options, "work", sn_build("(vvs)", lent, stage->runtime, stage->doing));
    if (driver_in(lent))
        driver_close(driver_in(lent));
    return after(lent, outcome);
}

static void step(void *options, const char *line) {
    sn_release(call_option(options, "step", sn_build("(s)", line)));
}

/* (runtime, program, settings, hooks, whether to optimise) */
static sn_value *study(sn_value *const *in) {
    sn_study_hooks hooks = {work, notice, step, in[3],
                            (unsigned)sn_as_int(sn_field(in[3], "flags"))};
    return (sn_as_int(in[4]) ? sn_optimize : sn_evaluate)(optional(in[0]), in[1], in[2], &hooks);
}

static sn_value *score(sn_value *const *in) { return sn_score(in[0], in[1], in[2]); }
static sn_value *judge(sn_value *const *in) {
    return sn_judge(sn_as_text(in[0]), optional_text(in[1]));
}
static sn_value *report(sn_value *const *in) {
    return sn_report(sn_as_text(in[0]), optional_text(in[1]), optional_text(in[2]));
}

const binding run_functions[] = {SLOW(study, 5),
                                 PLAIN(score, 3),
                                 PLAIN(judge, 2),
                                 SLOW(report, 3),
                                 SLOW(runtime_new, 1),
                                 SLOW(runtime_stats, 1),
                                 SLOW(runtime_drain, 2),
                                 SLOW(runtime_close, 1),
                                 SLOW(tool_recall, 6),
                                 SLOW(tool_store, 7),
                                 PLAIN(memo_new, 0),
                                 {"memo_get", 4, memo_get, WITHOUT_GIL, 8},
                                 {"memo_put", 5, memo_put, WITHOUT_GIL, 8},
                                 PLAIN(session_new, 1),
                                 PLAIN(session_close, 1),
                                 PLAIN(session_fd, 1),
                                 SLOW(session_wait, 2),
                                 PLAIN(session_wake, 1),
                                 {"start", 7, start, WITH_FAILED_ROWS},
                                 PLAIN(cancel, 2),
                                 SLOW(next_request, 1),
                                 PLAIN(reply, 4),
                                 PLAIN(request_order, 1),
                                 PLAIN(request_address, 1),
                                 PLAIN(request_equation, 1),
                                 SLOW(job_new, 3),
                                 PLAIN(job_progress, 1),
                                 PLAIN(job_is_over, 1),
                                 {0}};
