/* Blocking calls, for callers without a loop of their own. */
#include "runtime/call.h"
#include "exec/exec.h"
#include "ir/builder.h"

/* What a call from inside a host function inherits from the run that called that function. */
typedef struct {
    sn_runtime *runtime; /* Borrowed, as is `memo`. */
    sn_value *memo;
    sn_value *parent;
    unsigned flags;
} call_context;

/* It is all zero, but for the time that serve_request spends in a host function on this thread. */
static _Thread_local call_context inherited;

static sn_value *compute_reply(const sn_request *request) {
    if (request->kind == SN_REQUEST_HOST)
        return sn_host_call(request->function, NULL, request->args, request->params);
    if (request->kind == SN_REQUEST_EQUATION)
        return sn_bind(NULL, request->prim, request->args, request->params);
    return sn_fail(SN_FAULT_CONFIG, "a caller that answers model requests needs a session");
}

void serve_request(sn_session *session, sn_runtime *runtime, sn_value *memo, sn_request *request) {
    if (request->kind == SN_REQUEST_TICK || request->kind == SN_REQUEST_EVENT)
        return;

    call_context outer = inherited;
    inherited = (call_context){.runtime = runtime,
                               .memo = memo,
                               .parent = sn_request_scope(request),
                               .flags = request->flags & (SN_RUN_REPLAY | SN_RUN_ATTEMPTED)};
    sn_value *reply = compute_reply(request);
    release(inherited.parent);
    inherited = outer;

    sn_exec_reply(sn_session_exec(session), request, reply);
    release(reply);
}

/* Returns the options, which may be NULL, with what they leave open filled in from the context. */
static sn_run_options with_inherited(const sn_run_options *given) {
    sn_run_options options = {0};
    if (given != NULL)
        options = *given;
    if (options.memo == NULL)
        options.memo = inherited.memo;
    if (options.parent == NULL)
        options.parent = inherited.parent;
    options.flags |= inherited.flags;
    return options;
}

/* Who is told of a run's events. It is all zero if nobody is. */
typedef struct {
    sn_event_handler *handler;
    void *data;
} event_listener;

/* Serves a session that has one run, and returns that run's result. */
static sn_value *serve_until_done(sn_session *session, sn_runtime *runtime, sn_value *memo,
                                  event_listener listener) {
    enum { NO_TIME_LIMIT = -1 };
    for (;;) {
        sn_request *request = sn_session_next(session);
        if (request == NULL)
            sn_session_wait(session, NO_TIME_LIMIT);
        else if (request->kind == SN_REQUEST_DONE)
            return retain(request->args);
        else if (request->kind != SN_REQUEST_EVENT)
            serve_request(session, runtime, memo, request);
        else if (listener.handler != NULL && !listener.handler(request->args, listener.data))
            return skipped();
    }
}

sn_value *sn_stream(sn_runtime *runtime, sn_ir *ir, sn_value *args, const sn_run_options *options,
                    sn_event_handler *handler, void *data) {
    if (runtime == NULL)
        runtime = inherited.runtime;
    sn_session *session = sn_session_new(runtime);
    if (session == NULL)
        return out_of_memory();

    sn_run_options all_options = with_inherited(options);
    if (handler != NULL)
        all_options.flags |= SN_RUN_EVENTS;
    event_listener listener = {.handler = handler, .data = data};
    sn_value *result = out_of_memory();
    if (sn_exec_start(sn_session_exec(session), ir, args, &all_options) != NULL)
        result = serve_until_done(session, runtime, all_options.memo, listener);
    sn_session_free(session);
    return result;
}

sn_value *sn_call(sn_runtime *runtime, sn_ir *ir, sn_value *args, const sn_run_options *options) {
    return sn_stream(runtime, ir, args, options, NULL, NULL);
}

sn_value *sn_bind(sn_builder *builder, sn_prim *prim, sn_value *tree, sn_value *params) {
    if (prim == NULL)
        return sn_fail(SN_FAULT_KEY, "there is no such primitive");
    if (builder != NULL)
        return bind_traced(builder, prim, tree, params);

    /* Most primitives need no executor: the engine computes them, or one host function does. */
    sn_value *result = sn_compute(prim, tree, params);
    if (result != NULL)
        return result;
    sn_value *implementation = prim->rules[SN_RULE_IMPL];
    if (!prim->control && implementation != NULL)
        return sn_host_call(implementation, NULL, tree, params);

    sn_ir *ir = sn_ir_of(prim, tree, params);
    result = sn_call(NULL, ir, empty_tuple(), NULL);
    release(ir);
    return result;
}
