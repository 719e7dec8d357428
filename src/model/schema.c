/* Checks a value against a JSON schema. */
#include "model/schema.h"
#include "value/repr.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <math.h>
#include <pcre2.h>
#include <string.h>

enum { MATCH_STEPS = 1000000, MATCH_STEPS_PER_BYTE = 16, MATCH_HEAP_KIB = 64 * 1024 };

/* The way from the root to a value, innermost step first. NULL is the root. */
typedef struct path {
    const struct path *parent;
    const sn_value *key; /* NULL in a list */
    size_t index;
} path;

static void write_path(buffer *b, const path *p) {
    if (p->parent)
        write_path(b, p->parent);
    if (p->key)
        buffer_printf(b, "%s%s", p->parent ? "." : "", sn_as_text(p->key));
    else
        buffer_printf(b, "[%zu]", p->index);
}

__attribute__((format(printf, 2, 3))) static sn_value *broken(const path *p, const char *rule,
                                                              ...) {
    buffer b = {0};
    buffer_string(&b, p ? "the answer's " : "the answer");
    if (p)
        write_path(&b, p);
    buffer_char(&b, ' ');
    va_list args;
    va_start(args, rule);
    buffer_vprintf(&b, rule, args);
    va_end(args);
    sn_value *message = buffer_finish(&b);
    return failed(message) ? message
                           : releasing(message, sn_fail(SN_FAULT_VALUE, "%s", message->bytes));
}

static bool is_number(const sn_value *v) { return v->kind == SN_INT || v->kind == SN_FLOAT; }
/* Wide enough to hold any int64 exactly. */
static long double magnitude(const sn_value *v) {
    return v->kind == SN_INT ? (long double)v->integer : v->real;
}

/* ---- Patterns ---- */

static void *pattern_alloc(size_t size, void *unused) { return (void)unused, mem_alloc(size); }
static void pattern_free(void *block, void *unused) { (void)unused, mem_free(block); }

/* Gives whether the pattern is found in the text, or a failure. */
static sn_value *search(const sn_value *pattern, const char *text, size_t size) {
    int status = PCRE2_ERROR_NOMEMORY;
    PCRE2_SIZE offset;
    pcre2_general_context *memory = pcre2_general_context_create(pattern_alloc, pattern_free, NULL);
    if (!memory)
        return out_of_memory();
    pcre2_compile_context *options = pcre2_compile_context_create(memory);
    pcre2_match_context *limits = pcre2_match_context_create(memory);
    pcre2_match_data *match = pcre2_match_data_create(1, memory);
    pcre2_code *compiled = NULL;
    if (options && limits && match)
        compiled = pcre2_compile((PCRE2_SPTR)sn_as_text(pattern), sn_length(pattern),
                                 PCRE2_UTF | PCRE2_UCP | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_BSUX |
                                     PCRE2_NEVER_BACKSLASH_C,
                                 &status, &offset, options);
    if (compiled) {
        pcre2_set_match_limit(limits, fmin(MATCH_STEPS + MATCH_STEPS_PER_BYTE * size, UINT32_MAX));
        pcre2_set_heap_limit(limits, MATCH_HEAP_KIB);
        status = pcre2_match(compiled, (PCRE2_SPTR)text, size, 0, 0, match, limits);
    }
    bool decided = compiled && status >= PCRE2_ERROR_NOMATCH;
    pcre2_code_free(compiled);
    pcre2_match_data_free(match);
    pcre2_match_context_free(limits);
    pcre2_compile_context_free(options);
    pcre2_general_context_free(memory);
    if (decided)
        return sn_bool(status >= 0);
    if (status == PCRE2_ERROR_NOMEMORY || status == PCRE2_ERROR_HEAP_FAILED)
        return out_of_memory();
    PCRE2_UCHAR cause[128];
    pcre2_get_error_message(status, cause, sizeof cause);
    return sn_fail(SN_FAULT_VALUE, "the pattern %s cannot be matched: %s", SHOW(pattern), cause);
}

/* ---- Checking a value ---- */

static sn_value *check(const sn_value *schema, const sn_value *value, const path *p);

static const struct {
    const char *name, *described;
    unsigned kinds;
} json_types[] = {
    {"null", "null", 1 << SN_NONE},         {"boolean", "true or false", 1 << SN_BOOL},
    {"integer", "an integer", 1 << SN_INT}, {"number", "a number", 1 << SN_INT | 1 << SN_FLOAT},
    {"string", "a string", 1 << SN_TEXT},   {"array", "an array", 1 << SN_LIST},
    {"object", "an object", 1 << SN_RECORD}};
enum { JSON_TYPES = sizeof json_types / sizeof *json_types };

static sn_value *check_type(const sn_value *type, const sn_value *value, const path *p) {
    size_t count = is_container(type) ? type->length : 1;
    const char *wanted = "of a known type";
    while (count--) {
        const sn_value *name = is_container(type) ? type->items[count] : type;
        for (size_t i = 0; i < JSON_TYPES; i++) {
            if (!text_is(name, json_types[i].name))
                continue;
            if (json_types[i].kinds & 1u << value->kind)
                return sn_none();
            wanted = json_types[i].described;
        }
    }
    return broken(p, "must be %s, not %s", wanted, value->kind == SN_NONE ? "null" : SHOW(value));
}

static sn_value *check_enum(const sn_value *choices, const sn_value *value, const path *p) {
    for (size_t i = 0; sn_item(choices, i); i++) {
        const sn_value *choice = choices->items[i];
        if (is_number(choice) && is_number(value) ? magnitude(choice) == magnitude(value)
                                                  : sn_equal(choice, value))
            return sn_none();
    }
    sn_value *all = sn_to_json((sn_value *)choices);
    return failed(all)
               ? all
               : releasing(all, broken(p, "must be one of %s, not %s", all->bytes, SHOW(value)));
}

/* Where no alternative fits, the complaint is that of the first that is not null. */
static sn_value *check_any(const sn_value *schema, const sn_value *value, const path *p) {
    const sn_value *alternatives = sn_field(schema, "anyOf");
    sn_value *complaint = NULL;
    for (size_t i = 0; sn_item(alternatives, i); i++) {
        sn_value *verdict = check(alternatives->items[i], value, p);
        if (!failed(verdict) || ends_run(verdict))
            return releasing(complaint, verdict);
        if (complaint && alternatives->items[i] != schema_present(schema))
            release(verdict);
        else
            complaint = releasing(complaint, verdict);
    }
    return complaint ? complaint : sn_none();
}

static sn_value *check_number(const sn_value *schema, const sn_value *value, const path *p) {
    static const char *const bounds[][2] = {{"minimum", "at least"},
                                            {"maximum", "at most"},
                                            {"exclusiveMinimum", "more than"},
                                            {"exclusiveMaximum", "less than"}};
    for (size_t i = 0; i < 4; i++) {
        const sn_value *bound = sn_field(schema, bounds[i][0]);
        if (!bound || !is_number(bound))
            continue;
        long double x = magnitude(value), limit = magnitude(bound);
        if (!(bool[]){x >= limit, x <= limit, x > limit, x < limit}[i])
            return broken(p, "must be %s %s, not %s", bounds[i][1], SHOW(bound), SHOW(value));
    }
    return sn_none();
}

static sn_value *check_count(const sn_value *least, const sn_value *most, size_t count,
                             const char *unit, const path *p) {
    if (least && count < sn_as_float(least))
        return broken(p, "must have at least %s %s, not %zu", SHOW(least), unit, count);
    if (most && count > sn_as_float(most))
        return broken(p, "must have at most %s %s, not %zu", SHOW(most), unit, count);
    return sn_none();
}

static bool is_date(const sn_value *text) {
    int parts[3] = {0}, part = 0;
    if (text->length != 10)
        return false;
    for (size_t i = 0; i < 10; i++) {
        char c = text->bytes[i];
        if (i == 4 || i == 7 ? c != '-' : c < '0' || c > '9')
            return false;
        if (c == '-')
            part++;
        else
            parts[part] = parts[part] * 10 + c - '0';
    }
    int year = parts[0], month = parts[1], day = parts[2];
    bool leap = year % 4 == 0 && (year % 100 || year % 400 == 0);
    int days = month == 2 ? 28 + leap : 30 + (month + month / 8) % 2;
    return year && month >= 1 && month <= 12 && day >= 1 && day <= days;
}

static sn_value *check_text(const sn_value *schema, const sn_value *text, const path *p) {
    const sn_value *pattern = sn_field(schema, "pattern"), *format = sn_field(schema, "format");
    size_t characters = 0;
    for (size_t i = 0; i < text->length; i++)
        characters += (text->bytes[i] & 0xC0) != 0x80;
    if (format && text_is(format, "date") && !is_date(text))
        return broken(p, "must be a date written YYYY-MM-DD, not %s", SHOW(text));
    sn_value *found = pattern ? search(pattern, text->bytes, text->length) : sn_bool(true);
    if (failed(found))
        return found;
    if (!sn_as_int(found))
        return broken(p, "must match the pattern %s, and %s does not", sn_as_text(pattern),
                      SHOW(text));
    return check_count(sn_field(schema, "minLength"), sn_field(schema, "maxLength"), characters,
                       "characters", p);
}

static sn_value *check_list(const sn_value *schema, const sn_value *list, const path *p) {
    const sn_value *item = sn_field(schema, "items");
    sn_value *verdict = check_count(sn_field(schema, "minItems"), sn_field(schema, "maxItems"),
                                    list->length, "items", p);
    for (size_t i = 0; item && i < list->length && !failed(verdict); i++)
        verdict = check(item, list->items[i], &(path){p, NULL, i});
    return verdict;
}

static sn_value *check_record(const sn_value *schema, const sn_value *record, const path *p) {
    const sn_value *required = sn_field(schema, "required");
    const sn_value *properties = sn_field(schema, "properties");
    const sn_value *others = sn_field(schema, "additionalProperties");
    for (size_t i = 0; required && sn_item(required, i); i++)
        if (!sn_lookup(record, required->items[i]))
            return broken(p, "lacks the field %s", SHOW(required->items[i]));
    sn_value *verdict = sn_none();
    for (size_t i = 0; i < record->length && !failed(verdict); i++) {
        const sn_value *key = sn_keys(record)->items[i];
        const sn_value *field = properties ? sn_lookup(properties, key) : NULL;
        if (!field && others && others->kind == SN_BOOL && !others->integer)
            return broken(p, "must not have the field %s", SHOW(key));
        if (field || others)
            verdict = check(field ? field : others, record->items[i], &(path){p, key, 0});
    }
    return verdict;
}

static sn_value *check(const sn_value *schema, const sn_value *value, const path *p) {
    const sn_value *type = sn_field(schema, "type"), *choices = sn_field(schema, "enum");
    sn_value *verdict = type ? check_type(type, value, p) : sn_none();
    if (!failed(verdict) && choices)
        verdict = check_enum(choices, value, p);
    if (!failed(verdict) && sn_field(schema, "anyOf"))
        verdict = check_any(schema, value, p);
    return failed(verdict)            ? verdict
           : is_number(value)         ? check_number(schema, value, p)
           : value->kind == SN_TEXT   ? check_text(schema, value, p)
           : value->kind == SN_LIST   ? check_list(schema, value, p)
           : value->kind == SN_RECORD ? check_record(schema, value, p)
                                      : verdict;
}

sn_value *schema_check(const sn_value *schema, const sn_value *value) {
    return check(schema, value, NULL);
}

/* ---- The schema itself ---- */

const sn_value *schema_present(const sn_value *schema) {
    const sn_value *alternatives = sn_field(schema, "anyOf");
    for (size_t i = 0; alternatives && sn_item(alternatives, i); i++) {
        const sn_value *type = sn_field(alternatives->items[i], "type");
        if (!type || !text_is(type, "null"))
            return alternatives->items[i];
    }
    return schema;
}

sn_value *schema_verify(const sn_value *schema) {
    if (schema->kind != SN_RECORD)
        return sn_fail(SN_FAULT_TYPE, "a schema is a record, not %s", SHOW(schema));
    static const char *const lists[] = {"enum", "anyOf", "required"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        const sn_value *list = sn_field(schema, lists[i]);
        if (list && (!is_container(list) || is_keyed(list)))
            return sn_fail(SN_FAULT_TYPE, "a schema's %s is a list, not %s", lists[i], SHOW(list));
    }
    const sn_value *pattern = sn_field(schema, "pattern"), *items = sn_field(schema, "items");
    const sn_value *groups[] = {sn_field(schema, "properties"), sn_field(schema, "anyOf")};
    sn_value *verdict = pattern ? search(pattern, "", 0) : sn_none();
    if (items && !failed(verdict))
        verdict = schema_verify(items);
    for (size_t g = 0; g < 2; g++)
        for (size_t i = 0; groups[g] && sn_item(groups[g], i) && !failed(verdict); i++)
            verdict = schema_verify(groups[g]->items[i]);
    return failed(verdict) ? verdict : sn_none();
}
