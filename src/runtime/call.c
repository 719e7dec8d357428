/* Blocking calls, for callers without a loop of their own. */
#include "runtime/call.h"
#include "ir/builder.h"

/* What a call from inside a host function inherits. */
typedef struct {
    sn_runtime *runtime;
    sn_value *memo, *parent;
    unsigned flags;
} inheritance;

static _Thread_local inheritance inherited;

void serve_request(sn_session *session, sn_runtime *runtime, sn_value *memo, sn_request *r) {
    if (r->kind == SN_REQUEST_TICK)
        return;
    inheritance before = inherited;
    inherited = (inheritance){runtime, memo, sn_request_scope(r),
                              r->flags & (SN_RUN_REPLAY | SN_RUN_ATTEMPTED)};
    sn_value *reply =
        r->kind == SN_REQUEST_HOST ? sn_host_call(r->function, NULL, r->args, r->params)
        : r->kind == SN_REQUEST_EQUATION
            ? sn_bind(NULL, r->prim, r->args, r->params)
            : sn_fail(SN_FAULT_CONFIG, "a caller that answers model requests needs a session");
    release(inherited.parent);
    inherited = before;
    sn_exec_reply(sn_session_exec(session), r, reply);
    release(reply);
}

sn_value *sn_call(sn_runtime *runtime, sn_ir *ir, sn_value *args, const sn_run_options *options) {
    sn_run_options o = options ? *options : (sn_run_options){0};
    runtime = runtime ? runtime : inherited.runtime;
    o.memo = o.memo ? o.memo : inherited.memo;
    o.parent = o.parent ? o.parent : inherited.parent;
    o.flags |= inherited.flags;
    sn_session *session = sn_session_new(runtime);
    sn_value *result =
        session && sn_exec_start(sn_session_exec(session), ir, args, &o) ? NULL : out_of_memory();
    while (!result) {
        sn_request *r = sn_session_next(session);
        if (!r)
            sn_session_wait(session, -1);
        else if (r->kind == SN_REQUEST_DONE)
            result = retain(r->args);
        else
            serve_request(session, runtime, o.memo, r);
    }
    sn_session_free(session);
    return result;
}

sn_value *sn_bind(sn_builder *builder, sn_prim *prim, sn_value *tree, sn_value *params) {
    if (!prim)
        return sn_fail(SN_FAULT_KEY, "there is no such primitive");
    if (builder)
        return bind_traced(builder, prim, tree, params);
    sn_value *result = sn_compute(prim, tree, params);
    if (result)
        return result;
    if (!prim->control && prim->rules[SN_RULE_IMPL])
        return sn_host_call(prim->rules[SN_RULE_IMPL], NULL, tree, params);
    sn_ir *ir = sn_ir_of(prim, tree, params);
    return releasing(ir, sn_call(NULL, ir, empty_tuple(), NULL));
}
