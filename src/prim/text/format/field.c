/* A field of a template: following its path, converting the value, and applying its spec. */
#include "prim/text/format/field.h"
#include "base/unicode.h"
#include "prim/text/format/python_repr.h"
#include "prim/text/format/spec.h"
#include "prim/text/format/template.h"
#include "value/repr.h"
#include "value/type.h"
#include <stdlib.h>
#include <string.h>

/* ---- The path ---- */

/* Moves `*path` past its first step, which is .name or [key], and returns the step's key. That is
 * an int for digits in brackets, and else a text that borrows the path's bytes. */
static sn_value take_key(const char **path) {
    bool is_attribute = **path == '.';
    const char *start = *path + 1;
    size_t size = strcspn(start, is_attribute ? ".[" : "]");
    *path = start + size;
    if (!is_attribute && **path == ']')
        *path += 1;

    if (!is_attribute && size > 0 && are_digits(start, size))
        return (sn_value){.kind = SN_INT, .integer = strtol(start, NULL, 10)};
    return (sn_value){.kind = SN_TEXT, .bytes = (char *)start, .length = size};
}

static sn_value *character_at(const sn_value *text, size_t index) {
    size_t offset = character_offset(text->bytes, text->length, index);
    size_t size = character_offset(text->bytes + offset, text->length - offset, 1);
    return text_trusted(text->bytes + offset, size);
}

/* Returns a text's character, an array's row or a container's item, or NULL if there is none. A
 * record has keys, and no positions. */
static sn_value *part_at_index(sn_value *value, size_t index) {
    if (value->kind == SN_TEXT && index < character_count(value->bytes, value->length))
        return character_at(value, index);
    if (array_has_rows(value) && index < array_dim(value, 0))
        return array_row(value, index);
    if (value->kind == SN_RECORD)
        return NULL;
    return retain(sn_item(value, index));
}

/* Tells a host which of its own errors is the one for an item that is not there. */
static sn_reason reason_for_no_item(const sn_value *value, const sn_value *key) {
    if (value->kind == SN_RECORD)
        return key->kind == SN_INT ? SN_REASON_NO_KEY : SN_REASON_OTHER;
    bool has_positions = value->kind == SN_TEXT || is_container(value) || array_has_rows(value);
    if (has_positions && key->kind == SN_INT)
        return SN_REASON_OTHER;
    return SN_REASON_WRONG_TYPE;
}

static sn_value *part_at_key(sn_value *value, const sn_value *key) {
    sn_value *part = retain(sn_lookup(value, key));
    if (part == NULL && key->kind == SN_INT)
        part = part_at_index(value, (size_t)key->integer);
    if (part != NULL)
        return part;

    sn_fault fault = key->kind == SN_INT ? SN_FAULT_INDEX : SN_FAULT_KEY;
    failure_info info = {.reason = reason_for_no_item(value, key)};
    return failure_new(fault, &info, "%s has no item %s", SHOW(value), SHOW(key));
}

static bool is_named(const sn_value *name, const char *wanted) {
    return name->length == strlen(wanted) && memcmp(name->bytes, wanted, name->length) == 0;
}

/* Returns one of the attributes that Python's numbers have, or NULL. A bool has those of an int. */
static sn_value *number_attribute(sn_value *number, const sn_value *name) {
    if (number->kind == SN_FLOAT) {
        if (is_named(name, "real"))
            return retain(number);
        if (is_named(name, "imag"))
            return sn_float(0);
        return NULL;
    }

    if (is_named(name, "real") || is_named(name, "numerator"))
        return sn_int(number->integer);
    if (is_named(name, "imag"))
        return sn_int(0);
    if (is_named(name, "denominator"))
        return sn_int(1);
    return NULL;
}

/* The fields of a record count as its attributes. */
static sn_value *attribute_of(sn_value *value, const sn_value *name) {
    sn_value *part = retain(sn_lookup(value, name));
    if (part == NULL && is_plain_number(value))
        part = number_attribute(value, name);
    if (part != NULL)
        return part;

    failure_info info = {.reason = SN_REASON_NO_ATTRIBUTE};
    return failure_new(SN_FAULT_KEY, &info, "%s has no attribute %s", SHOW(value), SHOW(name));
}

/* Moves `*path` past its first step, and returns the part of `value` that the step leads to. */
static sn_value *take_step(sn_value *value, const char **path) {
    const char *step = *path;
    sn_value key = take_key(path);
    bool is_empty = key.kind == SN_TEXT && key.length == 0;
    if (is_empty || (*step != '.' && *step != '[')) {
        failure_info info = {.reason = SN_REASON_BAD_FIELD};
        return failure_new(SN_FAULT_KEY, &info, "the template has %s where .name or [key] belongs",
                           step);
    }

    if (*step == '.')
        return attribute_of(value, &key);
    return part_at_key(value, &key);
}

/* Returns the part of `value` at `*path`, or a failure. It stops early at a zero or a host value,
 * and leaves the steps that it has not taken in `*path`. */
static sn_value *follow_path(sn_value *value, const char **path) {
    sn_value *part = retain(value);
    while (**path != '\0' && !failed(part) && !is_zero(part) && part->kind != SN_HOST) {
        replace_value(&part, take_step(part, path));
    }
    return part;
}

/* ---- The conversion and the spec. Each `write_` returns NULL or a failure. ---- */

static sn_value *write_with_spec(buffer *out, const sn_value *value, const char *spec) {
    sn_value number;
    const sn_value *formatted = value;
    if (is_rank_zero_array(value)) {
        number = number_in_array(value);
        formatted = &number;
    }
    if (buffer_with_spec(out, formatted, spec))
        return NULL;

    failure_info info = {0};
    if (formatted->kind != SN_TEXT && !is_plain_number(formatted))
        info.reason = SN_REASON_WRONG_TYPE;
    return failure_new(SN_FAULT_VALUE, &info, "the format \"%s\" does not suit %s", spec,
                       SHOW(value));
}

/* The conversion makes a text, and the spec then applies to that. */
static sn_value *write_converted_with_spec(buffer *out, sn_value *value, char conversion,
                                           const char *spec) {
    buffer converted = {0};
    sn_value *failure = buffer_converted(&converted, value, conversion);
    if (failure != NULL) {
        buffer_free(&converted);
        return failure;
    }

    sn_value *text = buffer_finish(&converted);
    if (failed(text))
        return text;
    failure = write_with_spec(out, text, spec);
    release(text);
    return failure;
}

/* Writes the value that a path has led to. A host follows what is left of the path itself. */
static sn_value *write_part(buffer *out, sn_value *part, const char *rest_of_path, char conversion,
                            const char *spec) {
    if (part->kind == SN_HOST)
        return buffer_host_field(out, part, rest_of_path, conversion, spec);
    if (*spec == '\0' || is_zero(part))
        return buffer_converted(out, part, conversion);
    if (conversion != '\0')
        return write_converted_with_spec(out, part, conversion, spec);
    return write_with_spec(out, part, spec);
}

sn_value *buffer_field(buffer *out, sn_value *value, const char *path, char conversion,
                       const char *spec) {
    sn_value *part = follow_path(value, &path);
    if (failed(part))
        return part;
    sn_value *failure = write_part(out, part, path, conversion, spec);
    release(part);
    return failure;
}
