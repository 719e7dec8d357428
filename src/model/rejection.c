/* Writes and recognises rejections. Their words are part of requests, and so of journals' keys. */
#include "model/rejection.h"
#include "base/ascii.h"
#include "model/request.h"
#include "value/repr.h"
#include "value/value.h"

static const char opening[] = "That answer has been rejected: ";

enum { MESSAGES_PER_REJECTION = 2 };

sn_value *with_rejection(sn_value *messages, const sn_value *rejection) {
    sn_value *answer = sn_field(rejection, "answer");
    const sn_value *reason = sn_field(rejection, "reason");
    if (answer == NULL || answer->kind != SN_TEXT || reason == NULL || reason->kind != SN_TEXT) {
        release(messages);
        return sn_fail(SN_FAULT_TYPE, "a rejection has an answer and a reason, but is %s",
                       SHOW(rejection));
    }

    buffer text = {0};
    buffer_string(&text, opening);
    buffer_add(&text, reason->bytes, reason->length);
    buffer_string(&text, "\nMend that, and answer again with JSON only.");
    sn_value *content = buffer_finish(&text);
    messages =
        list_append(messages, sn_build("{s:s, s:v}", "role", "assistant", "content", answer));
    return list_append(messages, sn_build("{s:s, s:o}", "role", "user", "content", content));
}

static bool tells_of_rejection(const sn_value *message) {
    return has_role(message, "user") &&
           has_prefix(sn_as_text(sn_field(message, "content")), opening);
}

size_t count_before_rejections(const sn_value *messages) {
    size_t count = item_count(messages);
    while (count > MESSAGES_PER_REJECTION && tells_of_rejection(messages->items[count - 1]))
        count -= MESSAGES_PER_REJECTION;
    return count;
}
