/* sublist (list or text, start, stop): the items or characters that Python's [start:stop] takes. */
#include "prim/list/selection.h"
#include "value/characters.h"
#include "value/list_view.h"

enum { SEQUENCE, START, STOP };

static sn_value *sublist_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, START, TYPE_INT);
    if (failure != NULL)
        return failure;
    failure = wrong_type(in, STOP, TYPE_INT);
    if (failure != NULL)
        return failure;

    if (is_text_like(in[SEQUENCE]))
        return TYPE_TEXT;
    return list_like_type(in[SEQUENCE]);
}

/* It owns the sequence, so that a text can be cut in place. */
static sn_value *sublist_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *sequence = in[SEQUENCE];
    if (is_container(sequence)) {
        item_span items = span_between(in[START], in[STOP], sequence->length);
        replace_value(&sequence, list_slice(sequence, items.start, items.count));
        return sequence;
    }
    if (sequence->kind != SN_TEXT || stands_for_each_item(eqn, sequence))
        return sequence;

    item_span characters = span_between(in[START], in[STOP], text_character_count(sequence));
    return text_slice(sequence, characters.start, characters.count);
}

static void sublist_pull(derivation *rule) { selection_pull(rule, &scatter_span_prim, rule->in); }

sn_prim sublist_prim = {
    .name = "sublist",
    .shape = three_operands,
    .type = sublist_type,
    .eval = sublist_eval,
    .eval_column = eval_each_row,
    .takes_first = true,
    SELECTION_RULES,
    .pull = sublist_pull,
};
