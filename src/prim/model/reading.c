/* Walks a reading and its JSON together. Each read_ function returns a value or a failure. */
#include "prim/model/reading.h"
#include "model/digits.h"
#include "model/schema.h"
#include "prim/model/typed_answer.h"
#include "value/table.h"

typedef struct {
    const sn_value *root;
    size_t depth;
} reader;

static sn_value *read_value(reader *self, const sn_value *schema, sn_value *json);

/* ---- Scalars ---- */

static sn_value *in_lower_case(const sn_value *text) {
    buffer lower = {0};
    for (size_t i = 0; i < text->length; i++) {
        char byte = text->bytes[i];
        if (byte >= 'A' && byte <= 'Z')
            byte = (char)(byte - 'A' + 'a');
        buffer_char(&lower, byte);
    }
    return buffer_finish(&lower);
}

static sn_value *read_scalar(const sn_value *schema, sn_value *json) {
    if (schema_reads_as(schema, "decimal"))
        return as_decimal(json);
    if (schema_reads_as(schema, "lower case") && json->kind == SN_TEXT)
        return in_lower_case(json);

    /* Only a decimal keeps its digits. */
    bool is_int_for_float = json->kind == SN_INT && text_is(sn_field(schema, "type"), "number");
    if (json->kind == SN_FLOAT || is_int_for_float)
        return sn_float(sn_as_float(json));
    return retain(json);
}

/* ---- Arrays ---- */

/* Takes a list or a failure, and returns it with only the first of the items that are equal. */
static sn_value *without_repeats(sn_value *list) {
    if (failed(list))
        return list;
    table seen = {0};
    sn_value *kept = empty_list();
    for (size_t i = 0; i < list->length && !failed(kept); i++) {
        void **slot = table_slot(&seen, list->items[i]);
        if (slot == NULL) {
            replace_value(&kept, out_of_memory());
        } else if (*slot == NULL) {
            *slot = list->items[i];
            kept = list_append(kept, retain(list->items[i]));
        }
    }
    table_free(&seen, NULL);
    release(list);
    return kept;
}

static sn_value *read_array(reader *self, const sn_value *schema, const sn_value *json) {
    const sn_value *item_schema = sn_field(schema, "items");
    sn_value *list = empty_list();
    for (size_t i = 0; i < json->length && !failed(list); i++)
        list = list_append(list, read_value(self, item_schema, json->items[i]));
    if (schema_reads_as(schema, "set"))
        return without_repeats(list);
    return list;
}

/* ---- Objects ---- */

/* The fields of a record that is being made. Each is a list or a failure. */
typedef struct {
    sn_value *keys;
    sn_value *items;
} field_lists;

static void read_properties(reader *self, const sn_value *schema, const sn_value *json,
                            field_lists *fields) {
    const sn_value *properties = sn_field(schema, "properties");
    for (size_t i = 0; i < properties->length; i++) {
        const sn_value *property = properties->items[i];
        sn_value *key = record_key(properties, i);
        sn_value *item = schema_property_in(schema, key, json);
        if (item == NULL)
            item = sn_field(property, "x-default");
        if (item == NULL)
            continue;

        if (sn_field(property, "x-field") != NULL)
            key = sn_field(property, "x-field");
        fields->keys = list_append(fields->keys, retain(key));
        fields->items = list_append(fields->items, read_value(self, property, item));
    }
}

static sn_value *read_key(const sn_value *schema, sn_value *key) {
    if (schema_reads_as(schema, "int keys") && key->kind == SN_TEXT)
        return sn_from_json(key->bytes, key->length);
    return retain(key);
}

/* Reads each entry under its own key, in the order written. */
static void read_entries(reader *self, const sn_value *schema, const sn_value *json,
                         field_lists *fields) {
    for (size_t i = 0; i < json->length; i++) {
        sn_value *key = record_key(json, i);
        const sn_value *item_schema = sn_lookup(sn_field(schema, "properties"), key);
        if (item_schema == NULL)
            item_schema = sn_field(schema, "additionalProperties");
        fields->keys = list_append(fields->keys, read_key(schema, key));
        fields->items = list_append(fields->items, read_value(self, item_schema, json->items[i]));
    }
}

/* Whether the fields of an object are to be those of its schema, and no others. */
static bool has_own_fields(const sn_value *schema) {
    const sn_value *properties = sn_field(schema, "properties");
    if (properties == NULL || properties->kind != SN_RECORD)
        return false;
    const sn_value *others = sn_field(schema, "additionalProperties");
    bool forbids_others = others != NULL && others->kind == SN_BOOL && others->integer == 0;
    return forbids_others && !schema_reads_as(schema, "as written");
}

static sn_value *read_object(reader *self, const sn_value *schema, const sn_value *json) {
    field_lists fields = {.keys = empty_list(), .items = empty_list()};
    if (has_own_fields(schema))
        read_properties(self, schema, json, &fields);
    else
        read_entries(self, schema, json, &fields);

    if (schema_reads_as(schema, "tuple")) {
        release(fields.keys);
        return list_to_tuple(fields.items);
    }
    sn_value *record = record_of(fields.keys, fields.items);
    if (schema_reads_as(schema, "root") && item_count(record) == 1)
        replace_value(&record, retain(record->items[0]));

    sn_value *type = sn_field(schema, "x-type");
    if (!failed(record) && type != NULL && type->kind == SN_TYPE)
        replace_value(&record, value_of_json(type, record));
    return record;
}

/* ---- Any value ---- */

/* Reads by the first alternative that fits. If none does, only an optional's is a safe guess. */
static sn_value *read_alternative(reader *self, const sn_value *schema, sn_value *json) {
    const sn_value *alternatives = sn_field(schema, "anyOf");
    if (schema_is_optional(schema) && json->kind != SN_NONE)
        return read_value(self, schema_present(schema), json);

    for (size_t i = 0; i < item_count(alternatives); i++) {
        sn_value *failure = schema_check_part(self->root, alternatives->items[i], json);
        if (failure == NULL)
            return read_value(self, alternatives->items[i], json);
        if (ends_run(failure))
            return failure;
        release(failure);
    }
    return read_value(self, NULL, json);
}

static sn_value *read_by_keywords(reader *self, const sn_value *schema, sn_value *json) {
    const sn_value *reference = sn_field(schema, "$ref");
    if (reference != NULL)
        return read_value(self, schema_resolve(self->root, reference), json);
    if (sn_field(schema, "anyOf") != NULL)
        return read_alternative(self, schema, json);
    if (json->kind == SN_RECORD)
        return read_object(self, schema, json);
    if (json->kind == SN_LIST)
        return read_array(self, schema, json);
    return read_scalar(schema, json);
}

/* `schema` may be NULL, which says nothing about the JSON. */
static sn_value *read_value(reader *self, const sn_value *schema, sn_value *json) {
    if (self->depth >= MAX_SCHEMA_DEPTH)
        return sn_fail(SN_FAULT_VALUE, ": its schema goes more than %d deep", MAX_SCHEMA_DEPTH);
    self->depth++;
    sn_value *value = read_by_keywords(self, schema, json);
    self->depth--;
    return value;
}

sn_value *apply_reading(const sn_value *reading, sn_value *json) {
    reader self = {.root = reading};
    return read_value(&self, reading, json);
}
