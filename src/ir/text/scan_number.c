/* Reading numbers, the same in every locale. */
#include "ir/text/scan.h"
#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum { DECIMAL = 10 };

/* Beyond this exponent, a number with as many digits as a text can hold is still 0 or too large. */
static const long long LARGEST_EXPONENT = 1LL << 40;

/* The parts of a number such as -12.50e+3. Each points into the scanner's text. */
typedef struct {
    const char *start;    /* The sign, or the first digit. */
    size_t whole_size;    /* The size of the sign and the digits before the point. */
    const char *fraction; /* The digits after the point. */
    size_t fraction_size;
    const char *exponent; /* What follows the "e", or NULL. */
    const char *end;
} number_parts;

static size_t count_digits(const char *text) { return strspn(text, "0123456789"); }

/* Returns the size of an exponent such as "e+3" at the start of `text`, or 0 if there is none. */
static size_t exponent_size(const char *text) {
    if (*text != 'e' && *text != 'E')
        return 0;
    const char *digits = text + 1;
    if (*digits == '+' || *digits == '-')
        digits++;
    if (!is_digit(*digits))
        return 0;
    return (size_t)(digits - text) + count_digits(digits);
}

/* Finds the parts of the number at `start`, whose first digit is at `digits`. */
static number_parts split_number(const char *start, const char *digits) {
    const char *next = digits + count_digits(digits);
    number_parts parts = {.start = start, .whole_size = (size_t)(next - start)};
    if (*next == '.')
        next++;
    parts.fraction = next;
    parts.fraction_size = count_digits(next);
    next += parts.fraction_size;

    if (exponent_size(next) > 0)
        parts.exponent = next + 1;
    parts.end = next + exponent_size(next);
    return parts;
}

static long long exponent_of(const number_parts *parts) {
    if (parts->exponent == NULL)
        return 0;
    long long exponent = strtoll(parts->exponent, NULL, DECIMAL);
    if (exponent > LARGEST_EXPONENT)
        return LARGEST_EXPONENT;
    if (exponent < -LARGEST_EXPONENT)
        return -LARGEST_EXPONENT;
    return exponent;
}

/* The next two return NULL if the number is too large, and fail only for memory. */

static sn_value *convert_float(const number_parts *parts) {
    /* strtod expects the decimal point of the process's locale. So it gets the number without one:
     * 12.50e+3 becomes 1250e1. */
    buffer plain = {0};
    buffer_add(&plain, parts->start, parts->whole_size);
    buffer_add(&plain, parts->fraction, parts->fraction_size);
    buffer_printf(&plain, "e%lld", exponent_of(parts) - (long long)parts->fraction_size);
    if (plain.exhausted) {
        buffer_free(&plain);
        return out_of_memory();
    }

    double real = strtod(buffer_contents(&plain), NULL);
    buffer_free(&plain);
    if (isinf(real))
        return NULL;
    return sn_float(real);
}

static sn_value *convert_int(const number_parts *parts) {
    errno = 0;
    int64_t integer = strtoll(parts->start, NULL, DECIMAL);
    if (errno != 0)
        return NULL;
    return sn_int(integer);
}

/* Reads a number that has digits. */
static sn_value *read_digits(text_scanner *scanner) {
    const char *start = scanner->at;
    const char *digits = *start == '-' ? start + 1 : start;
    if (!is_digit(*digits))
        return retain(scan_expected(scanner, "a number"));

    number_parts parts = split_number(start, digits);
    char after_whole = start[parts.whole_size];
    sn_value *number;
    if (after_whole == '.' || after_whole == 'e' || after_whole == 'E')
        number = convert_float(&parts);
    else
        number = convert_int(&parts);
    if (number == NULL)
        return retain(scan_fail(scanner, start, "this number is too large"));

    if (continues_word(*parts.end))
        scan_fail(scanner, start, "this is not a number");
    scan_move_to(scanner, parts.end);
    return number;
}

sn_value *scan_number(text_scanner *scanner) {
    const char *start = scanner->at;
    sn_value *number;
    if (scan_accept(scanner, "inf"))
        number = sn_float(INFINITY);
    else if (scan_accept(scanner, "-inf"))
        number = sn_float(-INFINITY);
    else if (scan_accept(scanner, "nan"))
        number = sn_float(NAN);
    else
        number = read_digits(scanner);
    return scan_checked(scanner, start, number);
}
