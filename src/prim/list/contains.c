/* contains (list or text, part) {by_key}: whether a list has that item, or a text has that text in
 * it. With `by_key`, a whole that proves to be a record is searched for a key, as in Python. */
#include "prim/list/list.h"
#include "prim/text/text.h"

enum { WHOLE, PART };

static sn_value *contains_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (is_text_like(in[WHOLE])) {
        sn_value *failure = wrong_type(in, PART, TYPE_TEXT);
        if (failure != NULL)
            return failure;
        return TYPE_BOOL;
    }

    sn_type *item_type = list_item_type(in[WHOLE]);
    if (failed(item_type))
        return item_type;
    return TYPE_BOOL;
}

static sn_value *contains_eval(const sn_eqn *eqn, sn_value *const *in) {
    const sn_value *whole = in[WHOLE];
    const sn_value *part = in[PART];
    if (whole->kind == SN_RECORD && eqn_flag(eqn, "by_key"))
        return sn_bool(sn_lookup(whole, part) != NULL);
    if (whole->kind != SN_TEXT)
        return sn_bool(has_item(whole, part));
    if (part->kind == SN_TEXT || part->kind == SN_BYTES)
        return sn_bool(find_text(whole, whole->bytes, part) != NULL);
    /* Whatever has no length, as a zero has none, counts as the empty text, which is in any. */
    return sn_bool(sn_length(part) == 0);
}

sn_prim contains_prim = {
    .name = "contains",
    .shape = two_operands,
    .type = contains_type,
    .eval = contains_eval,
    .eval_column = eval_each_row,
    .passes = passes_steering,
    .pull = pull_as_note,
};
