/* When a probe is sent, and what its outcome means. */
#include "runtime/probe.h"
#include "provider/body.h"
#include "provider/embeddings.h"
#include "runtime/limits.h"

enum {
    REFUSALS_BEFORE_FIRST_PROBE = 6,
    MAX_DOUBLINGS = 5,    /* Each probe that passes doubles the refusals before the next. */
    PROBE_MAX_TOKENS = 16 /* The least that all servers take. */
};

bool is_in_doubt(const model_route *route) {
    size_t doublings = min_size(route->passed_probe_count, MAX_DOUBLINGS);
    return route->doubtful_refusal_count >= (size_t)REFUSALS_BEFORE_FIRST_PROBE << doublings;
}

bool start_probe(model_call *call, const response_outcome *outcome) {
    model_route *route = call->route;
    route->doubtful_refusal_count++;
    if (!is_in_doubt(route) || route->in_flight_count > 0)
        return false;
    call->own_refusal = retain(outcome->failure);
    replace_value(&call->body, NULL);
    return true;
}

static sn_value *probe_request(const model_target *target) {
    if (gives_embeddings(target))
        return sn_build("{s:[s], s:v}", "input", "Hello.", "model", target->name);
    return sn_build("{s:v, s:[{s:s, s:s}], s:i}", "model", target->name, "messages", "role", "user",
                    "content", "Hello.", "max_tokens", (int64_t)PROBE_MAX_TOKENS);
}

sn_value *probe_body(const model_route *route, unsigned quirks) {
    sn_value *record = probe_request(&route->target);
    if (failed(record))
        return record;
    model_request probe = model_request_of(record);
    sn_value *body = request_body(&route->target, &probe, quirks);
    release(record);
    return body;
}

/* Gives the call the body that was refused, for the journal to show. */
static void restore_body(model_call *call) {
    sn_value *body = request_body(&call->route->target, &call->request, call->quirks);
    if (failed(body))
        release(body);
    else
        replace_value(&call->body, body);
}

void end_probe(runtime_core *core, model_call *call, response_outcome *outcome) {
    if (outcome->reply.record == NULL && ends_run(outcome->failure))
        return;
    if (outcome->is_doubtful) {
        sn_value *failure = sn_fail(SN_FAULT_STOPPED, "every request is refused: %s",
                                    sn_failure_message(outcome->failure));
        replace_value(&outcome->failure, failure);
        outcome->kind = RESPONSE_RUN_FAULT;
        return;
    }

    outcome->kind = RESPONSE_ROW_FAULT;
    if (outcome->reply.record != NULL)
        account_for_reply(core, call, outcome);
    response_outcome_free(outcome);
    *outcome = (response_outcome){.kind = RESPONSE_ROW_FAULT, .failure = retain(call->own_refusal)};
    restore_body(call);
    call->route->doubtful_refusal_count = 0;
    call->route->passed_probe_count++;
}
