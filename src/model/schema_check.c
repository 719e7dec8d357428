/* Checks a value against a JSON schema.
 *
 * Each check_ function returns NULL, or the failure for the first rule that the value breaks. The
 * message goes back to the model, so changing its words changes the text of requests. */
#include "base/unicode.h"
#include "model/digits.h"
#include "model/pattern.h"
#include "model/schema.h"
#include "model/text_formats.h"
#include "value/repr.h"
#include <float.h>
#include <math.h>

/* The way from the root to a value, innermost step first. NULL is the root. */
typedef struct answer_path {
    const struct answer_path *parent;
    const sn_value *key; /* The field of a record, or NULL for an item of a list. */
    size_t index;
} answer_path;

/* Alternatives that refer to each other can take a time that doubles with each level. */
enum { MAX_STEPS = 10 * 1000 * 1000 };

typedef struct {
    const sn_value *root;
    size_t depth;
    size_t step_count;
    bool has_given_up; /* A limit has been passed, so no verdict can be trusted. */
} checker;

static sn_value *check_value(checker *self, const sn_value *schema, const sn_value *value,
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
    if (!is_container(a) || a->kind != b->kind || a->length != b->length)
        return sn_equal(a, b);

    for (size_t i = 0; i < a->length; i++) {
        const sn_value *other = b->items[i];
        if (is_keyed(a))
            other = record_item_like(b, a, i);
        if (other == NULL || !equal_as_json(a->items[i], other))
            return false;
    }
    return true;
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

static sn_value *check_const(sn_value *wanted, const sn_value *value, const answer_path *path) {
    if (equal_as_json(wanted, value))
        return NULL;
    sn_value *choices = sn_list(&wanted, 1);
    if (failed(choices))
        return choices;
    sn_value *failure = check_enum(choices, value, path);
    release(choices);
    return failure;
}

/* ---- Alternatives ---- */

/* Returns the one value that a schema admits, or NULL if it admits others too. */
static const sn_value *only_value(const sn_value *schema) {
    const sn_value *choices = sn_field(schema, "enum");
    if (item_count(choices) == 1)
        return choices->items[0];
    return sn_field(schema, "const");
}

/* Whether an object has another tag than an alternative wants, and so is not meant as one of it. */
static bool has_other_tag(const checker *self, const sn_value *alternative, const sn_value *value) {
    const sn_value *reference = sn_field(alternative, "$ref");
    if (reference != NULL)
        alternative = schema_resolve(self->root, reference);
    const sn_value *properties = sn_field(alternative, "properties");
    if (value->kind != SN_RECORD || properties == NULL || !is_keyed(properties))
        return false;

    for (size_t i = 0; i < properties->length; i++) {
        const sn_value *tag = only_value(properties->items[i]);
        const sn_value *given = sn_lookup(value, record_key(properties, i));
        if (tag != NULL && given != NULL && !equal_as_json(tag, given))
            return true;
    }
    return false;
}

/* Of several complaints, that of the first alternative which is not null says the most. */
static bool is_null_schema(const sn_value *schema) {
    return text_is(sn_field(schema, "type"), "null");
}

/* Checks that at least one alternative fits, and with `only_one` that no second does. */
static sn_value *check_alternatives(checker *self, const sn_value *alternatives, bool only_one,
                                    const sn_value *value, const answer_path *path) {
    sn_value *complaint = NULL;
    bool is_complaint_weak = true;
    size_t fitting_count = 0;
    const sn_value *first_skipped = NULL;
    for (size_t i = 0; i < item_count(alternatives) && (only_one || fitting_count == 0); i++) {
        const sn_value *alternative = alternatives->items[i];
        if (has_other_tag(self, alternative, value)) {
            if (first_skipped == NULL)
                first_skipped = alternative;
            continue;
        }

        sn_value *failure = check_value(self, alternative, value, path);
        if (failure == NULL) {
            fitting_count++;
        } else if (ends_run(failure)) {
            release(complaint);
            return failure;
        } else if (is_complaint_weak) {
            replace_value(&complaint, failure);
            is_complaint_weak = is_null_schema(alternative);
        } else {
            release(failure);
        }
    }

    if (fitting_count == 0 && (!is_complaint_weak || first_skipped == NULL))
        return complaint;
    release(complaint);
    if (fitting_count == 0)
        return check_value(self, first_skipped, value, path);
    if (fitting_count > 1)
        return violation(path, "must fit only one of its alternatives, not %zu", fitting_count);
    return NULL;
}

static sn_value *check_not(checker *self, const sn_value *refused, const sn_value *value,
                           const answer_path *path) {
    sn_value *failure = check_value(self, refused, value, path);
    if (failure == NULL)
        return violation(path, "must not be %s", SHOW(value));
    if (ends_run(failure))
        return failure;
    release(failure);
    return NULL;
}

/* Checks the keywords that apply other schemas to the same value. */
static sn_value *check_combined(checker *self, const sn_value *schema, const sn_value *value,
                                const answer_path *path) {
    const sn_value *reference = sn_field(schema, "$ref");
    const sn_value *all = sn_field(schema, "allOf");
    const sn_value *refused = sn_field(schema, "not");
    sn_value *failure = check_alternatives(self, sn_field(schema, "anyOf"), false, value, path);
    if (failure == NULL)
        failure = check_alternatives(self, sn_field(schema, "oneOf"), true, value, path);
    if (failure == NULL && reference != NULL)
        failure = check_value(self, schema_resolve(self->root, reference), value, path);
    for (size_t i = 0; i < item_count(all) && failure == NULL; i++)
        failure = check_value(self, all->items[i], value, path);
    if (failure == NULL && refused != NULL)
        failure = check_not(self, refused, value, path);
    return failure;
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

static bool is_multiple(const sn_value *number, const sn_value *step) {
    if (number->kind == SN_INT && step->kind == SN_INT && step->integer > 0)
        return number->integer % step->integer == 0;

    /* Floats hold 0.3 and 0.1 only roughly, so their quotient may be off in its last bits. */
    const double tolerance = 4 * DBL_EPSILON;
    double quotient = sn_as_float(number) / sn_as_float(step);
    return fabs(quotient - round(quotient)) <= tolerance * fabs(quotient);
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

    const sn_value *step = sn_field(schema, "multipleOf");
    if (step != NULL && is_json_number(step) && !is_multiple(number, step))
        return violation(path, "must be a multiple of %s, not %s", SHOW(step), SHOW(number));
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
    const char *wanted = missed_format(sn_field(schema, "format"), text);
    if (wanted != NULL)
        return violation(path, "must be %s, not %s", wanted, SHOW(text));

    const sn_value *pattern = sn_field(schema, "pattern");
    if (pattern != NULL) {
        sn_value *failure = check_pattern(pattern, text, path);
        if (failure != NULL)
            return failure;
    }

    const sn_value *least = sn_field(schema, "minLength");
    const sn_value *most = sn_field(schema, "maxLength");
    if (least == NULL && most == NULL)
        return NULL;
    return check_count(least, most, character_count(text->bytes, text->length), "characters", path);
}

/* ---- Containers ---- */

static bool is_bool(const sn_value *value, bool wanted) {
    return value != NULL && value->kind == SN_BOOL && (value->integer != 0) == wanted;
}

static sn_value *check_unique(checker *self, const sn_value *list, const answer_path *path) {
    for (size_t i = 0; i < list->length && self->step_count < MAX_STEPS; i++) {
        self->step_count += i;
        for (size_t j = 0; j < i; j++) {
            if (equal_as_json(list->items[j], list->items[i]))
                return violation(path, "must not have %s twice", SHOW(list->items[i]));
        }
    }
    self->has_given_up |= self->step_count >= MAX_STEPS;
    return NULL;
}

static sn_value *check_list(checker *self, const sn_value *schema, const sn_value *list,
                            const answer_path *path) {
    sn_value *failure = check_count(sn_field(schema, "minItems"), sn_field(schema, "maxItems"),
                                    list->length, "items", path);
    const sn_value *first_schemas = sn_field(schema, "prefixItems");
    const sn_value *later_schema = sn_field(schema, "items");
    for (size_t i = 0; i < list->length && failure == NULL; i++) {
        const sn_value *item_schema = later_schema;
        if (i < item_count(first_schemas))
            item_schema = first_schemas->items[i];
        answer_path item_path = {.parent = path, .index = i};
        failure = check_value(self, item_schema, list->items[i], &item_path);
    }
    if (failure == NULL && is_bool(sn_field(schema, "uniqueItems"), true))
        failure = check_unique(self, list, path);
    return failure;
}

/* Returns the schema of the property with this key, or with this "x-field", or else NULL. */
static const sn_value *property_named(const sn_value *properties, const sn_value *key) {
    const sn_value *property = sn_lookup(properties, key);
    for (size_t i = 0; i < item_count(properties) && property == NULL; i++) {
        const sn_value *name = sn_field(properties->items[i], "x-field");
        if (name != NULL && sn_equal(name, key))
            property = properties->items[i];
    }
    return property;
}

static sn_value *check_field(checker *self, const sn_value *schema, const sn_value *record,
                             size_t index, const answer_path *path) {
    const sn_value *key = record_key(record, index);
    const sn_value *others = sn_field(schema, "additionalProperties");
    const sn_value *field_schema = property_named(sn_field(schema, "properties"), key);
    if (field_schema == NULL && is_bool(others, false))
        return violation(path, "must not have the field %s", SHOW(key));
    if (field_schema == NULL)
        field_schema = others;

    sn_value *failure = check_value(self, sn_field(schema, "propertyNames"), key, path);
    if (failure != NULL)
        return failure_prefixed(failure, "a key of ");
    answer_path field_path = {.parent = path, .key = key};
    return check_value(self, field_schema, record->items[index], &field_path);
}

static sn_value *check_record(checker *self, const sn_value *schema, const sn_value *record,
                              const answer_path *path) {
    const sn_value *required = sn_field(schema, "required");
    for (size_t i = 0; i < item_count(required); i++) {
        if (schema_property_in(schema, required->items[i], record) == NULL)
            return violation(path, "lacks the field %s", SHOW(required->items[i]));
    }

    sn_value *failure =
        check_count(sn_field(schema, "minProperties"), sn_field(schema, "maxProperties"),
                    record->length, "fields", path);
    for (size_t i = 0; i < record->length && failure == NULL; i++)
        failure = check_field(self, schema, record, i, path);
    return failure;
}

/* ---- Any value ---- */

/* Checks the keywords that apply only to values of this one's kind. */
static sn_value *check_by_kind(checker *self, const sn_value *schema, const sn_value *value,
                               const answer_path *path) {
    switch (value->kind) {
    case SN_INT:
    case SN_FLOAT:
        return check_number(schema, value, path);
    case SN_TEXT:
        return check_text(schema, value, path);
    case SN_LIST:
        return check_list(self, schema, value, path);
    case SN_RECORD:
        return check_record(self, schema, value, path);
    default:
        return NULL;
    }
}

static sn_value *check_keywords(checker *self, const sn_value *schema, const sn_value *value,
                                const answer_path *path) {
    sn_value *type = sn_field(schema, "type");
    sn_value *choices = sn_field(schema, "enum");
    sn_value *constant = sn_field(schema, "const");
    sn_value *failure = NULL;
    if (type != NULL)
        failure = check_type(type, value, path);
    if (failure == NULL && choices != NULL)
        failure = check_enum(choices, value, path);
    if (failure == NULL && constant != NULL)
        failure = check_const(constant, value, path);
    if (failure == NULL)
        failure = check_combined(self, schema, value, path);
    if (failure == NULL)
        failure = check_by_kind(self, schema, value, path);
    return failure;
}

/* A decimal may be written as a text, and then counts as the number that it spells. */
static sn_value *check_decimal(checker *self, const sn_value *schema, const sn_value *text,
                               const answer_path *path) {
    sn_value *number = as_decimal((sn_value *)text);
    if (failed(number))
        return number;
    sn_value *failure = check_keywords(self, schema, number, path);
    release(number);
    return failure;
}

/* `schema` may be NULL, which admits all values. */
static sn_value *check_value(checker *self, const sn_value *schema, const sn_value *value,
                             const answer_path *path) {
    if (schema == NULL || sn_field(schema, "x-unchecked") != NULL)
        return NULL;
    if (is_bool(schema, false))
        return violation(path, "must not be there");
    self->step_count++;
    self->has_given_up |= self->depth >= MAX_SCHEMA_DEPTH || self->step_count >= MAX_STEPS;
    if (self->has_given_up)
        return NULL;

    self->depth++;
    sn_value *failure;
    if (value->kind == SN_TEXT && schema_reads_as(schema, "decimal"))
        failure = check_decimal(self, schema, value, path);
    else
        failure = check_keywords(self, schema, value, path);
    self->depth--;
    return failure;
}

sn_value *schema_check_part(const sn_value *root, const sn_value *schema, const sn_value *value) {
    checker self = {.root = root};
    sn_value *failure = check_value(&self, schema, value, NULL);
    if (!self.has_given_up)
        return failure;
    release(failure);
    return violation(NULL, "takes too many steps to check against its schema");
}

sn_value *schema_check(const sn_value *schema, const sn_value *value) {
    return schema_check_part(schema, schema, value);
}
