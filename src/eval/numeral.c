/* Finding where a number ends, and writing it as its significant digits and a power of ten. */
#include "eval/numeral.h"
#include "base/ascii.h"
#include <stdlib.h>

enum { GROUP_DIGITS = 3, MAX_EXPONENT_DIGITS = 3, DECIMAL_BASE = 10 };

static size_t count_digits(const char *text) { return strspn(text, "0123456789"); }

/* Each of these returns the place after one part of a number, which may be absent. */

static const char *after_sign(const char *text) {
    if (*text == '-' || *text == '+')
        return text + 1;
    return text;
}

/* Commas mark thousands only if all the groups fit. Otherwise they part a list, as in 1,200,35. */
static const char *after_whole_part(const char *text) {
    size_t first_size = count_digits(text);
    const char *first_end = text + first_size;
    if (first_size == 0 || first_size > GROUP_DIGITS || *text == '0')
        return first_end;

    const char *end = first_end;
    while (*end == ',' && is_digit(end[1])) {
        if (count_digits(end + 1) != GROUP_DIGITS)
            return first_end;
        end += 1 + GROUP_DIGITS;
    }
    return end;
}

static const char *after_fraction(const char *text) {
    if (*text == '.' && is_digit(text[1]))
        return text + 1 + count_digits(text + 1);
    return text;
}

static const char *after_exponent(const char *text) {
    if (*text != 'e')
        return text;
    const char *digits = after_sign(text + 1);
    size_t size = count_digits(digits);
    if (size == 0 || size > MAX_EXPONENT_DIGITS || is_ascii_letter(digits[size]))
        return text;
    return digits + size;
}

/* Where each part of a number starts. A part that is absent starts where the next one does. */
typedef struct {
    const char *sign;
    const char *whole;
    const char *fraction; /* With its point. */
    const char *exponent; /* With its e. */
    const char *end;
} numeral;

static bool is_significant(char byte) { return is_digit(byte) && byte != '0'; }

static void write_quantity(buffer *out, const numeral *number) {
    const char *first = number->whole;
    while (first < number->exponent && !is_significant(*first))
        first++;
    if (first == number->exponent) {
        buffer_char(out, '0');
        return;
    }

    long power = 0;
    if (number->exponent < number->end)
        power = strtol(number->exponent + 1, NULL, DECIMAL_BASE);
    if (number->fraction < number->exponent)
        power -= number->exponent - (number->fraction + 1);
    const char *last = number->exponent - 1;
    for (; !is_significant(*last); last--) {
        if (*last == '0')
            power++;
    }

    if (*number->sign == '-')
        buffer_char(out, '-');
    for (const char *at = first; at <= last; at++) {
        if (is_digit(*at))
            buffer_char(out, *at);
    }
    buffer_printf(out, "e%ld", power);
}

static bool is_code(const numeral *number) {
    bool has_leading_zero = number->whole[0] == '0' && is_digit(number->whole[1]);
    bool has_second_point = after_fraction(number->exponent) != number->exponent;
    return has_leading_zero || has_second_point;
}

static size_t write_code(buffer *out, const numeral *number) {
    const char *end = number->exponent;
    while (after_fraction(end) != end)
        end = after_fraction(end);
    size_t size = (size_t)(end - number->sign);
    buffer_add(out, number->sign, size);
    return size;
}

size_t read_numeral(buffer *out, const char *text) {
    numeral number = {.sign = text, .whole = after_sign(text)};
    number.fraction = after_whole_part(number.whole);
    number.exponent = after_fraction(number.fraction);
    if (number.exponent == number.whole)
        return 0;
    if (is_code(&number))
        return write_code(out, &number);

    number.end = after_exponent(number.exponent);
    write_quantity(out, &number);
    return (size_t)(number.end - text);
}
