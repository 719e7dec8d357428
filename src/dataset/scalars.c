/* Reading a truth or a number out of a cell's text. What could be misread is refused. */
#include "dataset/scalars.h"
#include "base/ascii.h"
#include "base/unicode.h"
#include "dataset/cell.h"
#include "value/repr.h"
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* ---- Truths ---- */

static const struct {
    const char *word;
    bool truth;
} truth_words[] = {
    {"false", false}, {"true", true}, {"no", false}, {"yes", true},
    {"n", false},     {"y", true},    {"0", false},  {"1", true},
};

sn_value *bool_in_cell(sn_value *text) {
    const char *start = after_spaces(text->bytes);
    const char *end = text->bytes + text->length;
    for (size_t i = 0; i < COUNT_OF(truth_words); i++) {
        size_t size = strlen(truth_words[i].word);
        if (strncasecmp(start, truth_words[i].word, size) == 0 && after_spaces(start + size) == end)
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
    {"\xe2\x88\x92", '-'}, /* The minus sign. */
    {"\xe2\x80\xaf", ' '}, /* The narrow no-break space. */
    {NO_BREAK_SPACE, ' '},
};

/* Returns the next byte of a number as a keyboard would give it, and moves the cursor on. */
static char next_plain_byte(const char **cursor) {
    for (size_t i = 0; i < COUNT_OF(typeset_characters); i++) {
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

/* Rewrites an unsigned number with a decimal point and no thousands marks. Returns false if it has
 * one comma before three digits, which could be either kind of mark. */
static bool normalize_marks(char *digits) {
    char thousands_mark = find_thousands_mark(digits);
    if (thousands_mark != '\0')
        remove_all(digits, thousands_mark);

    char *comma = strchr(digits, ',');
    if (comma == NULL)
        return true;
    bool may_mark_thousands =
        thousands_mark == '\0' && digits[0] != '0' && leading_digits(comma + 1) == DIGITS_PER_GROUP;
    if (may_mark_thousands)
        return false;
    *comma = '.';
    return true;
}

/* Parses a number from its sign and the rest of it. Returns NULL if that is no number, and fails
 * only for memory. JSON's parser does the work, because it is the same in every locale. */
static sn_value *parse_number(bool negative, const char *digits) {
    /* JSON allows no zeros before a whole part, and wants one before a bare point. */
    while (digits[0] == '0' && is_digit(digits[1]))
        digits++;
    /* The parser would accept these after a plus sign, which it does not get to see. */
    if (digits[0] == '-' || digits[0] == ' ')
        return NULL;

    char json[sizeof "-0" + MAX_NUMBER_SIZE] = "";
    size_t size = 0;
    if (negative)
        json[size++] = '-';
    if (digits[0] == '.')
        json[size++] = '0';
    snprintf(json + size, sizeof json - size, "%s", digits);

    sn_value *number = sn_from_json(json, strlen(json));
    if (number->kind == SN_INT || number->kind == SN_FLOAT || number == out_of_memory())
        return number;
    release(number);
    return NULL;
}

sn_value *number_in_cell(sn_value *text) {
    char plain[MAX_NUMBER_SIZE];
    if (!copy_plain(text, plain))
        return retain(text);

    bool negative = plain[0] == '-';
    char *digits = plain;
    if (negative || plain[0] == '+')
        digits++;
    if (!normalize_marks(digits))
        return sn_fail(SN_FAULT_VALUE,
                       ": %s is ambiguous; write numbers with a decimal point and no thousands "
                       "marks",
                       SHOW(text));

    sn_value *number = parse_number(negative, digits);
    if (number == NULL)
        return retain(text);
    return number;
}
