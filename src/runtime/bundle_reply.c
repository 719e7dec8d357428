/* Shares out a bundle's reply, or its failure. */
#include "runtime/bundle_reply.h"
#include "model/embedding.h"
#include "provider/embeddings.h"
#include "runtime/bundle.h"
#include "runtime/dispatch.h"

/* Gives a member the count of the attempts that carried it, for the hook. */
static void copy_attempts(runtime_core *core, model_call *member, const model_call *carrier) {
    pthread_mutex_lock(&core->lock);
    member->tally.attempt_count = carrier->tally.attempt_count;
    member->tally.first_sent_at = carrier->tally.first_sent_at;
    pthread_mutex_unlock(&core->lock);
}

/* Frees a bundle and its carrier, and returns all its members. */
static call_queue disband(runtime_core *core, model_call *carrier) {
    call_queue members = {0};
    for (bundled_text *text = carrier->bundle->first; text != NULL; text = text->next)
        copy_attempts(core, text->members.first, carrier);
    bundle_dissolve(carrier->bundle, &members);
    return members;
}

/* ---- A reply ---- */

/* A server counts only the tokens of the whole request, so they are shared out by the texts' sizes.
 * This is what the texts that have not had their turn are to share. */
typedef struct {
    double bytes;
    int64_t tokens;
    double cost;
} unshared_usage;

/* Returns a text's tokens, and sets the cost of its first member. The others pay nothing. */
static int64_t take_share(runtime_core *core, unshared_usage *left, const bundled_text *text) {
    model_call *payer = text->members.first;
    double bytes = (double)payer->request.input->length;
    double part = bytes / left->bytes;
    int64_t tokens = (int64_t)((double)left->tokens * part);
    payer->cost = left->cost * part;
    left->bytes -= bytes;
    left->tokens -= tokens;
    left->cost -= payer->cost;

    bool is_cost_known = !text->bundle->carrier->tally.is_cost_unknown;
    pthread_mutex_lock(&core->lock);
    tally_reply(&payer->tally, (token_usage){.input = (double)tokens}, payer->cost, is_cost_known);
    pthread_mutex_unlock(&core->lock);
    return tokens;
}

/* Returns the vector in an item of the server's, or a failure. A server that ignores `dimensions`
 * does so for every row, so that stops the run before more is paid for. */
NEVER_NULL static sn_value *vector_for(const model_call *call, const sn_value *item) {
    sn_value *vector = embedding_of_reply(item);
    if (failed(vector))
        return vector;
    sn_value *failure = check_embedding_length(vector, call->request.dimensions, SN_FAULT_STOPPED);
    if (failure != NULL)
        replace_value(&vector, failure);
    return vector;
}

/* Stages a text's vector, and returns the reply for its members. */
NEVER_NULL static sn_value *keep_vector(runtime_core *core, const model_call *payer,
                                        sn_value *vector, int64_t tokens, double now) {
    sn_value *usage = usage_record(tokens, 0);
    sn_value *stored = with_field(embedding_packed(vector), "usage", retain(usage));
    if (failed(stored)) {
        release(usage);
        return stored;
    }
    stage_reply(core, payer, stored, REPLY_GOOD, now);
    release(stored);
    return sn_build("{s:v, s:o}", "embedding", vector, "usage", usage);
}

/* Stages what was paid for a text in vain, and returns the failure for its members. A fault of the
 * run must never be replayed. */
NEVER_NULL static sn_value *keep_failure(runtime_core *core, const model_call *payer,
                                         sn_value *cause, int64_t tokens, double now) {
    sn_value *failure = failure_prefixed(retain(cause), "%s: ", payer->route->target.name->bytes);
    sn_value *stored = sn_build("{s:s, s:o}", "error", sn_failure_message(failure), "usage",
                                usage_record(tokens, 0));
    if (!failed(stored))
        stage_reply(core, payer, stored, ends_run(failure) ? REPLY_REPLACED : REPLY_FAILED, now);
    release(stored);
    return failure;
}

static void share_reply(runtime_core *core, model_call *carrier, const model_reply *reply,
                        double now) {
    bundle *self = carrier->bundle;
    unshared_usage left = {
        .bytes = (double)self->byte_count, .tokens = reply->input_tokens, .cost = carrier->cost};
    sn_value *items = embeddings_in_order(reply->record, self->text_count);

    size_t index = 0;
    for (bundled_text *text = self->first; text != NULL; text = text->next) {
        model_call *payer = text->members.first;
        payer->sent_at = carrier->sent_at;
        int64_t tokens = take_share(core, &left, text);
        sn_value *vector = retain(items);
        if (!failed(items))
            replace_value(&vector, vector_for(payer, items->items[index]));

        sn_value *result;
        if (failed(vector))
            result = keep_failure(core, payer, vector, tokens, now);
        else
            result = keep_vector(core, payer, vector, tokens, now);
        for (model_call *call = payer; call != NULL; call = call->next)
            call->result = retain(result);
        release(result);
        release(vector);
        index++;
    }
    release(items);

    call_queue members = disband(core, carrier);
    while (!queue_is_empty(&members)) {
        model_call *call = queue_pop(&members);
        finish_call(core, call, call->result);
    }
}

/* ---- No reply ---- */

/* Whether one of the texts, or their number, may be why a request has failed. */
static bool may_pass_in_parts(const response_outcome *outcome) {
    bool is_refusal =
        outcome->kind == RESPONSE_ROW_FAULT || outcome->kind == RESPONSE_REJECTED_FIELD;
    return is_refusal && !is_transient(outcome->failure);
}

void settle_bundle(runtime_core *core, model_call *carrier, const response_outcome *outcome,
                   double now) {
    if (outcome->kind == RESPONSE_ANSWERED) {
        share_reply(core, carrier, &outcome->reply, now);
        return;
    }
    if (may_pass_in_parts(outcome) && carrier->bundle->text_count > 1) {
        if (carrier->is_abandoned)
            finish_bundle(core, carrier, sn_none());
        else if (!bundle_split(carrier->bundle))
            finish_bundle(core, carrier, out_of_memory());
        return;
    }

    double sent_at = carrier->sent_at;
    call_queue members = disband(core, carrier);
    while (!queue_is_empty(&members)) {
        model_call *call = queue_pop(&members);
        call->sent_at = sent_at;
        finish_with_outcome(core, call, outcome, now);
    }
}

void finish_bundle(runtime_core *core, model_call *carrier, sn_value *result) {
    call_queue members = disband(core, carrier);
    while (!queue_is_empty(&members))
        finish_call(core, queue_pop(&members), retain(result));
    release(result);
}
