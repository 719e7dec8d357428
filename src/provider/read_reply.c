/* Has a protocol read a reply, and adds what is the same for all protocols. */
#include "provider/read_reply.h"
#include "model/reply.h"
#include <string.h>

/* ---- Stop sequences, for a protocol that has none ---- */

/* Returns the number of bytes before the first of the stop sequences, or else the text's length. */
static size_t size_before_stop(const sn_value *text, const sn_value *stops) {
    size_t size = text->length;
    for (size_t i = 0; i < item_count(stops); i++) {
        const sn_value *stop = stops->items[i];
        if (!is_text(stop) || stop->length == 0)
            continue;
        const char *found = memmem(text->bytes, text->length, stop->bytes, stop->length);
        if (found != NULL)
            size = min_size(size, (size_t)(found - text->bytes));
    }
    return size;
}

/* Returns the entries for the tokens that start in the first `size` bytes of the text. */
static sn_value *logprobs_before(const sn_value *logprobs, size_t size) {
    size_t count = 0;
    size_t covered = 0;
    while (count < logprobs->length && covered < size) {
        covered += sn_length(sn_field(logprobs->items[count], "token"));
        count++;
    }
    return sn_list(logprobs->items, count);
}

/* Takes a reply, and returns it as it would be if the server had stopped at a stop sequence. */
static sn_value *cut_at_stop(sn_value *record, const sn_value *stops) {
    model_reply reply = model_reply_of(record);
    if (!is_text(reply.text) || reply.tool_call_count > 0)
        return record;
    size_t size = size_before_stop(reply.text, stops);
    if (size == reply.text->length)
        return record;

    sn_value *cut = with_field(retain(record), "text", text_trusted(reply.text->bytes, size));
    if (item_count(reply.logprobs) > 0)
        cut = with_field(cut, "logprobs", logprobs_before(reply.logprobs, size));
    if (text_is(reply.finish, "length"))
        cut = with_field(cut, "finish", sn_string("stop"));
    release(record);
    return cut;
}

/* ---- Replies ---- */

/* Takes a reply, and returns it with its state, if it has any, marked as that of `maker`. */
static sn_value *with_maker(sn_value *reply, sn_value *maker) {
    sn_value *content = sn_field(reply, "state");
    if (content == NULL)
        return reply;
    return with_field(reply, "state", sn_build("{s:v, s:v}", "maker", maker, "content", content));
}

sn_value *read_reply_from(const model_target *target, const model_request *request,
                          const sn_value *json) {
    sn_value *reply = target->protocol->read_reply(json);
    if (reply == NULL)
        return NULL;
    if (request->stop != NULL && (target->protocol->quirks & QUIRK_NO_STOP))
        reply = cut_at_stop(reply, request->stop);
    return with_maker(reply, target->maker);
}
