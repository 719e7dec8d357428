/* concat (texts...): any number of texts, end to end. */
#include "prim/text/text.h"
#include <string.h>

enum { FIRST, SECOND };

static sn_value *concat_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;
    return TYPE_TEXT;
}

/* Takes `text`, and returns it with the operands after the first at its end. */
static inline sn_value *append_others(sn_value *text, sn_value *const *in, size_t count) {
    size_t added_size = 0;
    for (size_t i = SECOND; i < count; i++)
        added_size += text_operand(in[i])->length;

    size_t size = text->length;
    text = text_grow(text, added_size);
    if (failed(text))
        return text;

    for (size_t i = SECOND; i < count; i++) {
        const sn_value *part = text_operand(in[i]);
        memcpy(text->bytes + size, part->bytes, part->length);
        size += part->length;
    }
    return text;
}

/* Does the work of concat_eval when some operand is not text. */
static sn_value *concat_mixed(const sn_eqn *eqn, sn_value *const *in) {
    if (works_on_feedback(eqn)) {
        sn_value *joined = join_feedback(in, eqn->in_count, TYPE_TEXT, false);
        release(in[FIRST]);
        return joined;
    }

    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL) {
        release(in[FIRST]);
        return failure_prefixed(failure, "concat: ");
    }

    sn_value *text = in[FIRST];
    if (text->kind != SN_TEXT)
        replace_value(&text, sn_string(""));
    if (failed(text))
        return text;
    return append_others(text, in, eqn->in_count);
}

/* It owns the first operand, and appends to it in place if nobody else holds it. So a loop that
 * adds to a text takes linear time. */
static sn_value *concat_eval(const sn_eqn *eqn, sn_value *const *in) {
    if (eqn->in_count == 0)
        return sn_string("");
    if (!are_all_text(in, eqn->in_count))
        return concat_mixed(eqn, in);
    return append_others(in[FIRST], in, eqn->in_count);
}

sn_prim concat_prim = {
    .name = "concat",
    .type = concat_type,
    .eval = concat_eval,
    .takes_first = true,
    .push = push_same,
    .pull = pull_each,
};
