/* lower (text), upper (text), title (text) and capitalize (text): the text in that case. */
#include "base/letter_case.h"
#include "prim/text/text.h"

enum { TEXT, OPERAND_COUNT };

static sn_value *case_type(const sn_eqn *eqn, sn_value *const *in) {
    return type_from_texts(eqn, in, OPERAND_COUNT, TYPE_TEXT);
}

static sn_value *change_case(const sn_eqn *eqn, sn_value *const *in,
                             void (*write_in_case)(buffer *out, const char *utf8, size_t size)) {
    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;
    const sn_value *text = text_operand(in[TEXT]);

    buffer changed = {0};
    write_in_case(&changed, text->bytes, text->length);
    return buffer_finish(&changed);
}

static sn_value *lower_eval(const sn_eqn *eqn, sn_value *const *in) {
    return change_case(eqn, in, buffer_lower_text);
}

static sn_value *upper_eval(const sn_eqn *eqn, sn_value *const *in) {
    return change_case(eqn, in, buffer_upper_text);
}

static sn_value *title_eval(const sn_eqn *eqn, sn_value *const *in) {
    return change_case(eqn, in, buffer_title_text);
}

static sn_value *capitalize_eval(const sn_eqn *eqn, sn_value *const *in) {
    return change_case(eqn, in, buffer_capitalized_text);
}

sn_prim lower_prim = {
    .name = "lower",
    .type = case_type,
    .eval = lower_eval,
    .eval_column = eval_each_row,
    NOTE_RULES,
};

sn_prim upper_prim = {
    .name = "upper",
    .type = case_type,
    .eval = upper_eval,
    .eval_column = eval_each_row,
    NOTE_RULES,
};

sn_prim title_prim = {
    .name = "title",
    .type = case_type,
    .eval = title_eval,
    .eval_column = eval_each_row,
    NOTE_RULES,
};

sn_prim capitalize_prim = {
    .name = "capitalize",
    .type = case_type,
    .eval = capitalize_eval,
    .eval_column = eval_each_row,
    NOTE_RULES,
};
