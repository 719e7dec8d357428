/* Writing integers, and finding the shortest digits of a float. */
#include "base/decimal.h"
#include "base/ascii.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    UINT64_DIGITS = 20,
    /* Two decimals of up to this many digits never read as the same normal double. */
    ALWAYS_DISTINCT_DIGITS = 15,
    /* This many digits are enough for any double. */
    ALWAYS_ENOUGH_DIGITS = 17,
    /* Python writes an exponent when the decimal point would lie outside these places. */
    LAST_PLAIN_POINT = 16,
    FIRST_PLAIN_POINT = -3
};

/* The number digits * 10^exponent. */
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

/* Writes the digits of `number` so that they stop just before `end`. Returns the first of them. */
static char *write_digits_before(char *end, uint64_t number) {
    char *start = end;
    do {
        start--;
        *start = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    return start;
}

void buffer_int(buffer *out, int64_t number) {
    uint64_t magnitude = (uint64_t)number;
    if (number < 0)
        magnitude = -magnitude;

    char room[UINT64_DIGITS];
    char *end = room + sizeof room;
    char *start = write_digits_before(end, magnitude);
    if (number < 0) {
        start--;
        *start = '-';
    }
    buffer_add(out, start, (size_t)(end - start));
}

/* Rounds a positive number to `precision` significant digits. */
static decimal round_to_digits(double number, int precision) {
    char text[48];
    snprintf(text, sizeof text, "%.*e", precision - 1, number);

    /* Whatever the locale uses as a decimal point is passed over. */
    uint64_t digits = 0;
    const char *cursor = text;
    for (; *cursor != 'e'; cursor++) {
        if (is_digit(*cursor))
            digits = digits * 10 + (uint64_t)(*cursor - '0');
    }

    int first_digit_exponent = atoi(cursor + 1);
    return (decimal){.digits = digits, .exponent = first_digit_exponent - (precision - 1)};
}

/* Returns the double nearest to a decimal. The text has no point, so any locale reads it. */
static double decimal_to_double(decimal number) {
    char text[48];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", number.digits, number.exponent);
    return strtod(text, NULL);
}

/* Returns the decimal that reads back as the positive `number` and has the fewest digits, not
 * counting zeros at its end. */
static decimal shortest_decimal(double number) {
    /* Everyday numbers have at most six decimal places, and need no search. */
    double millionths = rint(number * 1e6);
    if (millionths < 1e15 && millionths / 1e6 == number)
        return (decimal){.digits = (uint64_t)millionths, .exponent = -6};

    int precision = 1;
    if (isnormal(number))
        precision = ALWAYS_DISTINCT_DIGITS;

    for (; precision < ALWAYS_ENOUGH_DIGITS; precision++) {
        decimal nearest = round_to_digits(number, precision);
        double read_back = decimal_to_double(nearest);
        if (read_back == number)
            return nearest;

        /* A power of two has more room above it than below, so the next decimal up may read back
         * as it although the nearest does not. */
        if (precision == ALWAYS_ENOUGH_DIGITS - 1 && read_back < number) {
            decimal next_up = {.digits = nearest.digits + 1, .exponent = nearest.exponent};
            if (decimal_to_double(next_up) == number)
                return next_up;
        }
    }
    return round_to_digits(number, ALWAYS_ENOUGH_DIGITS);
}

/* Appends a positive decimal, with a point or with an exponent as Python would choose. */
static void write_decimal(buffer *out, decimal number) {
    static const char zeros[] = "0000000000000000";

    while (number.digits % 10 == 0) {
        number.digits /= 10;
        number.exponent++;
    }

    char room[UINT64_DIGITS + 1] = {0};
    char *end = room + UINT64_DIGITS;
    const char *digits = write_digits_before(end, number.digits);
    int digit_count = (int)(end - digits);
    int point = digit_count + number.exponent; /* So many digits stand before the point. */

    if (point > LAST_PLAIN_POINT || point < FIRST_PLAIN_POINT) {
        buffer_char(out, digits[0]);
        if (digit_count > 1)
            buffer_printf(out, ".%s", digits + 1);
        buffer_printf(out, "e%+03d", point - 1);
    } else if (point <= 0) {
        buffer_printf(out, "0.%.*s%s", -point, zeros, digits);
    } else if (point >= digit_count) {
        buffer_printf(out, "%s%.*s.0", digits, point - digit_count, zeros);
    } else {
        buffer_printf(out, "%.*s.%s", point, digits, digits + point);
    }
}

void buffer_float(buffer *out, double number) {
    if (isnan(number)) {
        buffer_string(out, "nan");
        return;
    }

    if (signbit(number))
        buffer_char(out, '-');
    if (isinf(number))
        buffer_string(out, "inf");
    else if (number == 0)
        buffer_string(out, "0.0");
    else
        write_decimal(out, shortest_decimal(fabs(number)));
}
