/* Folding the case, the spacing and the punctuation of an answer. */
#include "eval/normal_form.h"
#include "base/ascii.h"
#include "base/decimal.h"
#include "base/unicode.h"
#include "dataset/cell.h"

/* The common punctuation beyond ASCII. Scores depend on these ranges, so they must not change. */
static const struct {
    uint32_t first;
    uint32_t last;
} punctuation_ranges[] = {
    {0x00A1, 0x00BF}, /* The signs of Latin-1. */
    {0x2010, 0x205E}, /* General punctuation, such as dashes and curly quotes. */
    {0x3001, 0x303F}, /* Chinese, Japanese and Korean punctuation. */
    {0xFF0C, 0xFF0C}, /* The full-width comma. */
};

static bool is_word_character(uint32_t character) {
    if (character < FIRST_NON_ASCII)
        return is_digit((int)character) || is_ascii_letter((int)character);
    for (size_t i = 0; i < COUNT_OF(punctuation_ranges); i++) {
        if (character >= punctuation_ranges[i].first && character <= punctuation_ranges[i].last)
            return false;
    }
    return !is_space(character);
}

static bool is_not_space(uint32_t character) { return !is_space(character); }

static bool is_whole_float(const sn_value *value) {
    return value->kind == SN_FLOAT && is_exactly_whole(value->real);
}

/* A whole float is written as an int, since a column of ints with gaps often arrives as floats. */
static sn_value *answer_text(sn_value *value) {
    if (value == NULL || value->kind == SN_NONE)
        return sn_string("");
    if (failed(value))
        return retain(value);
    if (is_whole_float(value)) {
        sn_value number = {.kind = SN_INT, .integer = (int64_t)value->real};
        return cell_text(&number);
    }
    return cell_text(value);
}

/* Returns the runs of characters that `is_kept` accepts, in lower case and with spaces between. */
static sn_value *normal_form(sn_value *value, bool (*is_kept)(uint32_t character)) {
    sn_value *text = answer_text(value);
    if (failed(text))
        return text;

    buffer out = {0};
    bool after_gap = false;
    const char *cursor = sn_as_text(text);
    const char *end = cursor + sn_length(text);
    while (cursor < end) {
        uint32_t character = next_character(&cursor);
        if (!is_kept(character)) {
            after_gap = true;
            continue;
        }
        if (after_gap && out.size > 0)
            buffer_char(&out, ' ');
        buffer_lower_case(&out, character);
        after_gap = false;
    }
    release(text);
    return buffer_finish(&out);
}

sn_value *normal_text(sn_value *value) { return normal_form(value, is_not_space); }

sn_value *normal_words(sn_value *value) { return normal_form(value, is_word_character); }
