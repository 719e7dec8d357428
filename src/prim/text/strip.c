/* strip (text, characters): the text without any of those characters at either end. If none are
 * given, it strips white space. */
#include "base/unicode.h"
#include "prim/text/text.h"
#include <string.h>

enum { TEXT, CHARACTERS, OPERAND_COUNT };

static sn_value *strip_type(const sn_eqn *eqn, sn_value *const *in) {
    return type_from_texts(eqn, in, OPERAND_COUNT, TYPE_TEXT);
}

/* Moves the cursor past one character, and returns whether that is one to strip. */
static bool next_is_stripped(const char **cursor, const sn_value *characters) {
    const char *start = *cursor;
    uint32_t character = next_character(cursor);
    if (characters->length == 0)
        return is_space(character);
    /* In UTF-8 the bytes of one character never occur inside or across others. */
    return memmem(characters->bytes, characters->length, start, (size_t)(*cursor - start)) != NULL;
}

static sn_value *strip_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;
    const sn_value *text = text_operand(in[TEXT]);
    const sn_value *characters = text_operand(in[CHARACTERS]);

    const char *start = text->bytes;
    const char *end = text_end(text);
    while (start < end) {
        const char *cursor = start;
        if (!next_is_stripped(&cursor, characters))
            break;
        start = cursor;
    }
    while (start < end) {
        const char *last = end - 1;
        while (last > start && is_continuation_byte(*last))
            last--;
        const char *cursor = last;
        if (!next_is_stripped(&cursor, characters))
            break;
        end = last;
    }
    return text_between(start, end);
}

sn_prim strip_prim = {
    .name = "strip",
    .type = strip_type,
    .eval = strip_eval,
    .eval_column = eval_each_row,
    .passes = passes_first,
    NOTE_RULES,
};
