/* Applying a format specification to a number. Its digits are written first, without a sign, and
 * then grouped, signed and padded. */
#include "base/decimal.h"
#include "base/unicode.h"
#include "prim/text/format/spec.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

/* ---- Grouping, signing and padding ---- */

enum { DECIMAL_GROUP_SIZE = 3, BINARY_GROUP_SIZE = 4 };

/* The digits of a number, split where grouping stops. */
typedef struct {
    const char *whole; /* The digits before any point. "inf" and "nan" have none. */
    size_t whole_count;
    const char *rest; /* The point, the fraction, the exponent and so on, as a C string. */
    size_t group_size;
} number_digits;

static number_digits split_digits(const format_spec *spec, const char *digits) {
    number_digits split = {.whole = digits};
    if (spec_type_is_one_of(spec, "boxX")) {
        split.whole_count = strspn(digits, "0123456789abcdefABCDEF");
        split.group_size = BINARY_GROUP_SIZE;
    } else {
        split.whole_count = strspn(digits, "0123456789");
        split.group_size = DECIMAL_GROUP_SIZE;
    }
    split.rest = digits + split.whole_count;
    return split;
}

/* Returns how many zeros must go before the whole digits to fill `width` once they are grouped. */
static size_t zeros_to_fill(number_digits digits, long width) {
    if (digits.whole_count == 0)
        return 0;
    long room = width - (long)strlen(digits.rest);
    size_t count = digits.whole_count;
    while ((long)(count + (count - 1) / digits.group_size) < room)
        count++;
    return count - digits.whole_count;
}

static void write_grouped(buffer *out, number_digits digits, size_t leading_zeros, char separator) {
    size_t count = leading_zeros + digits.whole_count;
    for (size_t i = 0; i < count; i++) {
        bool starts_group = i > 0 && (count - i) % digits.group_size == 0;
        if (starts_group && separator != '\0')
            buffer_char(out, separator);
        if (i < leading_zeros)
            buffer_char(out, '0');
        else
            buffer_char(out, digits.whole[i - leading_zeros]);
    }
    buffer_string(out, digits.rest);
}

/* What goes before the digits: a sign, and the mark of a base. Either may be missing. */
typedef struct {
    char text[sizeof "-0x"];
} number_prefix;

static number_prefix prefix_for(const format_spec *spec, bool negative) {
    number_prefix prefix = {0};
    char *end = prefix.text;
    if (negative)
        *end++ = '-';
    else if (spec->sign == '+' || spec->sign == ' ')
        *end++ = spec->sign;

    if (spec->alternate && spec_type_is_one_of(spec, "boxX")) {
        *end++ = '0';
        *end = spec->type;
    }
    return prefix;
}

/* Writes a number, given its digits without a sign. */
static void write_signed(buffer *out, const format_spec *spec, bool negative, const char *digits) {
    number_prefix prefix = prefix_for(spec, negative);
    number_digits split = split_digits(spec, digits);
    char align = spec_alignment(spec, spec->zero_padded ? '=' : '>');

    /* Zeros that pad a number are grouped too, as in 0,001,234. */
    size_t leading_zeros = 0;
    if (spec->grouping != '\0' && align == '=' && spec->fill == '0')
        leading_zeros = zeros_to_fill(split, spec->width - (long)strlen(prefix.text));

    buffer body = {0};
    write_grouped(&body, split, leading_zeros, spec->grouping);
    buffer_padded(out, spec, align, prefix.text, buffer_contents(&body), body.size);
    if (body.exhausted)
        out->exhausted = true;
    buffer_free(&body);
}

/* ---- Ints ---- */

enum { LAST_CHARACTER = 0x10FFFF };

enum { BINARY = 2, OCTAL = 8, DECIMAL = 10, HEXADECIMAL = 16, MOST_INT_DIGITS = 64 };

static bool is_character(int64_t number) {
    bool is_surrogate = number >= FIRST_HIGH_SURROGATE && number <= LAST_SURROGATE;
    return number >= 0 && number <= LAST_CHARACTER && !is_surrogate;
}

/* The type 'c' writes the character that has this number. */
static bool write_as_character(buffer *out, const format_spec *spec, int64_t number) {
    if (!is_character(number) || spec->sign != '\0' || spec->alternate || spec->grouping != '\0')
        return false;

    buffer character = {0};
    buffer_character(&character, (uint32_t)number);
    buffer_padded(out, spec, spec_alignment(spec, '>'), "", buffer_contents(&character),
                  character.size);
    if (character.exhausted)
        out->exhausted = true;
    buffer_free(&character);
    return true;
}

static unsigned base_of(const format_spec *spec) {
    switch (spec->type) {
    case 'b':
        return BINARY;
    case 'o':
        return OCTAL;
    case 'x':
    case 'X':
        return HEXADECIMAL;
    default:
        return DECIMAL;
    }
}

static void write_in_base(buffer *out, const format_spec *spec, int64_t number) {
    unsigned base = base_of(spec);
    const char *alphabet = spec->type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    uint64_t magnitude = (uint64_t)number;
    if (number < 0)
        magnitude = -magnitude;

    char digits[MOST_INT_DIGITS + 1] = "";
    char *start = digits + MOST_INT_DIGITS;
    do {
        start--;
        *start = alphabet[magnitude % base];
        magnitude /= base;
    } while (magnitude > 0);
    write_signed(out, spec, number < 0, start);
}

bool buffer_int_with_spec(buffer *out, const format_spec *spec, int64_t number) {
    if (spec->precision != SPEC_ABSENT || spec->no_negative_zero)
        return false;
    if (spec->type == 'c')
        return write_as_character(out, spec, number);
    if (spec->grouping == ',' && base_of(spec) != DECIMAL)
        return false;
    write_in_base(out, spec, number);
    return true;
}

/* ---- Floats. Each `print_` puts the digits of a magnitude in an empty buffer. ---- */

enum { DEFAULT_PRECISION = 6, PERCENT = 100 };

/* `type` is one of printf's for a float. */
static void print_with_printf(buffer *digits, const format_spec *spec, char type, int precision,
                              double magnitude) {
    char format[sizeof "%#.*f"];
    snprintf(format, sizeof format, spec->alternate ? "%%#.*%c" : "%%.*%c", type);
    buffer_printf(digits, format, precision, magnitude);
    if (digits->exhausted)
        return;

    /* The process's locale may have a comma for the point. */
    char *comma = strchr(digits->bytes, ',');
    if (comma != NULL)
        *comma = '.';
}

/* Makes "1.500e+03" into "1.5e+03", and "1.000e+03" into "1e+03". */
static void drop_zeros_before_exponent(buffer *digits) {
    char *exponent = strchr(digits->bytes, 'e');
    if (exponent == NULL || strchr(digits->bytes, '.') == NULL)
        return;

    char *end = exponent;
    while (end[-1] == '0')
        end--;
    if (end[-1] == '.')
        end--;
    memmove(end, exponent, strlen(exponent) + 1);
    digits->size -= (size_t)(exponent - end);
}

/* A precision without a type is like 'g', but a number without an exponent has a digit after its
 * point. If the precision leaves no room for that digit, the number gets an exponent. */
static void print_general(buffer *digits, const format_spec *spec, double magnitude) {
    int precision = (int)max_size((size_t)spec->precision, 1);
    print_with_printf(digits, spec, 'g', precision, magnitude);
    if (digits->exhausted || !isfinite(magnitude) || strchr(digits->bytes, 'e') != NULL)
        return;

    /* The zero before the point of a fraction, as in 0.5, uses up none of the precision. */
    if (magnitude > 0 && digits->bytes[0] == '0')
        return;

    size_t whole_count = strcspn(digits->bytes, ".");
    if (whole_count < (size_t)precision) {
        if (whole_count == digits->size)
            buffer_string(digits, ".0");
        return;
    }

    buffer_free(digits);
    print_with_printf(digits, spec, 'e', precision - 1, magnitude);
    if (!digits->exhausted && !spec->alternate)
        drop_zeros_before_exponent(digits);
}

static void print_magnitude(buffer *digits, const format_spec *spec, double magnitude) {
    bool has_precision = spec->precision != SPEC_ABSENT;
    int precision = has_precision ? (int)spec->precision : DEFAULT_PRECISION;
    switch (spec->type) {
    case '\0':
        if (has_precision)
            print_general(digits, spec, magnitude);
        else
            buffer_float(digits, magnitude);
        break;
    case '%':
        print_with_printf(digits, spec, 'f', precision, magnitude * PERCENT);
        buffer_char(digits, '%');
        break;
    case 'n':
        print_with_printf(digits, spec, 'g', precision, magnitude);
        break;
    default:
        print_with_printf(digits, spec, spec->type, precision, magnitude);
        break;
    }
}

/* Whether all the digits before any exponent or percent sign are 0. */
static bool shows_zero(const char *digits) {
    return strspn(digits, "0.") == strcspn(digits, "eE%");
}

void buffer_float_with_spec(buffer *out, const format_spec *spec, double number) {
    buffer digits = {0};
    print_magnitude(&digits, spec, fabs(number));
    if (digits.exhausted) {
        out->exhausted = true;
        buffer_free(&digits);
        return;
    }

    bool negative = signbit(number) && !isnan(number);
    if (spec->no_negative_zero && shows_zero(digits.bytes))
        negative = false;
    write_signed(out, spec, negative, digits.bytes);
    buffer_free(&digits);
}
