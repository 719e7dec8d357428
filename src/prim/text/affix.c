/* startswith (text, affix) and endswith (text, affix): whether it has the affix at that end. */
#include "prim/text/text.h"
#include <string.h>

enum { TEXT, AFFIX, OPERAND_COUNT };

typedef enum { AT_START, AT_END } affix_place;

static sn_value *affix_type(const sn_eqn *eqn, sn_value *const *in) {
    return type_from_texts(eqn, in, OPERAND_COUNT, TYPE_BOOL);
}

static sn_value *has_affix(const sn_eqn *eqn, sn_value *const *in, affix_place place) {
    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;
    const sn_value *text = text_operand(in[TEXT]);
    const sn_value *affix = text_operand(in[AFFIX]);
    if (affix->length > text->length)
        return sn_bool(false);

    const char *compared = text->bytes;
    if (place == AT_END)
        compared = text_end(text) - affix->length;
    return sn_bool(memcmp(compared, affix->bytes, affix->length) == 0);
}

static sn_value *startswith_eval(const sn_eqn *eqn, sn_value *const *in) {
    return has_affix(eqn, in, AT_START);
}

static sn_value *endswith_eval(const sn_eqn *eqn, sn_value *const *in) {
    return has_affix(eqn, in, AT_END);
}

sn_prim startswith_prim = {
    .name = "startswith",
    .type = affix_type,
    .eval = startswith_eval,
    .eval_column = eval_each_row,
    .passes = passes_steering,
    NOTE_RULES,
};

sn_prim endswith_prim = {
    .name = "endswith",
    .type = affix_type,
    .eval = endswith_eval,
    .eval_column = eval_each_row,
    .passes = passes_steering,
    NOTE_RULES,
};
