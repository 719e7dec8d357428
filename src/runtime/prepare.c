/* Looks for a call's reply in the journal, and else writes its body. */
#include "runtime/prepare.h"
#include "exec/deferral.h"
#include "exec/exec.h"
#include "ir/ir.h"
#include "journal/about.h"
#include "model/reply.h"
#include "model/usual_order.h"
#include "provider/body.h"
#include "runtime/batch/batches.h"
#include "runtime/forecast.h"
#include "runtime/registrar.h"
#include "runtime/runtime.h"
#include "value/repr.h"
#include <string.h>

/* ---- The journal ---- */

/* Sets `*key` to the digest of a call with this request. Returns NULL or a failure. */
static sn_value *digest_request(const model_call *call, const sn_value *request, digest *key) {
    /* Stored journals depend on this text, so it must never change. */
    buffer key_text = {0};
    buffer_string(&key_text, call->route->target.url->bytes);
    buffer_char(&key_text, '\n');
    buffer_repr(&key_text, request);
    bool is_whole = !key_text.exhausted;
    if (is_whole)
        *key = sha256(key_text.bytes, key_text.size);
    buffer_free(&key_text);
    if (!is_whole)
        return out_of_memory();
    return NULL;
}

/* Returns a call's request as the first release had it: in the order written, and with the fields
 * that the equation's param `former` has, since a schema said less of a class then. */
static sn_value *former_request(const model_call *call) {
    const sn_value *fields = eqn_param(call->session.request->eqn, "former");
    sn_value *request = retain(call->request.record);
    if (fields == NULL || fields->kind != SN_RECORD)
        return request;
    for (size_t i = 0; i < fields->length; i++) {
        const char *name = sn_as_text(record_key(fields, i));
        replace_value(&request, record_with(request, name, fields->items[i]));
    }
    return request;
}

/* Sets a call's key. Older journals have the digest of the former request, so if that is another,
 * it goes to `*older_key` and the query points there. Returns NULL or a failure. */
static sn_value *set_keys(model_call *call, reply_query *query, digest *older_key) {
    sn_value *usual = request_in_usual_order(call->request.record);
    if (failed(usual))
        return usual;
    sn_value *former = former_request(call);
    if (failed(former)) {
        release(usual);
        return former;
    }

    sn_value *failure = digest_request(call, usual, &call->identity.key);
    if (failure == NULL && usual != former) {
        failure = digest_request(call, former, older_key);
        query->older_key = older_key;
    }
    release(former);
    release(usual);
    return failure;
}

/* Sets the rest of what a call is looked up by. Returns NULL or a failure. */
static sn_value *identify_call(const runtime_view *view, model_call *call) {
    const sn_request *request = call->session.request;
    call_identity *identity = &call->identity;
    sn_value *address = sn_request_address(request);
    if (failed(address))
        return address;
    identity->address = address;
    identity->about = describe_input(run_options(request->run)->about);
    identity->replaces = view->replaces;
    identity->inside_attempt = (request->flags & SN_RUN_ATTEMPTED) != 0;
    identity->replay_failures = view->replay_failures;
    return NULL;
}

/* An earlier release stored as good some replies that did not finish. */
static bool is_unusable_reply(sn_value *result) {
    if (result == NULL || failed(result))
        return false;
    model_reply reply = model_reply_of(result);
    sn_value *failure = model_reply_failure(&reply);
    bool is_unusable = failure != NULL;
    release(failure);
    return is_unusable;
}

/* A sample serves one call, but an embedding serves all that ask for it. */
static sn_value *look_up(const runtime_parts *runtime, const model_call *call, reply_query *query) {
    journal *stored = runtime->core->journal;
    replay_state *replay = &runtime->view->replay;
    if (call->session.is_embedding) {
        reply_state worst_state = query->failed_too ? REPLY_FAILED : REPLY_GOOD;
        return journal_find(stored, &query->key, replay->floor, worst_state);
    }

    query->is_early = replay->horizon > replay->floor && request_is_early(call->session.request);
    sn_value *result = journal_recall(stored, replay, query);
    while (!query->failed_too && is_unusable_reply(result))
        replace_value(&result, journal_recall(stored, replay, query));
    return result;
}

/* Returns the stored result of a call, or NULL if there is none, or a failure. */
static sn_value *recall_result(const runtime_parts *runtime, model_call *call) {
    reply_query query = {.keeps_reading = true};
    digest older_key;
    sn_value *failure = set_keys(call, &query, &older_key);
    if (failure == NULL)
        failure = register_rows(*runtime, call->session.request);
    if (failure == NULL)
        failure = identify_call(runtime->view, call);
    if (failure != NULL)
        return failure;

    runtime_core *core = runtime->core;
    const call_identity *identity = &call->identity;
    query.key = identity->key;
    query.address = identity->address;
    query.about = identity->about;
    query.failed_too = identity->inside_attempt || identity->replay_failures;
    query.replay_only = (call->session.request->flags & SN_RUN_REPLAY) != 0;

    sn_value *result = look_up(runtime, call, &query);
    call->session.must_wait = query.must_wait;

    /* A failure that ends the run is the journal's own, since no such failure is stored. */
    call->tally.was_replayed = result != NULL && !(failed(result) && ends_run(result));
    if (call->tally.was_replayed)
        core_count(core, &core->stats.replayed);
    return result;
}

/* Sets what the journal keeps only for people to read. A replayed call is spared this. */
static void label_call(model_call *call) {
    const sn_request *request = call->session.request;
    sn_value *name = eqn_param(request->eqn, "name");
    if (name != NULL && name->kind == SN_TEXT)
        call->identity.name = retain(name);
}

/* ---- Calls that the journal cannot answer ---- */

/* Prompts start alike if their first messages are equal. A lone message differs for each row, but
 * those of one equation come from one template. */
static uint64_t hash_opening(const model_call *call) {
    const sn_value *messages = call->request.messages;
    if (item_count(messages) > 1)
        return value_hash(messages->items[0]);
    return (uintptr_t)call->session.request->eqn;
}

/* Returns what a dry run shows of a call, or NULL for want of memory. It holds no key. */
static sn_value *describe_request(const model_call *call) {
    model_target target = target_in_use(&call->route->target, call->quirks);
    sn_value *url = text_trusted(target.url->bytes, (size_t)target_shown_url_size(&target));
    sn_value *description = sn_build("{s:o, s:v}", "url", url, "body", call->body);
    if (failed(description)) {
        release(description);
        return NULL;
    }
    return description;
}

static bool is_recall(const model_call *call) {
    return (call->session.request->flags & RUN_RECALL) != 0;
}

/* Counts a call that may not be sent, and returns its failure, unless a batch has answered it. */
static sn_value *withhold_call(const runtime_parts *runtime, model_call *call) {
    runtime_core *core = runtime->core;
    bool is_in_open_batch = false;
    sn_value *collected = NULL;
    if (runtime->view->offline)
        collected = batches_peek(runtime, call, &is_in_open_batch);
    if (collected != NULL) {
        call->tally.was_replayed = true;
        core_count(core, &core->stats.replayed);
        return collected;
    }
    if (is_recall(call))
        return sn_fail(SN_FAULT_WITHHELD, "the journal has no answer to this call");

    pthread_mutex_lock(&core->lock);
    if (core->stats.withheld == 0)
        core->stats.first_request = describe_request(call);
    core->stats.withheld++;
    if (!is_in_open_batch)
        forecast_add(&core->stats.withheld_cost, call);
    pthread_mutex_unlock(&core->lock);

    const char *reason = "feedback needs the answer that was given";
    if (runtime->view->offline)
        reason = "the run is offline";
    return sn_fail(SN_FAULT_WITHHELD, "the journal has no answer to this call, and %s", reason);
}

sn_value *prepare_call(const runtime_parts *runtime, model_call *call) {
    if (runtime->core->journal != NULL) {
        sn_value *result = recall_result(runtime, call);
        if (result != NULL || call->session.must_wait)
            return result;
        label_call(call);
    }

    call->opening_hash = hash_opening(call);
    call->quirks = call->route->quirks;
    call->body = request_body(&call->route->target, &call->request, call->quirks);
    if (failed(call->body))
        return retain(call->body);

    if (runtime->view->offline || (call->session.request->flags & SN_RUN_REPLAY))
        return withhold_call(runtime, call);
    return journal_check_writable(runtime->core->journal);
}
