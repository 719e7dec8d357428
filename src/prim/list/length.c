/* length (list or text): the number of items, or of characters. */
#include "prim/list/list.h"
#include "value/characters.h"

enum { SEQUENCE };

static sn_value *length_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (is_text_like(in[SEQUENCE]))
        return TYPE_INT;
    sn_type *item_type = list_item_type(in[SEQUENCE]);
    if (failed(item_type))
        return item_type;
    return TYPE_INT;
}

static sn_value *length_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *sequence = in[SEQUENCE];
    if (sequence->kind == SN_TEXT)
        return sn_int((int64_t)text_character_count(sequence));
    return sn_int((int64_t)sn_length(sequence));
}

sn_prim length_prim = {
    .name = "length",
    .shape = one_operand,
    .type = length_type,
    .eval = length_eval,
    .eval_column = eval_each_row,
    .passes = passes_steering,
    .pull = pull_as_note,
};
