/* Reads dates, times, durations and UUIDs. It accepts nothing that Python's classes refuse.
 *
 * Each take_ function moves `*at` past what it reads, or returns false. A NUL ends the text. */
#include "model/text_formats.h"
#include "base/ascii.h"
#include "value/value.h"
#include <string.h>

#define SECOND INT64_C(1000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

static bool take_char(const char **at, char wanted) {
    if (**at != wanted)
        return false;
    (*at)++;
    return true;
}

/* Takes exactly `count` digits, which must spell a number from `least` to `most`. */
static bool take_number(const char **at, size_t count, int least, int most, int *number) {
    *number = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_digit(**at))
            return false;
        *number = *number * 10 + (**at - '0');
        (*at)++;
    }
    return *number >= least && *number <= most;
}

/* Takes a point and its digits, if they are there, and adds that much of `unit` to `*total`. */
static bool take_fraction(const char **at, int64_t unit, int64_t *total) {
    if (!take_char(at, '.'))
        return true;
    if (!is_digit(**at))
        return false;
    for (; is_digit(**at); (*at)++) {
        unit /= 10;
        *total += unit * (**at - '0');
    }
    return true;
}

/* ---- Dates and times ---- */

/* `month` counts from 1. */
static int days_in_month(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (month == 2 && is_leap_year)
        return 29;
    return days[month - 1];
}

static bool take_date(const char **at, moment *out) {
    int year;
    int month;
    int day;
    if (!take_number(at, 4, 1, 9999, &year) || !take_char(at, '-'))
        return false;
    if (!take_number(at, 2, 1, 12, &month) || !take_char(at, '-'))
        return false;
    if (!take_number(at, 2, 1, days_in_month(year, month), &day))
        return false;

    int64_t years = year - 1;
    int64_t days = years * 365 + years / 4 - years / 100 + years / 400 + day - 1;
    for (int i = 1; i < month; i++)
        days += days_in_month(year, i);
    out->microseconds += days * DAY;
    return true;
}

static bool take_hours_and_minutes(const char **at, int64_t *microseconds) {
    int hours;
    int minutes;
    if (!take_number(at, 2, 0, 23, &hours) || !take_char(at, ':'))
        return false;
    if (!take_number(at, 2, 0, 59, &minutes))
        return false;
    *microseconds += hours * HOUR + minutes * MINUTE;
    return true;
}

static bool take_offset(const char **at, moment *out) {
    out->has_offset = **at != '\0';
    if (!out->has_offset || take_char(at, 'Z'))
        return true;

    bool is_ahead = take_char(at, '+');
    int64_t offset = 0;
    if ((!is_ahead && !take_char(at, '-')) || !take_hours_and_minutes(at, &offset))
        return false;
    out->microseconds += is_ahead ? -offset : offset;
    return true;
}

static bool take_time(const char **at, moment *out) {
    if (!take_hours_and_minutes(at, &out->microseconds))
        return false;
    if (take_char(at, ':')) {
        int seconds;
        if (!take_number(at, 2, 0, 59, &seconds) || !take_fraction(at, SECOND, &out->microseconds))
            return false;
        out->microseconds += seconds * SECOND;
    }
    return take_offset(at, out);
}

static bool take_date_and_time(const char **at, moment *out) {
    if (!take_date(at, out))
        return false;
    return (take_char(at, 'T') || take_char(at, ' ')) && take_time(at, out);
}

/* ---- Durations, in which a year has 365 days and a month has 30 ---- */

typedef struct {
    char letter;
    int64_t microseconds;
} duration_unit;

/* Takes a number with the letter of this unit, if that comes next, and adds it to `*total`. */
static bool take_amount(const char **at, duration_unit unit, int64_t *total) {
    static const int64_t longest = INT64_MAX / 16; /* So that the sum of all units cannot wrap. */
    if (!is_digit(**at) || (*at)[strspn(*at, "0123456789.")] != unit.letter)
        return true;

    int64_t count = 0;
    for (; is_digit(**at); (*at)++) {
        count = count * 10 + (**at - '0');
        if (count > longest / unit.microseconds)
            return false;
    }
    *total += count * unit.microseconds;
    return take_fraction(at, unit.microseconds, total) && take_char(at, unit.letter);
}

static bool take_amounts(const char **at, const duration_unit *units, size_t count, moment *out) {
    for (size_t i = 0; i < count; i++) {
        if (!take_amount(at, units[i], &out->microseconds))
            return false;
    }
    return true;
}

static bool take_duration(const char **at, moment *out) {
    static const duration_unit of_date[] = {
        {'Y', 365 * DAY}, {'M', 30 * DAY}, {'W', 7 * DAY}, {'D', DAY}};
    static const duration_unit of_time[] = {{'H', HOUR}, {'M', MINUTE}, {'S', SECOND}};
    bool is_negative = take_char(at, '-');
    if (!take_char(at, 'P') || **at == '\0' || !take_amounts(at, of_date, COUNT_OF(of_date), out))
        return false;
    if (take_char(at, 'T') && (**at == '\0' || !take_amounts(at, of_time, COUNT_OF(of_time), out)))
        return false;
    if (is_negative)
        out->microseconds = -out->microseconds;
    return true;
}

/* ---- All formats ---- */

static bool take_uuid(const char **at, moment *unused) {
    static const size_t group_sizes[] = {8, 4, 4, 4, 12};
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(group_sizes); i++) {
        if (i > 0 && !take_char(at, '-'))
            return false;
        if (strspn(*at, "0123456789abcdefABCDEF") != group_sizes[i])
            return false;
        *at += group_sizes[i];
    }
    return true;
}

typedef struct {
    const char *name;
    bool (*take)(const char **at, moment *out);
    const char *description; /* It goes back to the model, and so is part of requests. */
} text_format;

static const text_format formats[] = {
    {"date", take_date, "a date written YYYY-MM-DD"},
    {"time", take_time, "a time written HH:MM:SS"},
    {"date-time", take_date_and_time, "a date and a time, written as 2001-12-31T23:59:00Z is"},
    {"duration", take_duration, "a duration, written as P1DT2H30M is"},
    {"uuid", take_uuid, "a UUID, with its four hyphens"}};

/* Returns the format with this name, or NULL. */
static const text_format *format_named(const sn_value *name) {
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_is(name, formats[i].name))
            return &formats[i];
    }
    return NULL;
}

bool read_moment(const sn_value *format, const sn_value *text, moment *out) {
    const text_format *known = format_named(format);
    if (known == NULL || text->kind != SN_TEXT)
        return false;
    *out = (moment){0};
    const char *start = sn_as_text(text);
    const char *at = start;
    return known->take(&at, out) && at == start + text->length;
}

const char *missed_format(const sn_value *format, const sn_value *text) {
    const text_format *known = format_named(format);
    moment ignored;
    if (known == NULL || read_moment(format, text, &ignored))
        return NULL;
    return known->description;
}
