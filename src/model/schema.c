/* Looks at a JSON schema itself. schema_check.c checks a value against one. */
#include "model/schema.h"
#include "model/pattern.h"
#include "value/repr.h"
#include <string.h>

const sn_value *schema_present(const sn_value *schema) {
    const sn_value *alternatives = sn_field(schema, "anyOf");
    for (size_t i = 0; i < item_count(alternatives); i++) {
        const sn_value *alternative = alternatives->items[i];
        if (!text_is(sn_field(alternative, "type"), "null"))
            return alternative;
    }
    return schema;
}

bool schema_is_optional(const sn_value *schema) {
    const sn_value *alternatives = sn_field(schema, "anyOf");
    size_t present_count = 0;
    for (size_t i = 0; i < item_count(alternatives); i++) {
        if (!text_is(sn_field(alternatives->items[i], "type"), "null"))
            present_count++;
    }
    return present_count == 1;
}

bool schema_reads_as(const sn_value *schema, const char *word) {
    return text_is(sn_field(schema, "x-read"), word);
}

sn_value *schema_property_in(const sn_value *schema, const sn_value *key, const sn_value *object) {
    sn_value *item = sn_lookup(object, key);
    if (item != NULL)
        return item;
    const sn_value *property = sn_lookup(sn_field(schema, "properties"), key);
    const sn_value *name = sn_field(property, "x-field");
    if (name == NULL)
        return NULL;
    return sn_lookup(object, name);
}

/* ---- References ---- */

/* Returns the field of a record whose key is these bytes, or NULL. */
static const sn_value *field_named(const sn_value *record, const char *name, size_t size) {
    if (record->kind != SN_RECORD)
        return NULL;
    for (size_t i = 0; i < record->length; i++) {
        const sn_value *key = record_key(record, i);
        if (key->kind == SN_TEXT && key->length == size && memcmp(key->bytes, name, size) == 0)
            return record->items[i];
    }
    return NULL;
}

const sn_value *schema_resolve(const sn_value *root, const sn_value *reference) {
    const char *path = sn_as_text(reference);
    if (*path != '#')
        return NULL;
    path++;

    const sn_value *part = root;
    while (part != NULL && *path == '/') {
        const char *name = path + 1;
        size_t size = strcspn(name, "/");
        part = field_named(part, name, size);
        path = name + size;
    }
    if (*path != '\0')
        return NULL;
    return part;
}

/* ---- Mistakes. Each function returns NULL, or the failure for the first that it finds. ---- */

static sn_value *verify_part(const sn_value *root, const sn_value *schema);

static sn_value *verify_list_keywords(const sn_value *schema) {
    static const char *const keywords[] = {"enum",  "anyOf",       "oneOf",
                                           "allOf", "prefixItems", "required"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        const sn_value *list = sn_field(schema, keywords[i]);
        if (list == NULL)
            continue;
        if (!is_container(list) || is_keyed(list))
            return sn_fail(SN_FAULT_TYPE, "a schema's %s is a list, not %s", keywords[i],
                           SHOW(list));
    }
    return NULL;
}

/* `pattern` may be NULL. A search in an empty text shows whether it compiles. */
static sn_value *verify_pattern(const sn_value *pattern) {
    if (pattern == NULL)
        return NULL;
    bool found;
    return pattern_search(pattern, "", 0, &found);
}

/* `reference` may be NULL. */
static sn_value *verify_reference(const sn_value *root, const sn_value *reference) {
    if (reference == NULL || schema_resolve(root, reference) != NULL)
        return NULL;
    return sn_fail(SN_FAULT_VALUE,
                   "the $ref %s names no part of its schema, as \"#/$defs/NAME\" would",
                   SHOW(reference));
}

/* `schema` may be NULL. Inside another, true admits all values and false admits none. */
static sn_value *verify_inner(const sn_value *root, const sn_value *schema) {
    if (schema == NULL || schema->kind == SN_BOOL)
        return NULL;
    return verify_part(root, schema);
}

static sn_value *verify_inner_schemas(const sn_value *root, const sn_value *schema) {
    static const char *const with_one[] = {"items", "additionalProperties", "propertyNames", "not"};
    static const char *const with_many[] = {"properties",  "anyOf", "oneOf",      "allOf",
                                            "prefixItems", "$defs", "definitions"};
    sn_value *failure = NULL;
    for (size_t i = 0; i < COUNT_OF(with_one) && failure == NULL; i++)
        failure = verify_inner(root, sn_field(schema, with_one[i]));
    for (size_t i = 0; i < COUNT_OF(with_many); i++) {
        const sn_value *schemas = sn_field(schema, with_many[i]);
        for (size_t j = 0; j < item_count(schemas) && failure == NULL; j++)
            failure = verify_inner(root, schemas->items[j]);
    }
    return failure;
}

static sn_value *verify_part(const sn_value *root, const sn_value *schema) {
    if (schema->kind != SN_RECORD)
        return sn_fail(SN_FAULT_TYPE, "a schema is a record, not %s", SHOW(schema));

    sn_value *failure = verify_list_keywords(schema);
    if (failure == NULL)
        failure = verify_pattern(sn_field(schema, "pattern"));
    if (failure == NULL)
        failure = verify_reference(root, sn_field(schema, "$ref"));
    if (failure == NULL)
        failure = verify_inner_schemas(root, schema);
    return failure;
}

sn_value *schema_verify(const sn_value *schema) { return verify_part(schema, schema); }

/* ---- Strict schemas. python/sennit/_driver/strict.py has the same rule, for lm_client. ---- */

/* `words` ends with NULL. */
static bool is_one_of(const sn_value *text, const char *const *words) {
    for (size_t i = 0; words[i] != NULL; i++) {
        if (text_is(text, words[i]))
            return true;
    }
    return false;
}

static bool has_only_strict_keywords(const sn_value *schema) {
    static const char *const keywords[] = {
        "type",       "title",      "description", "enum",
        "const",      "anyOf",      "$ref",        "$defs",
        "properties", "required",   "items",       "additionalProperties",
        "minItems",   "maxItems",   "minimum",     "exclusiveMinimum",
        "maximum",    "multipleOf", "minLength",   "exclusiveMaximum",
        "maxLength",  "pattern",    "format",      NULL};
    static const char *const formats[] = {"date-time", "time", "date", "duration", "email",
                                          "hostname",  "ipv4", "ipv6", "uuid",     NULL};
    for (size_t i = 0; i < schema->length; i++) {
        if (!is_one_of(record_key(schema, i), keywords))
            return false;
    }
    const sn_value *format = sn_field(schema, "format");
    return format == NULL || is_one_of(format, formats);
}

static bool may_be_of_type(const sn_value *schema, const char *name) {
    const sn_value *types = sn_field(schema, "type");
    for (size_t i = 0; i < item_count(types); i++) {
        if (text_is(types->items[i], name))
            return true;
    }
    return text_is(types, name);
}

/* Whether an object must have all its properties, and may have no others. */
static bool has_fixed_fields(const sn_value *schema) {
    const sn_value *others = sn_field(schema, "additionalProperties");
    if (others == NULL || others->kind != SN_BOOL || others->integer != 0)
        return false;
    return item_count(sn_field(schema, "required")) == item_count(sn_field(schema, "properties"));
}

static bool are_all_strict(const sn_value *schemas) {
    for (size_t i = 0; i < item_count(schemas); i++) {
        if (!schema_is_strict(schemas->items[i]))
            return false;
    }
    return true;
}

bool schema_is_strict(const sn_value *schema) {
    if (schema == NULL || schema->kind != SN_RECORD || !has_only_strict_keywords(schema))
        return false;
    if (sn_field(schema, "$ref") != NULL)
        return schema->length == 1;

    const sn_value *alternatives = sn_field(schema, "anyOf");
    if (alternatives == NULL && sn_field(schema, "type") == NULL)
        return false;
    if (may_be_of_type(schema, "object") && !has_fixed_fields(schema))
        return false;
    if (may_be_of_type(schema, "array") && !schema_is_strict(sn_field(schema, "items")))
        return false;
    return are_all_strict(alternatives) && are_all_strict(sn_field(schema, "properties")) &&
           are_all_strict(sn_field(schema, "$defs"));
}
