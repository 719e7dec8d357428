/* split (text, separator): a list of the parts between separators. An empty separator stands for
 * any run of white space, and then no part is empty. */
#include "base/unicode.h"
#include "prim/text/text.h"

enum { TEXT, SEPARATOR, OPERAND_COUNT };

static sn_value *split_type(const sn_eqn *eqn, sn_value *const *in) {
    return type_from_texts(eqn, in, OPERAND_COUNT, type_list(TYPE_TEXT));
}

static sn_value *split_at_separator(const sn_value *text, const sn_value *separator) {
    sn_value *parts = empty_list();
    const char *rest = text->bytes;
    const char *found = find_text(text, rest, separator);
    while (found != NULL) {
        parts = list_append(parts, text_between(rest, found));
        rest = found + separator->length;
        found = find_text(text, rest, separator);
    }
    return list_append(parts, text_between(rest, text_end(text)));
}

static sn_value *split_into_words(const sn_value *text) {
    sn_value *words = empty_list();
    const char *end = text_end(text);
    const char *word_start = text->bytes;
    const char *cursor = text->bytes;
    while (cursor < end) {
        const char *word_end = cursor;
        if (!is_space(next_character(&cursor)))
            continue;
        if (word_start < word_end)
            words = list_append(words, text_between(word_start, word_end));
        word_start = cursor;
    }
    if (word_start < end)
        words = list_append(words, text_between(word_start, end));
    return words;
}

static sn_value *split_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;
    const sn_value *text = text_operand(in[TEXT]);
    const sn_value *separator = text_operand(in[SEPARATOR]);

    if (separator->length == 0)
        return split_into_words(text);
    return split_at_separator(text, separator);
}

sn_prim split_prim = {
    .name = "split",
    .type = split_type,
    .eval = split_eval,
    .passes = passes_first,
    NOTE_RULES,
};
