/* Reads a reply into a model_reply, and says whether it can be used. */
#include "model/reply.h"
#include "value/repr.h"
#include "value/value.h"
#include <string.h>
#include <strings.h>

/* Returns the member of `reply` for the field `key`, or NULL if a reply has no such field. */
static sn_value **member_for(model_reply *reply, const sn_value *key) {
    if (text_is(key, "text"))
        return &reply->text;
    if (text_is(key, "finish"))
        return &reply->finish;
    if (text_is(key, "usage"))
        return &reply->usage;
    if (text_is(key, "tool_calls"))
        return &reply->tool_calls;
    if (text_is(key, "refusal"))
        return &reply->refusal;
    if (text_is(key, "logprobs"))
        return &reply->logprobs;
    if (text_is(key, "top_logprobs"))
        return &reply->top_logprobs;
    if (text_is(key, "state"))
        return &reply->state;
    return NULL;
}

model_reply model_reply_of(sn_value *record) {
    model_reply reply = {.record = record};
    if (record == NULL)
        return reply;
    if (record->kind == SN_TEXT)
        reply.text = record;
    if (!is_keyed(record))
        return reply;

    for (size_t i = 0; i < record->length; i++) {
        sn_value **member = member_for(&reply, record_key(record, i));
        if (member != NULL && *member == NULL)
            *member = record->items[i];
    }
    reply.tool_call_count = sn_length(reply.tool_calls);
    reply.input_tokens = sn_as_int(sn_field(reply.usage, "input"));
    reply.output_tokens = sn_as_int(sn_field(reply.usage, "output"));
    return reply;
}

/* ---- Replies that are no answer ---- */

typedef enum { ENDED_WHOLE, ENDED_AT_LIMIT, ENDED_BY_FILTER, ENDED_EARLY, ENDED_BY_FAULT } ending;

/* The words of all providers are here, and not in each protocol, because a reply may also come from
 * a journal or from a host's own client. */
static const struct {
    const char *word;
    ending meaning;
} bad_finishes[] = {
    {"length", ENDED_AT_LIMIT},
    {"model_length", ENDED_AT_LIMIT},
    {"max_tokens", ENDED_AT_LIMIT},
    {"max_output_tokens", ENDED_AT_LIMIT},
    {"model_context_window_exceeded", ENDED_AT_LIMIT},
    {"content_filter", ENDED_BY_FILTER},
    {"refusal", ENDED_BY_FILTER},
    {"safety", ENDED_BY_FILTER},
    {"recitation", ENDED_BY_FILTER},
    {"prohibited_content", ENDED_BY_FILTER},
    {"pause_turn", ENDED_EARLY},
    {"incomplete", ENDED_EARLY},
    {"queued", ENDED_EARLY},
    {"in_progress", ENDED_EARLY},
    {"error", ENDED_BY_FAULT},
    {"failed", ENDED_BY_FAULT},
    {"abort", ENDED_BY_FAULT},
    {"aborted", ENDED_BY_FAULT},
    {"cancelled", ENDED_BY_FAULT},
    {"insufficient_system_resource", ENDED_BY_FAULT},
    {"function_call_filter", ENDED_BY_FAULT},
    {"malformed_function_call", ENDED_BY_FAULT},
    {"schema_enforcement_failed", ENDED_BY_FAULT},
};

/* A colon and a cause may follow the word. Servers have many words for a whole answer, so one that
 * is not known passes. */
static ending ending_of(const sn_value *finish) {
    if (text_is(finish, "stop"))
        return ENDED_WHOLE; /* Nearly every reply says this, and is spared the search. */
    const char *said = sn_as_text(finish);
    size_t size = strcspn(said, ":");
    for (size_t i = 0; i < COUNT_OF(bad_finishes); i++) {
        const char *word = bad_finishes[i].word;
        if (strlen(word) == size && strncasecmp(said, word, size) == 0)
            return bad_finishes[i].meaning;
    }
    return ENDED_WHOLE;
}

const char cut_off_message[] =
    "the reply was cut off at its length limit; raise max_tokens, or shorten the prompt";

static sn_value *failure_of_finish(sn_value *finish) {
    switch (ending_of(finish)) {
    case ENDED_AT_LIMIT:
        return sn_fail(SN_FAULT_MODEL, "%s", cut_off_message);
    case ENDED_BY_FILTER:
        return sn_fail(SN_FAULT_MODEL, "the provider's content filter refused the reply%s",
                       finish->bytes + strcspn(finish->bytes, ":"));
    case ENDED_EARLY:
        return sn_fail(SN_FAULT_MODEL, "the model did not finish its reply: %s", SHOW(finish));
    case ENDED_BY_FAULT:
        return failure_new(SN_FAULT_MODEL, &(failure_info){.reason = SN_REASON_TRANSIENT},
                           "the provider gave up on the reply: %s", SHOW(finish));
    case ENDED_WHOLE:
        break;
    }
    return NULL;
}

sn_value *model_reply_failure(const model_reply *reply) {
    if (sn_length(reply->refusal) > 0)
        return sn_fail(SN_FAULT_MODEL, "the model refused: %s", SHOW(reply->refusal));
    sn_value *failure = failure_of_finish(reply->finish);
    if (failure != NULL)
        return failure;

    bool has_text = reply->text != NULL && reply->text->kind == SN_TEXT;
    if (!has_text && reply->tool_call_count == 0)
        return sn_fail(SN_FAULT_MODEL, "the reply has no text: %s", SHOW(reply->record));
    return NULL;
}
