/* Checks a value against a JSON schema.
 *
 * Each check_ function returns NULL, or the failure for the first rule that the value breaks. The
 * message goes back to the model, so changing its words changes the text of requests. */
#include "base/ascii.h"
#include "base/unicode.h"
#include "model/pattern.h"
#include "model/schema.h"
#include "value/repr.h"
#include <string.h>

/* The way from the root to a value, innermost step first. NULL is the root. */
typedef struct answer_path {
    const struct answer_path *parent;
    const sn_value *key; /* The field of a record, or NULL for an item of a list. */
    size_t index;
} answer_path;

static sn_value *check_value(const sn_value *schema, const sn_value *value,
                             const answer_path *path);

/* Appends a path as in items[0].name */
static void write_path(buffer *out, const answer_path *path) {
    if (path->parent != NULL)
        write_path(out, path->parent);

    if (path->key == NULL) {
        buffer_printf(out, "[%zu]", path->index);
        return;
    }
    if (path->parent != NULL)
        buffer_char(out, '.');
    buffer_string(out, sn_as_text(path->key));
}

/* Returns the failure for a rule, such as "must be a string", that the value at `path` breaks. */
__attribute__((format(printf, 2, 3))) static sn_value *violation(const answer_path *path,
                                                                 const char *rule, ...) {
    buffer message = {0};
    buffer_string(&message, "the answer");
    if (path != NULL) {
        buffer_string(&message, "'s ");
        write_path(&message, path);
    }
    buffer_char(&message, ' ');

    va_list args;
    va_start(args, rule);
    buffer_vprintf(&message, rule, args);
    va_end(args);

    sn_value *failure = out_of_memory();
    if (!message.exhausted)
        failure = sn_fail(SN_FAULT_VALUE, "%s", buffer_contents(&message));
    buffer_free(&message);
    return failure;
}

/* Whether a value is a number in JSON's sense, which a bool is not. */
static bool is_json_number(const sn_value *value) {
    return value->kind == SN_INT || value->kind == SN_FLOAT;
}

typedef enum { NUMBER_BELOW, NUMBER_EQUAL, NUMBER_ABOVE, NUMBER_UNORDERED } number_order;

static number_order order_of_ints(int64_t a, int64_t b) {
    if (a < b)
        return NUMBER_BELOW;
    if (a > b)
        return NUMBER_ABOVE;
    return NUMBER_EQUAL;
}

/* Returns where `a` lies against `b`, each an int or a float. It is exact even for an int that no
 * float holds. A long double would not be, since on some systems it is no wider than a double. */
static number_order order_of_numbers(const sn_value *a, const sn_value *b) {
    if (a->kind == SN_INT && b->kind == SN_INT)
        return order_of_ints(a->integer, b->integer);

    double rounded_a = sn_as_float(a);
    double rounded_b = sn_as_float(b);
    if (rounded_a < rounded_b)
        return NUMBER_BELOW;
    if (rounded_a > rounded_b)
        return NUMBER_ABOVE;
    if (rounded_a != rounded_b)
        return NUMBER_UNORDERED; /* One is a NaN. */
    if (a->kind == b->kind)
        return NUMBER_EQUAL;

    /* The int rounds to the float, which is therefore whole, but may be just past every int. */
    const double int_limit = 0x1p63;
    if (rounded_a >= int_limit)
        return a->kind == SN_INT ? NUMBER_BELOW : NUMBER_ABOVE;
    if (a->kind == SN_INT)
        return order_of_ints(a->integer, (int64_t)rounded_b);
    return order_of_ints((int64_t)rounded_a, b->integer);
}

/* ---- Keywords for any value ---- */

typedef struct {
    const char *name;
    const char *description;
    unsigned kinds; /* A bit for each sn_kind that has this type. */
} json_type;

static const json_type json_types[] = {
    {"null", "null", 1 << SN_NONE},         {"boolean", "true or false", 1 << SN_BOOL},
    {"integer", "an integer", 1 << SN_INT}, {"number", "a number", 1 << SN_INT | 1 << SN_FLOAT},
    {"string", "a string", 1 << SN_TEXT},   {"array", "an array", 1 << SN_LIST},
    {"object", "an object", 1 << SN_RECORD}};

/* Returns the type with this name, or NULL. */
static const json_type *json_type_named(const sn_value *name) {
    for (size_t i = 0; i < COUNT_OF(json_types); i++) {
        if (text_is(name, json_types[i].name))
            return &json_types[i];
    }
    return NULL;
}

/* `allowed` is the name of a type, or a list of them. A complaint names the first that is known. */
static sn_value *check_type(sn_value *allowed, const sn_value *value, const answer_path *path) {
    sn_value *const *names = &allowed;
    size_t count = 1;
    if (is_container(allowed)) {
        names = allowed->items;
        count = allowed->length;
    }

    const json_type *first_known = NULL;
    for (size_t i = 0; i < count; i++) {
        const json_type *type = json_type_named(names[i]);
        if (type == NULL)
            continue;
        if (type->kinds & (1u << value->kind))
            return NULL;
        if (first_known == NULL)
            first_known = type;
    }

    const char *wanted = "of a known type";
    if (first_known != NULL)
        wanted = first_known->description;
    if (value->kind == SN_NONE)
        return violation(path, "must be %s, not null", wanted);
    return violation(path, "must be %s, not %s", wanted, SHOW(value));
}

/* In JSON, 1 and 1.0 are the same number. */
static bool equal_as_json(const sn_value *a, const sn_value *b) {
    if (is_json_number(a) && is_json_number(b))
        return order_of_numbers(a, b) == NUMBER_EQUAL;
    return sn_equal(a, b);
}

static sn_value *check_enum(sn_value *choices, const sn_value *value, const answer_path *path) {
    for (size_t i = 0; i < item_count(choices); i++) {
        if (equal_as_json(choices->items[i], value))
            return NULL;
    }

    sn_value *listed = sn_to_json(choices);
    if (failed(listed))
        return listed;
    sn_value *failure = violation(path, "must be one of %s, not %s", listed->bytes, SHOW(value));
    release(listed);
    return failure;
}

/* Where no alternative fits, the complaint is that of the first that is not null. */
static sn_value *check_any_of(const sn_value *schema, const sn_value *value,
                              const answer_path *path) {
    const sn_value *alternatives = sn_field(schema, "anyOf");
    sn_value *complaint = NULL;
    for (size_t i = 0; i < item_count(alternatives); i++) {
        const sn_value *alternative = alternatives->items[i];
        sn_value *failure = check_value(alternative, value, path);
        if (failure == NULL || ends_run(failure)) {
            release(complaint);
            return failure;
        }

        if (complaint == NULL || alternative == schema_present(schema))
            replace_value(&complaint, failure);
        else
            release(failure);
    }
    return complaint;
}

/* ---- Numbers ---- */

typedef struct {
    const char *keyword;
    const char *description;
    bool is_lower;
    bool is_inclusive;
} number_bound;

static const number_bound number_bounds[] = {
    {"minimum", "at least", .is_lower = true, .is_inclusive = true},
    {"maximum", "at most", .is_lower = false, .is_inclusive = true},
    {"exclusiveMinimum", "more than", .is_lower = true, .is_inclusive = false},
    {"exclusiveMaximum", "less than", .is_lower = false, .is_inclusive = false}};

static bool is_within(const number_bound *bound, const sn_value *limit, const sn_value *number) {
    number_order order = order_of_numbers(number, limit);
    if (order == NUMBER_EQUAL)
        return bound->is_inclusive;
    if (bound->is_lower)
        return order == NUMBER_ABOVE;
    return order == NUMBER_BELOW;
}

static sn_value *check_number(const sn_value *schema, const sn_value *number,
                              const answer_path *path) {
    for (size_t i = 0; i < COUNT_OF(number_bounds); i++) {
        const number_bound *bound = &number_bounds[i];
        const sn_value *limit = sn_field(schema, bound->keyword);
        if (limit == NULL || !is_json_number(limit))
            continue;
        if (!is_within(bound, limit, number))
            return violation(path, "must be %s %s, not %s", bound->description, SHOW(limit),
                             SHOW(number));
    }
    return NULL;
}

/* Checks a number of characters or items. `least` and `most` may be NULL. */
static sn_value *check_count(const sn_value *least, const sn_value *most, size_t count,
                             const char *unit, const answer_path *path) {
    if (least != NULL && (double)count < sn_as_float(least))
        return violation(path, "must have at least %s %s, not %zu", SHOW(least), unit, count);
    if (most != NULL && (double)count > sn_as_float(most))
        return violation(path, "must have at most %s %s, not %zu", SHOW(most), unit, count);
    return NULL;
}

/* ---- Text ---- */

/* Returns the number that `count` decimal digits spell, or -1 if they are not all digits. */
static int read_digits(const char *digits, size_t count) {
    int number = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_digit(digits[i]))
            return -1;
        number = number * 10 + (digits[i] - '0');
    }
    return number;
}

/* `month` counts from 1. */
static int days_in_month(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (month == 2 && is_leap_year)
        return 29;
    return days[month - 1];
}

/* Whether a text is a day of the calendar, written YYYY-MM-DD. */
static bool is_date(const sn_value *text) {
    if (text->length != strlen("YYYY-MM-DD"))
        return false;
    const char *year_digits = text->bytes;
    const char *month_digits = year_digits + strlen("YYYY-");
    const char *day_digits = month_digits + strlen("MM-");
    if (month_digits[-1] != '-' || day_digits[-1] != '-')
        return false;

    int year = read_digits(year_digits, strlen("YYYY"));
    int month = read_digits(month_digits, strlen("MM"));
    int day = read_digits(day_digits, strlen("DD"));
    if (year < 1 || month < 1 || month > 12)
        return false;
    return day >= 1 && day <= days_in_month(year, month);
}

static sn_value *check_pattern(const sn_value *pattern, const sn_value *text,
                               const answer_path *path) {
    bool found;
    sn_value *failure = pattern_search(pattern, text->bytes, text->length, &found);
    if (failure != NULL || found)
        return failure;
    return violation(path, "must match the pattern %s, and %s does not", sn_as_text(pattern),
                     SHOW(text));
}

static sn_value *check_text(const sn_value *schema, const sn_value *text, const answer_path *path) {
    if (text_is(sn_field(schema, "format"), "date") && !is_date(text))
        return violation(path, "must be a date written YYYY-MM-DD, not %s", SHOW(text));

    const sn_value *pattern = sn_field(schema, "pattern");
    if (pattern != NULL) {
        sn_value *failure = check_pattern(pattern, text, path);
        if (failure != NULL)
            return failure;
    }

    size_t length = character_count(text->bytes, text->length);
    return check_count(sn_field(schema, "minLength"), sn_field(schema, "maxLength"), length,
                       "characters", path);
}

/* ---- Containers ---- */

static sn_value *check_list(const sn_value *schema, const sn_value *list, const answer_path *path) {
    sn_value *failure = check_count(sn_field(schema, "minItems"), sn_field(schema, "maxItems"),
                                    list->length, "items", path);
    const sn_value *item_schema = sn_field(schema, "items");
    if (item_schema == NULL)
        return failure;

    for (size_t i = 0; i < list->length && failure == NULL; i++) {
        answer_path item_path = {.parent = path, .index = i};
        failure = check_value(item_schema, list->items[i], &item_path);
    }
    return failure;
}

static sn_value *check_record(const sn_value *schema, const sn_value *record,
                              const answer_path *path) {
    const sn_value *required = sn_field(schema, "required");
    for (size_t i = 0; i < item_count(required); i++) {
        if (sn_lookup(record, required->items[i]) == NULL)
            return violation(path, "lacks the field %s", SHOW(required->items[i]));
    }

    const sn_value *properties = sn_field(schema, "properties");
    const sn_value *others = sn_field(schema, "additionalProperties");
    bool forbids_others = others != NULL && others->kind == SN_BOOL && others->integer == 0;
    for (size_t i = 0; i < record->length; i++) {
        const sn_value *key = record_key(record, i);
        const sn_value *field_schema = sn_lookup(properties, key);
        if (field_schema == NULL && forbids_others)
            return violation(path, "must not have the field %s", SHOW(key));
        if (field_schema == NULL)
            field_schema = others;
        if (field_schema == NULL)
            continue;

        answer_path field_path = {.parent = path, .key = key};
        sn_value *failure = check_value(field_schema, record->items[i], &field_path);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

/* ---- Any value ---- */

/* Checks the keywords that apply only to values of this one's kind. */
static sn_value *check_by_kind(const sn_value *schema, const sn_value *value,
                               const answer_path *path) {
    switch (value->kind) {
    case SN_INT:
    case SN_FLOAT:
        return check_number(schema, value, path);
    case SN_TEXT:
        return check_text(schema, value, path);
    case SN_LIST:
        return check_list(schema, value, path);
    case SN_RECORD:
        return check_record(schema, value, path);
    default:
        return NULL;
    }
}

static sn_value *check_value(const sn_value *schema, const sn_value *value,
                             const answer_path *path) {
    sn_value *type = sn_field(schema, "type");
    sn_value *choices = sn_field(schema, "enum");
    sn_value *failure = NULL;
    if (type != NULL)
        failure = check_type(type, value, path);
    if (failure == NULL && choices != NULL)
        failure = check_enum(choices, value, path);
    if (failure == NULL)
        failure = check_any_of(schema, value, path);
    if (failure == NULL)
        failure = check_by_kind(schema, value, path);
    return failure;
}

sn_value *schema_check(const sn_value *schema, const sn_value *value) {
    return check_value(schema, value, NULL);
}
