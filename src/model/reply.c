/* Reads a reply into a model_reply, and says whether it can be used. */
#include "model/reply.h"
#include "value/repr.h"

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

sn_value *model_reply_failure(const model_reply *reply) {
    if (sn_length(reply->refusal) > 0)
        return sn_fail(SN_FAULT_MODEL, "the model refused: %s", SHOW(reply->refusal));
    if (text_is(reply->finish, "length"))
        return sn_fail(SN_FAULT_MODEL, "the reply was cut off at its length limit; raise "
                                       "max_tokens, or shorten the prompt");
    if (text_is(reply->finish, "content_filter"))
        return sn_fail(SN_FAULT_MODEL, "the provider's content filter refused the reply");

    bool has_text = reply->text != NULL && reply->text->kind == SN_TEXT;
    if (!has_text && reply->tool_call_count == 0)
        return sn_fail(SN_FAULT_MODEL, "the reply has no text: %s", SHOW(reply->record));
    return NULL;
}
