/* Reading a truth or a number out of a cell's text. What could be misread is refused. */
#include "dataset/scalars.h"
#include "base/ascii.h"
#include "base/unicode.h"
#include "dataset/cell.h"
#include "value/json.h"
#include "value/json_mend.h"
#include "value/text_mark.h"
#include "value/type.h"
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* ---- Truths ---- */

static const struct {
    const char *word;
    bool truth;
} truth_words[] = {
    {"false", false}, {"true", true}, {"no", false}, {"yes", true},  {"n", false},
    {"y", true},      {"0", false},   {"1", true},   {"0.0", false}, {"1.0", true},
};

/* Whether a text is `word` in any case, with nothing but spaces around it. */
static bool spells(const sn_value *text, const char *word) {
    const char *start = after_spaces(text->bytes);
    size_t size = strlen(word);
    return strncasecmp(start, word, size) == 0 &&
           after_spaces(start + size) == text->bytes + text->length;
}

sn_value *bool_in_cell(sn_value *text) {
    for (size_t i = 0; i < COUNT_OF(truth_words); i++) {
        if (spells(text, truth_words[i].word))
            return sn_bool(truth_words[i].truth);
    }
    return retain(text);
}

/* ---- Numbers ---- */

enum {
    MAX_NUMBER_SIZE = 400, /* With its NUL. The largest float has 309 digits. */
    DIGITS_PER_GROUP = 3
};

/* What typesetting puts in a number, and the ASCII for each. */
static const struct {
    const char *utf8;
    char ascii;
} typeset_characters[] = {
    {"\xe2\x88\x92", '-'},  /* The minus sign. */
    {"\xe2\x80\xaf", ' '},  /* The narrow no-break space. */
    {"\xe2\x80\x89", ' '},  /* The thin space. */
    {"\xe2\x80\x99", '\''}, /* The apostrophe that marks thousands in Switzerland. */
    {NO_BREAK_SPACE, ' '},
};

/* Returns the next byte of a number as a keyboard would give it, and moves the cursor on. */
static char next_plain_byte(const char **cursor) {
    bool is_ascii = (unsigned char)**cursor < FIRST_NON_ASCII;
    for (size_t i = 0; i < COUNT_OF(typeset_characters) && !is_ascii; i++) {
        size_t size = strlen(typeset_characters[i].utf8);
        if (strncmp(*cursor, typeset_characters[i].utf8, size) == 0) {
            *cursor += size;
            return typeset_characters[i].ascii;
        }
    }

    char byte = **cursor;
    (*cursor)++;
    /* A NUL must not hide what follows it, so it becomes something that no number has. */
    if (byte == '\0')
        return '?';
    return byte;
}

/* Copies a text to `plain` without the spaces around it, and with ASCII for what is typeset.
 * Returns false if it is too long to be a number. */
static bool copy_plain(const sn_value *text, char plain[static MAX_NUMBER_SIZE]) {
    const char *cursor = after_spaces(text->bytes);
    const char *end = text->bytes + text->length;
    size_t size = 0;
    while (after_spaces(cursor) < end) {
        if (size + 1 == MAX_NUMBER_SIZE)
            return false;
        plain[size] = next_plain_byte(&cursor);
        size++;
    }
    plain[size] = '\0';
    return true;
}

static size_t leading_digits(const char *text) { return strspn(text, "0123456789"); }

static bool is_decimal_mark(char byte) { return byte == '.' || byte == ','; }

static bool is_thousands_mark(char byte) {
    return is_decimal_mark(byte) || byte == ' ' || byte == '\'';
}

/* Returns the mark between an unsigned number's thousands, if it cannot be a decimal mark: as in
 * 1,234.5 and 1.234,5 and 1,234,567 and 1 234. Otherwise it returns NUL. */
static char find_thousands_mark(const char *digits) {
    size_t first_group_size = leading_digits(digits);
    const char *rest = digits + first_group_size;
    char mark = *rest;
    if (first_group_size == 0 || first_group_size > DIGITS_PER_GROUP || !is_thousands_mark(mark))
        return '\0';

    size_t mark_count = 0;
    while (*rest == mark && leading_digits(rest + 1) == DIGITS_PER_GROUP) {
        rest += 1 + DIGITS_PER_GROUP;
        mark_count++;
    }
    if (mark_count == 0)
        return '\0';

    bool decimals_follow = is_decimal_mark(*rest) && *rest != mark;
    if (decimals_follow)
        return mark;
    bool may_be_decimal_mark = mark_count == 1 && is_decimal_mark(mark);
    if (*rest != '\0' || may_be_decimal_mark)
        return '\0';
    return mark;
}

static void remove_all(char *text, char unwanted) {
    char *kept = text;
    for (const char *at = text; *at != '\0'; at++) {
        if (*at != unwanted) {
            *kept = *at;
            kept++;
        }
    }
    *kept = '\0';
}

/* Whether an unsigned number has one `mark`, which could be of either kind, as in 12.000. */
static bool is_mark_doubtful(const char *digits, char mark) {
    size_t group_size = leading_digits(digits);
    if (group_size == 0 || group_size > DIGITS_PER_GROUP || digits[0] == '0')
        return false;
    const char *rest = digits + group_size;
    return rest[0] == mark && leading_digits(rest + 1) == DIGITS_PER_GROUP &&
           rest[1 + DIGITS_PER_GROUP] == '\0';
}

/* Rewrites an unsigned number with a decimal point and no thousands marks. */
static void normalize_marks(char *digits) {
    char thousands_mark = find_thousands_mark(digits);
    if (thousands_mark != '\0')
        remove_all(digits, thousands_mark);

    char *comma = strchr(digits, ',');
    if (comma != NULL)
        *comma = '.';
}

static char *after_sign(char *plain) {
    if (plain[0] == '-' || plain[0] == '+')
        return plain + 1;
    return plain;
}

/* Parses a number from its sign and the rest of it. Returns NULL if that is no number. JSON's
 * parser does the work, because it is the same in every locale. */
static sn_value *parse_number(bool negative, const char *digits, const sn_type *type) {
    if (strcasecmp(digits, "inf") == 0 || strcasecmp(digits, "infinity") == 0)
        return sn_float(negative ? -INFINITY : INFINITY);

    /* JSON allows no zeros before a whole part, and wants one before a bare point. */
    while (digits[0] == '0' && is_digit(digits[1]))
        digits++;
    if (!is_digit(digits[0]) && digits[0] != '.')
        return NULL;

    char json[sizeof "-0.0" + MAX_NUMBER_SIZE];
    const char *sign = negative ? "-" : "";
    const char *zero = digits[0] == '.' ? "0" : "";
    snprintf(json, sizeof json, "%s%s%s", sign, zero, digits);
    if (is_long_integer(json, strlen(json))) {
        if (type == TYPE_INT)
            return sn_fail(SN_FAULT_VALUE, ": %s does not fit in an int of 64 bits", json);
        snprintf(json, sizeof json, "%s%s.0", sign, digits);
    }

    sn_value *number = json_read_any_number(json, strlen(json));
    if (number->kind == SN_INT || number->kind == SN_FLOAT || number == out_of_memory())
        return number;
    release(number);
    return NULL;
}

sn_value *number_in_cell(sn_value *text, const sn_type *type) {
    char plain[MAX_NUMBER_SIZE];
    if (!copy_plain(text, plain))
        return retain(text);

    char *digits = after_sign(plain);
    bool doubts_point = type == TYPE_INT || has_mark(text, MARK_DOUBTFUL_POINT);
    if (is_mark_doubtful(digits, ',') || (doubts_point && is_mark_doubtful(digits, '.')))
        return sn_fail(SN_FAULT_VALUE,
                       ": %s is ambiguous, since its mark may be for thousands or for decimals; "
                       "leave out thousands marks, or write other than three decimals",
                       SHOW(text));

    normalize_marks(digits);
    sn_value *number = parse_number(plain[0] == '-', digits, type);
    if (number == NULL)
        return retain(text);
    return number;
}

bool is_nan_cell(const sn_value *cell) {
    if (cell->kind == SN_TEXT)
        return spells(cell, "nan");
    return is_nan(cell);
}

/* ---- Notations ---- */

number_notation notation_of(const sn_value *text) {
    /* This runs for each cell of a table, and most show at once that they are no such number. */
    const char *start = after_spaces(text->bytes);
    if (is_ascii_letter(*start) || strpbrk(start, ".,") == NULL)
        return NOTATION_UNKNOWN;

    char plain[MAX_NUMBER_SIZE];
    if (!copy_plain(text, plain))
        return NOTATION_UNKNOWN;
    char *digits = after_sign(plain);
    if (is_mark_doubtful(digits, '.'))
        return NOTATION_DOUBTFUL_POINT;
    if (is_mark_doubtful(digits, ',') || digits[strspn(digits, "0123456789., '")] != '\0')
        return NOTATION_UNKNOWN;

    char thousands_mark = find_thousands_mark(digits);
    if (thousands_mark == '.')
        return NOTATION_DECIMAL_COMMA;
    if (thousands_mark == ',' || strchr(digits, ',') == NULL)
        return NOTATION_DECIMAL_POINT;
    return NOTATION_DECIMAL_COMMA;
}
