/* A session: an executor whose model requests go to the journal, or else to a runtime's loop.
 *
 * It all runs on the caller's thread, and never waits for a reply. Each call is answered exactly
 * once: with its result, or as skipped when the session abandons it. */
#include "runtime/session.h"
#include "exec/deferral.h"
#include "exec/exec.h"
#include "os/fork.h"
#include "provider/embeddings.h"
#include "runtime/batch/batches.h"
#include "runtime/events.h"
#include "runtime/mailbox.h"
#include "runtime/prepare.h"
#include "runtime/registrar.h"
#include "runtime/rejected_answers.h"
#include "value/repr.h"
#include <poll.h>

enum {
    CALLS_PER_FLUSH = 64,    /* So many go to the loop together, for one lock and one waking. */
    WAIT_WITHOUT_FD_MS = 10, /* How long a wait lasts when nothing could end it. */
    EXEC_WINDOW_FACTOR = 2   /* The executor's own limit on requests must not be the tighter one. */
};

struct sn_session {
    sn_exec *exec;
    sn_runtime *runtime; /* NULL for the process's own. */
    unsigned generation; /* The fork_generation of the process that the members below are for. */

    /* These are made when first needed, so a program without model calls pays for none of them. */
    runtime_parts parts; /* Its `core` is NULL until the first request. */
    mailbox *mailbox;
    table routes; /* By the model's name, so that the environment is read once for each. */
    table embedding_routes;

    model_call *awaited; /* The calls that are not answered yet, linked through their `session`. */
    size_t awaited_count;
    size_t awaited_text_count; /* Those of them that ask for embeddings. */
    size_t awaited_bytes;      /* The size of their first bodies. */
    size_t max_awaited_count;  /* With so many, the executor starts no more rows. */
    call_queue unsent;         /* The calls that the loop has not been given yet. */
    size_t unsent_count;

    call_hook hook;
    rejection_watch rejections;
    event_queue events;
    sn_request *held; /* It is from the executor, and waits for the events before it to be taken. */

    bool has_recalled;    /* Since its last pause. */
    bool has_worked;      /* Since it last told the batches that it waits. */
    size_t seen_setbacks; /* exec_setbacks, when the session last looked for useless calls. */
    sn_value *fault;      /* See session_fault for these two. */
    bool fault_stops_all;
};

sn_session *sn_session_new(sn_runtime *runtime) {
    sn_session *session = mem_zeroed(1, sizeof *session);
    if (session == NULL)
        return NULL;
    session->exec = sn_exec_new();
    if (session->exec == NULL) {
        mem_free(session);
        return NULL;
    }
    events_observe(&session->events, session->exec);
    session->runtime = retain(runtime);
    session->hook = runtime_call_hook(runtime);
    session->rejections.parts = &session->parts;
    session->generation = fork_generation();
    return session;
}

sn_exec *sn_session_exec(sn_session *session) { return session->exec; }

sn_value *session_fault(sn_session *session) {
    session->fault_stops_all = true;
    return session->fault;
}

/* ---- Waiting ---- */

/* Makes the mailbox if there is none yet. It returns false when memory or descriptors run out. */
static bool open_mailbox(sn_session *session) {
    if (session->mailbox == NULL)
        session->mailbox = mailbox_new(session->fault_stops_all);
    return session->mailbox != NULL;
}

int sn_session_fd(sn_session *session) {
    if (!open_mailbox(session))
        return -1;
    return session->mailbox->wake.read_fd;
}

void sn_session_wake(sn_session *session) {
    if (session->mailbox != NULL)
        wake_signal(&session->mailbox->wake);
}

void sn_session_wait(sn_session *session, int milliseconds) {
    struct pollfd watched = {.fd = sn_session_fd(session), .events = POLLIN};
    if (watched.fd < 0)
        milliseconds = WAIT_WITHOUT_FD_MS;
    poll(&watched, 1, milliseconds);
}

/* ---- The calls that are awaited ---- */

static void add_awaited(sn_session *session, model_call *call) {
    call->session.next = session->awaited;
    if (session->awaited != NULL)
        session->awaited->session.previous = call;
    session->awaited = call;
    session->awaited_count++;
    if (call->session.is_embedding)
        session->awaited_text_count++;
}

static void remove_awaited(sn_session *session, const model_call *call) {
    model_call *previous = call->session.previous;
    model_call *next = call->session.next;
    if (previous != NULL)
        previous->session.next = next;
    else
        session->awaited = next;
    if (next != NULL)
        next->session.previous = previous;
    session->awaited_count--;
    if (call->session.is_embedding)
        session->awaited_text_count--;
    session->awaited_bytes -= call->session.body_size;
}

/* Frees a call that the loop does not hold. First, unless the call was abandoned, it gives `result`
 * to the executor. */
static void answer_call(sn_session *session, model_call *call, sn_value *result) {
    if (!call->is_abandoned) {
        if (failed(result) && ends_run(result) && session->fault == NULL)
            session->fault = retain(result);
        remove_awaited(session, call);
        events_add_reply(&session->events, call, result);
        call_hook_note_tally(call->session.request, &call->tally);
        sn_exec_reply(session->exec, call->session.request, result);
    }
    call_free(call);
}

/* ---- New calls ---- */

/* Finds the runtime's core, and lets as many rows run as can keep it busy. */
static sn_value *connect_to_runtime(sn_session *session) {
    runtime_parts parts;
    sn_value *failure = runtime_open(session->runtime, &parts);
    if (failure != NULL)
        return failure;
    session->parts = parts;
    session->max_awaited_count = sn_runtime_window(session->runtime);
    if (parts.core->config->uses_batches)
        session->max_awaited_count = MAX_BATCHED_CALLS;
    exec_widen_window(session->exec, EXEC_WINDOW_FACTOR * session->max_awaited_count);
    return NULL;
}

/* Returns NULL or a failure. */
static sn_value *find_new_route(sn_session *session, model_call *call) {
    if (!call->session.is_embedding)
        return route_find(session->parts.core, call->request.model, &call->route);
    size_t most_awaited = session->max_awaited_count + MAX_AWAITED_TEXTS;
    exec_widen_window(session->exec, EXEC_WINDOW_FACTOR * most_awaited);
    return route_find_embeddings(session->parts.core, call->request.model, &call->route);
}

/* Sets the route of a call. Returns NULL or a failure. */
static sn_value *assign_route(sn_session *session, model_call *call) {
    table *routes = call->session.is_embedding ? &session->embedding_routes : &session->routes;
    if (routes->count == 0) {
        sn_value *failure = connect_to_runtime(session);
        if (failure != NULL)
            return failure;
    }

    void **known = table_slot(routes, call->request.model);
    if (known == NULL)
        return out_of_memory();
    if (*known != NULL) {
        call->route = *known;
        return NULL;
    }
    sn_value *failure = find_new_route(session, call);
    if (failure == NULL)
        failure = batches_check_route(call->route);
    if (failure != NULL)
        return failure;
    *known = call->route;
    return NULL;
}

/* Returns NULL if a new call is ready for the loop or must wait, or else its result, which needed
 * no asking. */
static sn_value *resolve_or_prepare(sn_session *session, model_call *call) {
    /* The loop's thread may free the request, so that must hold no host value. */
    if (call->request.record->holds != 0)
        return sn_fail(SN_FAULT_TYPE,
                       "a request can hold only text, numbers, bytes, lists and dicts: %s",
                       SHOW(call->request.record));

    if (!events_follow_call(call))
        return out_of_memory();
    sn_value *failure = assign_route(session, call);
    if (failure != NULL)
        return failure;
    session->has_recalled = session->parts.core->journal != NULL;
    sn_value *result = prepare_call(&session->parts, call);
    if (result != NULL || call->session.must_wait)
        return result;

    if (!open_mailbox(session))
        return sn_fail(SN_FAULT_STOPPED, "the process has run out of file descriptors or memory");
    return target_check_key(&call->route->target);
}

static void start_call(sn_session *session, sn_request *request) {
    model_call *call = call_new(request);
    if (call == NULL) {
        sn_exec_reply(session->exec, request, out_of_memory());
        return;
    }
    add_awaited(session, call);

    sn_value *result = resolve_or_prepare(session, call);
    if (result != NULL) {
        answer_call(session, call, result);
        release(result);
        return;
    }
    if (call->session.must_wait) {
        remove_awaited(session, call);
        call_free(call);
        request_defer(request);
        return;
    }
    call->is_nested = run_is_nested(request->run);
    call->session.body_size = sn_length(call->body);
    session->awaited_bytes += call->session.body_size;
    call->mailbox = mailbox_retain(session->mailbox);
    queue_push(&session->unsent, call);
    session->unsent_count++;
}

/* ---- Traffic with the loop. Each function returns whether the executor may have more to do. ----
 */

/* Gives the loop the unsent calls. If it cannot take them, they fail. */
static bool flush_unsent(sn_session *session) {
    if (queue_is_empty(&session->unsent))
        return false;
    sn_value *failure = core_submit(session->parts.core, &session->unsent, session->unsent_count);
    session->unsent_count = 0;
    if (failure == NULL)
        return false;

    while (!queue_is_empty(&session->unsent))
        answer_call(session, queue_pop(&session->unsent), failure);
    release(failure);
    return true;
}

/* The loop sends the first texts as soon as it has them, so it gets enough to fill a request. */
static size_t calls_per_flush(const sn_session *session) {
    if (session->awaited_text_count > 0)
        return MAX_TEXTS_PER_REQUEST;
    return CALLS_PER_FLUSH;
}

static bool may_have_sent_calls(const sn_session *session) {
    return session->parts.core != NULL && session->mailbox != NULL;
}

/* The caller holds the core's lock. */
static void collect_news(sn_session *session) {
    if (!session->mailbox->has_news)
        return;
    session->mailbox->has_news = false;
    for (model_call *call = session->awaited; call != NULL; call = call->session.next)
        events_add_news(&session->events, call);
}

/* Answers the calls that have come back, and takes the news of the others. */
static bool collect_arrived(sn_session *session) {
    if (!may_have_sent_calls(session))
        return false;
    call_queue arrived = {0};
    pthread_mutex_lock(&session->parts.core->lock);
    queue_move_all(&arrived, &session->mailbox->arrived);
    collect_news(session);
    pthread_mutex_unlock(&session->parts.core->lock);

    bool any_arrived = !queue_is_empty(&arrived);
    while (!queue_is_empty(&arrived)) {
        model_call *call = queue_pop(&arrived);
        answer_call(session, call, call->result);
    }
    return any_arrived || events_are_waiting(&session->events);
}

typedef enum { USELESS_CALLS, ALL_CALLS } call_selection;

/* Lets go of the calls that a failure has made useless, or of all. Whoever holds each frees it. */
static bool abandon_calls(sn_session *session, call_selection which) {
    session->seen_setbacks = exec_setbacks(session->exec);
    if (!may_have_sent_calls(session))
        return false;

    runtime_core *core = session->parts.core;
    bool any_abandoned = false;
    pthread_mutex_lock(&core->lock);
    model_call *call = session->awaited;
    while (call != NULL) {
        model_call *next = call->session.next;
        sn_request *request = call->session.request;
        if (which == ALL_CALLS || !sn_request_needed(request)) {
            call->is_cancelled = which == ALL_CALLS || run_is_cancelled(request->run);
            remove_awaited(session, call);
            call_hook_note_tally(request, &call->tally);
            sn_exec_reply(session->exec, request, skipped());
            call->is_abandoned = true;
            any_abandoned = true;
        }
        call = next;
    }

    /* The run that met the fault has ended, and others may fare better. */
    if (session->fault != NULL && !session->fault_stops_all) {
        replace_value(&session->mailbox->fault, NULL);
        replace_value(&session->fault, NULL);
    }
    if (any_abandoned)
        core_note_abandoned_calls(core);
    pthread_mutex_unlock(&core->lock);
    return any_abandoned;
}

/* Does all of the above before the caller gets `request`, which is NULL if the executor is idle. */
static bool exchange_calls(sn_session *session, const sn_request *request) {
    bool has_news = false;
    if (session->seen_setbacks != exec_setbacks(session->exec))
        has_news = abandon_calls(session, USELESS_CALLS);
    if (flush_unsent(session))
        has_news = true;

    /* The caller may wait next. Clearing before collecting means that no signal is lost. */
    if (request == NULL && !has_news && session->mailbox != NULL)
        wake_clear(&session->mailbox->wake);

    /* Collecting takes the lock, so it waits for the executor to be idle or to pause. */
    bool should_collect = request == NULL || request->kind == SN_REQUEST_TICK;
    if (should_collect && collect_arrived(session))
        has_news = true;
    return has_news;
}

/* ---- Forks ---- */

static void fail_parents_calls(sn_session *session) {
    sn_value *failure = sn_fail(
        SN_FAULT_STOPPED, "the process was forked during this call, and its parent gets the reply");
    if (session->fault == NULL)
        session->fault = retain(failure);
    while (session->awaited != NULL) {
        const model_call *call = session->awaited;
        remove_awaited(session, call);
        sn_exec_reply(session->exec, call->session.request, failure);
    }
    release(failure);
}

/* A forked child forgets the parent's core, mailbox and calls, and does not free them. No thread
 * serves them here, their lock may be held for ever, and the mailbox's pipe is still the parent's.
 */
static void leave_parent_if_forked(sn_session *session) {
    if (session->generation == fork_generation())
        return;
    session->generation = fork_generation();
    session->parts = (runtime_parts){0};
    session->mailbox = NULL;
    session->unsent = (call_queue){0};
    session->unsent_count = 0;
    table_free(&session->routes, NULL);
    table_free(&session->embedding_routes, NULL);
    session->routes = (table){0};
    if (session->awaited != NULL)
        fail_parents_calls(session);
}

/* ---- Batches ---- */

static bool uses_batches(const sn_session *session) {
    return session->parts.core != NULL && session->parts.core->config->uses_batches;
}

static bool has_room_for_calls(const sn_session *session) {
    if (uses_batches(session) && session->awaited_bytes >= MAX_BATCHED_BYTES)
        return false;
    if (session->awaited_text_count >= MAX_AWAITED_TEXTS)
        return false;
    size_t other_count = session->awaited_count - session->awaited_text_count;
    return other_count == 0 || other_count < session->max_awaited_count;
}

bool session_is_filling_batch(const sn_session *session) {
    /* The calls may be those of its tools, which have sessions of their own. */
    return uses_batches(session) && has_room_for_calls(session) &&
           batches_are_awaited(session->parts.core);
}

void session_note_work(sn_session *session) {
    if (!uses_batches(session))
        return;
    session->has_worked = true;
    batches_note_activity(session->parts.core, SESSION_IS_WORKING);
}

/* A batch need not wait for a session that waits for nothing but models. */
static void note_waiting(sn_session *session) {
    if (session->awaited_text_count > 0)
        return; /* Those come back at once, and may lead to more calls. */
    if (session->has_worked && uses_batches(session) && !exec_awaits_host(session->exec))
        batches_note_activity(session->parts.core, SESSION_IS_WAITING);
    session->has_worked = false;
}

/* ---- The caller's loop ---- */

static bool is_for_runtime(const sn_request *request) {
    return request != NULL && request->kind == SN_REQUEST_MODEL &&
           (request->flags & SN_RUN_OWN_MODELS) == 0;
}

/* What the caller does for a request may go into the journal, as a tool's result does, so its rows
 * need their names. If that fails, this answers the request and returns false. */
static bool ready_for_caller(sn_session *session, sn_request *request) {
    if (request == NULL || request->eqn == NULL || session->runtime == NULL)
        return true;
    sn_value *failure = NULL;
    if (session->parts.core == NULL)
        failure = runtime_open(session->runtime, &session->parts);
    if (failure == NULL)
        failure = register_rows(session->parts, request);
    if (failure == NULL) {
        watch_for_rejection(&session->rejections, request);
        return true;
    }

    sn_exec_reply(session->exec, request, failure);
    release(failure);
    return false;
}

static sn_request *ask_executor(sn_session *session) {
    sn_request *request = sn_exec_next(session->exec, has_room_for_calls(session));
    sn_value *lost = session->events.failure;
    if (lost != NULL && request != NULL && request->kind == SN_REQUEST_DONE &&
        (request->flags & SN_RUN_EVENTS) != 0)
        replace_value(&request->args, retain(lost));
    return request;
}

/* Returns the next event, or else the executor's next request, or NULL. */
static sn_request *next_in_order(sn_session *session) {
    if (events_are_waiting(&session->events))
        return events_take(&session->events);

    sn_request *held = session->held;
    session->held = NULL;
    if (held != NULL && sn_request_needed(held))
        return held;
    if (held != NULL)
        sn_exec_reply(session->exec, held, skipped());

    sn_request *request = ask_executor(session);
    if (!events_are_waiting(&session->events))
        return request;
    session->held = request;
    return events_take(&session->events);
}

/* Has the hook follow a request. If that fails, this answers the request and returns false. */
static bool ready_for_hook(sn_session *session, sn_request *request) {
    if (request == NULL || session->hook.handler == NULL)
        return true;
    if (call_hook_follow(session->hook, request))
        return true;
    sn_exec_reply(session->exec, request, out_of_memory());
    return false;
}

sn_request *session_next_without_pause(sn_session *session) {
    leave_parent_if_forked(session);
    for (;;) {
        sn_request *request = next_in_order(session);
        if (!ready_for_hook(session, request))
            continue;
        if (is_for_runtime(request)) {
            start_call(session, request);
            session_note_work(session);
            if (session->unsent_count >= calls_per_flush(session))
                flush_unsent(session);
            continue;
        }
        if (!ready_for_caller(session, request))
            continue;

        bool has_news = exchange_calls(session, request);
        if (request != NULL || has_news)
            session_note_work(session);
        else
            note_waiting(session);
        if (request != NULL || !has_news)
            return request;
    }
}

void session_pause(sn_session *session) {
    leave_parent_if_forked(session);
    if (session->has_recalled && session->parts.core != NULL)
        journal_stop_reading(session->parts.core->journal);
    session->has_recalled = false;
}

sn_request *sn_session_next(sn_session *session) {
    sn_request *request = session_next_without_pause(session);
    session_pause(session);
    return request;
}

void sn_session_free(sn_session *session) {
    if (session == NULL)
        return;
    leave_parent_if_forked(session);

    /* After this the loop delivers nothing more, and frees the calls that it holds by itself. */
    abandon_calls(session, ALL_CALLS);
    while (!queue_is_empty(&session->unsent))
        call_free(queue_pop(&session->unsent));
    collect_arrived(session);
    if (session->has_worked && uses_batches(session))
        batches_note_activity(session->parts.core, SESSION_IS_WAITING);

    sn_exec_free(session->exec);
    events_free(&session->events);
    mailbox_release(session->mailbox);
    table_free(&session->routes, NULL);
    table_free(&session->embedding_routes, NULL);
    release(session->fault);
    release(session->runtime);
    mem_free(session);
}
