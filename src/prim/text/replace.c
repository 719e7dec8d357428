/* replace (text, old, new): the text with `new` in place of each `old`. */
#include "prim/text/text.h"

/* The positions of the operands. */
enum { TEXT, OLD, NEW, OPERAND_COUNT };

/* Checks the operands while a program is traced, and returns the result's type or a failure. */
static sn_value *replace_type(const sn_eqn *eqn, sn_value *const *in) {
    return type_from_texts(eqn, in, OPERAND_COUNT, TYPE_TEXT);
}

/* Borrows the operands of a run, and returns the result or a failure, which the caller owns. */
static sn_value *replace_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;
    const sn_value *text = text_operand(in[TEXT]);
    const sn_value *old_part = text_operand(in[OLD]);
    const sn_value *new_part = text_operand(in[NEW]);
    if (old_part->length == 0)
        return sn_fail(SN_FAULT_VALUE, "replace: the text to replace is empty");

    buffer replaced = {0};
    const char *rest = text->bytes;
    const char *found = find_text(text, rest, old_part);
    while (found != NULL) {
        buffer_add(&replaced, rest, (size_t)(found - rest));
        buffer_add(&replaced, new_part->bytes, new_part->length);
        rest = found + old_part->length;
        found = find_text(text, rest, old_part);
    }
    buffer_add(&replaced, rest, (size_t)(text_end(text) - rest));
    return buffer_finish(&replaced);
}

/* prim/registry.c lists this record. */
sn_prim replace_prim = {
    .name = "replace",
    .type = replace_type,
    .eval = replace_eval,
    .eval_column = eval_each_row,
    NOTE_RULES,
};
