/* question (messages): what the messages ask, as one text that can be embedded. */
#include "model/rejection.h"
#include "model/request.h"
#include "prim/retrieval/retrieval.h"

/* Appends a text on a line of its own. Any other part of a message, such as an image, is left out.
 */
static void write_part(buffer *out, const sn_value *part) {
    if (part != NULL && part->kind == SN_RECORD)
        part = sn_field(part, "text");
    if (part == NULL || part->kind != SN_TEXT)
        return;
    if (out->size > 0)
        buffer_char(out, '\n');
    buffer_add(out, part->bytes, part->length);
}

/* A call that asks again for a valid answer has the question that it had at first. */
static void write_messages(buffer *out, const sn_value *messages) {
    bool is_opening = true;
    size_t count = count_before_rejections(messages);
    for (size_t i = 0; i < count; i++) {
        const sn_value *message = messages->items[i];
        is_opening = is_opening && is_system_message(message);
        if (is_opening)
            continue;
        const sn_value *content = sn_field(message, "content");
        if (item_count(content) == 0)
            write_part(out, content);
        for (size_t j = 0; j < item_count(content); j++)
            write_part(out, content->items[j]);
    }
}

sn_value *question_text(sn_value *question) {
    buffer out = {0};
    write_part(&out, question);
    write_messages(&out, question);
    /* An empty text has no embedding, and its row must not fail for that. */
    if (out.size == 0)
        buffer_char(&out, '?');
    return buffer_finish(&out);
}

static sn_value *question_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    (void)in;
    return TYPE_TEXT;
}

static sn_value *question_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    return question_text(in[0]);
}

sn_prim question_prim = {
    .name = "question",
    .shape = one_operand,
    .type = question_type,
    .eval = question_eval,
    .passes = passes_nothing,
};
