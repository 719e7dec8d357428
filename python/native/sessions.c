/* The functions of _core that start runs in a session, wait for it, and reply to its requests.
 * requests.c takes the requests. Each `run` and `request` is a reference. */
#include "sessions.h"
#include "binding.h"
#include "gather.h"
#include "handle.h"
#include "host_object.h"
#include "programs.h"
#include <stdlib.h>

/* ---- Sessions as values ---- */

/* Freeing a session may wait for a lock, so the GIL is let go, whether or not it was held. */
static void free_without_gil(const session_slot *contents) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyThreadState *thread = PyEval_SaveThread();
    if (contents->job != NULL)
        sn_job_free(contents->job);
    else
        sn_session_free(contents->session);
    PyEval_RestoreThread(thread);
    PyGILState_Release(gil);
}

void close_session_slot(session_slot *slot) {
    /* The slot is emptied first, since another thread may wake it once the GIL is let go. */
    session_slot contents = *slot;
    *slot = (session_slot){0};
    if (contents.session == NULL || contents.is_lent)
        return;

    free_without_gil(&contents);
    sn_release(contents.job_options);
}

static void free_session_slot(void *slot) {
    close_session_slot(slot);
    free(slot);
}

static const sn_host_class session_class = {.name = "session", .release = free_session_slot};

sn_value *session_value_new(session_slot contents) {
    session_slot *slot = malloc(sizeof *slot);
    if (slot == NULL) {
        close_session_slot(&contents);
        return no_memory_failure();
    }
    *slot = contents;
    return sn_host(&session_class, slot);
}

session_slot *session_slot_of(const sn_value *value) { return sn_as_host(value, &session_class); }

/* Returns the executor of a session's value, or NULL if the session is closed. */
static sn_exec *executor_of(const sn_value *session) {
    sn_session *open_session = session_slot_of(session)->session;
    if (open_session == NULL)
        return NULL;
    return sn_session_exec(open_session);
}

/* ---- Opening, waiting and closing ---- */

static sn_value *session_new(sn_value *runtime) {
    sn_session *session = sn_session_new(null_if_none(runtime));
    if (session == NULL)
        return no_memory_failure();
    return session_value_new((session_slot){.session = session});
}

static sn_value *session_close(sn_value *session) {
    close_session_slot(session_slot_of(session));
    return sn_none();
}

static sn_value *session_descriptor(sn_value *session) {
    int descriptor = sn_session_fd(session_slot_of(session)->session);
    if (descriptor < 0)
        return sn_fail(SN_FAULT_STOPPED, "the process has run out of file descriptors");
    return sn_int(descriptor);
}

static sn_value *session_wait(sn_value *session, sn_value *milliseconds) {
    sn_session_wait(session_slot_of(session)->session, (int)sn_as_int(milliseconds));
    return sn_none();
}

static sn_value *session_wake(sn_value *session) {
    sn_session *open_session = session_slot_of(session)->session;
    if (open_session != NULL)
        sn_session_wake(open_session);
    return sn_none();
}

/* ---- Runs ---- */

static sn_value *ended_run_failure(void) {
    return sn_fail(SN_FAULT_CANCELLED, "the run that this call belongs to has ended");
}

static sn_value *start_run(sn_value *session, sn_ir *ir, sn_value *args, sn_value *flags,
                           sn_value *memo, sn_value *parent) {
    sn_exec *exec = executor_of(session);
    if (exec == NULL)
        return ended_run_failure();

    sn_run_options options = {
        .flags = (unsigned)sn_as_int(flags),
        .memo = null_if_none(memo),
        .parent = null_if_none(parent),
        .gather = gather_python_lists,
    };
    sn_run *run = sn_exec_start(exec, ir, args, &options);
    if (run == NULL)
        return ended_run_failure();
    return reference_new(run);
}

static sn_value *cancel_run(sn_value *session, sn_value *run) {
    sn_exec *exec = executor_of(session);
    if (exec != NULL)
        sn_exec_cancel(exec, reference_target(run));
    return sn_none();
}

/* ---- Requests ---- */

/* Takes `answer`. A reply that comes after its session has closed is dropped. */
static sn_value *hand_back(sn_value *session, sn_value *request, sn_value *answer) {
    sn_exec *exec = executor_of(session);
    if (exec != NULL)
        sn_exec_reply(exec, reference_target(request), answer);
    sn_release(answer);
    return sn_none();
}

/* `result` is converted here and not by the binding, so that a failure to convert it becomes the
 * reply and is not raised in the driver. */
static sn_value *reply(sn_value *session, sn_value *request, sn_value *result) {
    sn_value *answer = value_from_python(host_object_of(result), CONVERT_SIMPLIFIED);
    return hand_back(session, request, answer);
}

static sn_value *reply_error(sn_value *session, sn_value *request, sn_value *exception) {
    sn_value *failure = failure_from_exception(host_object_of(exception));
    return hand_back(session, request, failure);
}

static sn_value *request_order(sn_value *request) {
    return sn_request_order(reference_target(request));
}

static sn_value *request_address(sn_value *request) {
    return sn_request_address(reference_target(request));
}

static sn_value *request_equation(sn_value *request) {
    const sn_request *target = reference_target(request);
    return equation_with_owner(target->eqn);
}

const binding session_bindings[] = {
    {BIND(session_new)},
    {BIND(session_close)},
    {BIND(session_descriptor)},
    {BIND(session_wait), .releases_gil = true},
    {BIND(session_wake)},
    {BIND(start_run), .conversions = {[2] = CONVERT_FAILED_ROWS /* args */}},
    {BIND(cancel_run)},
    {BIND(reply), .conversions = {[2] = CONVERT_OPAQUE /* result */}},
    {BIND(reply_error), .conversions = {[2] = CONVERT_OPAQUE /* exception */}},
    {BIND(request_order)},
    {BIND(request_address)},
    {BIND(request_equation)},
    {0},
};
