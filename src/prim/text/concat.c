/* concat (texts...): any number of texts, end to end. */
#include "prim/text/text.h"

enum { FIRST, SECOND };

static sn_value *concat_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;
    return TYPE_TEXT;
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
    return text_append(text, in + SECOND, eqn->in_count - SECOND);
}

/* It owns the first operand, and appends to it in place if nobody else holds it. So a loop that
 * adds to a text takes linear time. */
static sn_value *concat_eval(const sn_eqn *eqn, sn_value *const *in) {
    if (eqn->in_count == 0)
        return sn_string("");
    if (!are_all_text(in, eqn->in_count))
        return concat_mixed(eqn, in);
    return text_append(in[FIRST], in + SECOND, eqn->in_count - SECOND);
}

static void concat_column(const column_step *step) {
    paste_columns(step, step->in, step->eqn->in_count);
}

sn_prim concat_prim = {
    .name = "concat",
    .type = concat_type,
    .eval = concat_eval,
    .eval_column = concat_column,
    .takes_first = true,
    .push = push_same,
    .pull = pull_each,
};
