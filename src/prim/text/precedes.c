/* precedes (left, right): whether the first text comes before the second, by code points. */
#include "prim/text/text.h"
#include <string.h>

enum { LEFT, RIGHT, OPERAND_COUNT };

static sn_value *precedes_type(const sn_eqn *eqn, sn_value *const *in) {
    return type_from_texts(eqn, in, OPERAND_COUNT, TYPE_BOOL);
}

static sn_value *precedes_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;
    const sn_value *left = text_operand(in[LEFT]);
    const sn_value *right = text_operand(in[RIGHT]);

    /* UTF-8's bytes have the order of its code points. */
    int order = memcmp(left->bytes, right->bytes, min_size(left->length, right->length));
    if (order == 0)
        return sn_bool(left->length < right->length);
    return sn_bool(order < 0);
}

sn_prim precedes_prim = {
    .name = "precedes",
    .type = precedes_type,
    .eval = precedes_eval,
    .eval_column = eval_each_row,
    .passes = passes_steering,
    NOTE_RULES,
};
