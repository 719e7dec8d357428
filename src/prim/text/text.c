/* Checking and reading the operands of the primitives on text. */
#include "prim/text/text.h"
#include <string.h>

sn_value *wrong_text(sn_value *const *in, size_t position) {
    if (in[position]->kind == SN_TEXT || is_zero(in[position]))
        return NULL;
    return wrong_type(in, position, TYPE_TEXT);
}

sn_value *wrong_texts(const sn_eqn *eqn, sn_value *const *in) {
    for (size_t i = 0; i < eqn->in_count; i++) {
        sn_value *failure = wrong_text(in, i);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

sn_value *type_from_texts(const sn_eqn *eqn, sn_value *const *in, size_t count,
                          sn_type *result_type) {
    sn_value *failure = check_operand_count(eqn, count);
    if (failure != NULL)
        return failure;
    failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;
    return result_type;
}

const sn_value *text_operand(const sn_value *operand) {
    static const sn_value empty_text = {.kind = SN_TEXT, .bytes = ""};
    if (operand->kind != SN_TEXT)
        return &empty_text;
    return operand;
}

const char *find_text(const sn_value *text, const char *from, const sn_value *part) {
    /* C libraries disagree on where memmem finds an empty part. */
    if (part->length == 0)
        return from;
    return memmem(from, (size_t)(text_end(text) - from), part->bytes, part->length);
}

sn_value *text_between(const char *start, const char *end) {
    return text_trusted(start, (size_t)(end - start));
}
