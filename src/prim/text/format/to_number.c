/* to_int (text) and to_float (text): the number that a text spells, as Python's int and float read
 * it. Digits may be of any script and have single underscores between them, and white space may
 * stand around the number. */
#include "base/ascii.h"
#include "base/unicode.h"
#include "prim/text/format/python_repr.h"
#include "prim/text/text.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { TEXT, OPERAND_COUNT };
enum { DECIMAL = 10, LARGEST_EXPONENT = 1000000000 };

/* Python takes these for white space in a text, but not around a number. */
enum { FIRST_SEPARATOR = 0x1C, LAST_SEPARATOR = 0x1F };

/* Returns the value of a decimal digit, or -1 for any other character.
 * Unicode puts each script's digits in a row from zero to nine, though some such rows adjoin. */
static int digit_value(uint32_t character) {
    const int digits_in_row = 10;
    int count = 0;
    while (utf8proc_category((utf8proc_int32_t)character - count) == UTF8PROC_CATEGORY_ND)
        count++;
    if (count == 0)
        return -1;
    return (count - 1) % digits_in_row;
}

/* Returns the ASCII character that means the same in a number, or '?' if there is none. */
static char plain_character(uint32_t character) {
    if (character >= FIRST_SEPARATOR && character <= LAST_SEPARATOR)
        return '?';
    if (is_space(character))
        return ' ';
    int digit = digit_value(character);
    if (digit >= 0)
        return (char)('0' + digit);
    if (character == 0 || character >= FIRST_NON_ASCII)
        return '?';
    if (character >= 'A' && character <= 'Z')
        return (char)(character - 'A' + 'a');
    return (char)character;
}

/* Returns a text in lower-case ASCII, or a failure. */
static sn_value *plain_text(const sn_value *text) {
    buffer plain = {0};
    const char *cursor = text->bytes;
    while (cursor < text_end(text)) {
        char character = plain_character(next_character(&cursor));
        buffer_add(&plain, &character, 1);
    }
    return buffer_finish(&plain);
}

/* The `take_` functions move the cursor past a part of a number, and copy that to `out`. */

static void take_sign(const char **cursor, buffer *out) {
    if (**cursor != '+' && **cursor != '-')
        return;
    buffer_add(out, *cursor, 1);
    (*cursor)++;
}

/* Returns the number of digits. */
static size_t take_digits(const char **cursor, buffer *out) {
    size_t count = 0;
    while (is_digit(**cursor)) {
        buffer_add(out, *cursor, 1);
        count++;
        (*cursor)++;
        if (**cursor == '_' && is_digit((*cursor)[1]))
            (*cursor)++;
    }
    return count;
}

static bool take_word(const char **cursor, buffer *out, const char *word) {
    if (!has_prefix(*cursor, word))
        return false;
    buffer_string(out, word);
    *cursor += strlen(word);
    return true;
}

static bool take_int(const char **cursor, buffer *out) {
    take_sign(cursor, out);
    return take_digits(cursor, out) > 0;
}

/* Reads what follows the letter e, and returns whether that is an exponent. */
static bool read_exponent(const char **cursor, buffer *out, long long *exponent) {
    buffer digits = {0};
    bool is_valid = take_int(cursor, &digits);
    if (digits.exhausted)
        out->exhausted = true;
    else if (is_valid)
        *exponent = strtoll(buffer_contents(&digits), NULL, DECIMAL);
    buffer_free(&digits);

    if (*exponent > LARGEST_EXPONENT)
        *exponent = LARGEST_EXPONENT;
    if (*exponent < -LARGEST_EXPONENT)
        *exponent = -LARGEST_EXPONENT;
    return is_valid;
}

/* strtod expects the decimal point of the process's locale, so the copy has none. */
static bool take_float(const char **cursor, buffer *out) {
    take_sign(cursor, out);
    if (take_word(cursor, out, "infinity") || take_word(cursor, out, "inf"))
        return true;
    if (take_word(cursor, out, "nan"))
        return true;

    size_t whole_digits = take_digits(cursor, out);
    size_t fraction_digits = 0;
    if (**cursor == '.') {
        (*cursor)++;
        fraction_digits = take_digits(cursor, out);
    }
    long long exponent = 0;
    if (**cursor == 'e') {
        (*cursor)++;
        if (!read_exponent(cursor, out, &exponent))
            return false;
    }
    buffer_printf(out, "e%lld", exponent - (long long)fraction_digits);
    return whole_digits + fraction_digits > 0;
}

static sn_value *not_a_number(const char *complaint, sn_value *text) {
    buffer message = {0};
    buffer_string(&message, complaint);
    sn_value *failure = buffer_converted(&message, text, 'r');
    sn_value *written = buffer_finish(&message);
    if (failure == NULL && failed(written))
        return written;
    if (failure == NULL)
        failure = sn_fail(SN_FAULT_VALUE, "%s", sn_as_text(written));
    release(written);
    return failure;
}

/* Returns a text's number in the form that C reads, or a failure that starts with `complaint`. */
static sn_value *number_in(sn_value *text, bool (*take)(const char **cursor, buffer *out),
                           const char *complaint) {
    sn_value *plain = plain_text(text_operand(text));
    if (failed(plain))
        return plain;

    buffer number = {0};
    const char *cursor = plain->bytes + strspn(plain->bytes, " ");
    bool is_valid = take(&cursor, &number) && cursor[strspn(cursor, " ")] == '\0';
    release(plain);
    if (is_valid)
        return buffer_finish(&number);
    buffer_free(&number);
    return not_a_number(complaint, text);
}

static sn_value *to_int_type(const sn_eqn *eqn, sn_value *const *in) {
    return type_from_texts(eqn, in, OPERAND_COUNT, TYPE_INT);
}

static sn_value *to_int_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;
    sn_value *digits = number_in(in[TEXT], take_int, "invalid literal for int() with base 10: ");
    if (failed(digits))
        return digits;

    errno = 0;
    long long number = strtoll(digits->bytes, NULL, DECIMAL);
    bool overflows = errno == ERANGE;
    release(digits);
    if (overflows)
        return sn_fail(SN_FAULT_ARITHMETIC, "%s does not fit in an int", SHOW(in[TEXT]));
    return sn_int(number);
}

static sn_value *to_float_type(const sn_eqn *eqn, sn_value *const *in) {
    return type_from_texts(eqn, in, OPERAND_COUNT, TYPE_FLOAT);
}

static sn_value *to_float_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;
    sn_value *digits = number_in(in[TEXT], take_float, "could not convert string to float: ");
    if (failed(digits))
        return digits;

    double number = strtod(digits->bytes, NULL);
    release(digits);
    return sn_float(number);
}

sn_prim to_int_prim = {
    .name = "to_int",
    .type = to_int_type,
    .eval = to_int_eval,
    .eval_column = eval_each_row,
    NOTE_RULES,
};

sn_prim to_float_prim = {
    .name = "to_float",
    .type = to_float_type,
    .eval = to_float_eval,
    .eval_column = eval_each_row,
    NOTE_RULES,
};
