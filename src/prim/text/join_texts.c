/* join_texts (parts, separator): a list of texts as one, with the separator between each two. */
#include "prim/text/text.h"

enum { PARTS, SEPARATOR };

static sn_value *wrong_operands(sn_value *const *in) {
    sn_value *failure = wrong_type(in, PARTS, type_list(TYPE_TEXT));
    if (failure != NULL)
        return failure;
    return wrong_text(in, SEPARATOR);
}

static sn_value *join_texts_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_operands(in);
    if (failure != NULL)
        return failure;
    return TYPE_TEXT;
}

static sn_value *join_texts_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_operands(in);
    if (failure != NULL)
        return failure;
    const sn_value *parts = in[PARTS];
    const sn_value *separator = text_operand(in[SEPARATOR]);

    buffer joined = {0};
    for (size_t i = 0; i < item_count(parts); i++) {
        if (i > 0)
            buffer_add(&joined, separator->bytes, separator->length);
        const sn_value *part = text_operand(parts->items[i]);
        buffer_add(&joined, part->bytes, part->length);
    }
    return buffer_finish(&joined);
}

sn_prim join_texts_prim = {
    .name = "join_texts",
    .shape = two_operands,
    .type = join_texts_type,
    .eval = join_texts_eval,
    .eval_column = eval_each_row,
    .passes = passes_first,
    NOTE_RULES,
};
