/* Looks at a JSON schema itself. schema_check.c checks a value against one. */
#include "model/schema.h"
#include "model/pattern.h"
#include "value/repr.h"

const sn_value *schema_present(const sn_value *schema) {
    const sn_value *alternatives = sn_field(schema, "anyOf");
    for (size_t i = 0; i < item_count(alternatives); i++) {
        const sn_value *alternative = alternatives->items[i];
        if (!text_is(sn_field(alternative, "type"), "null"))
            return alternative;
    }
    return schema;
}

/* Each verify_ function returns NULL, or the failure for the first mistake that it finds. */

static sn_value *verify_list_keywords(const sn_value *schema) {
    static const char *const keywords[] = {"enum", "anyOf", "required"};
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

/* `schemas` is a list or a record of them, or NULL. */
static sn_value *verify_each(const sn_value *schemas) {
    for (size_t i = 0; i < item_count(schemas); i++) {
        sn_value *failure = schema_verify(schemas->items[i]);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

sn_value *schema_verify(const sn_value *schema) {
    if (schema->kind != SN_RECORD)
        return sn_fail(SN_FAULT_TYPE, "a schema is a record, not %s", SHOW(schema));

    const sn_value *item_schema = sn_field(schema, "items");
    sn_value *failure = verify_list_keywords(schema);
    if (failure == NULL)
        failure = verify_pattern(sn_field(schema, "pattern"));
    if (failure == NULL && item_schema != NULL)
        failure = schema_verify(item_schema);
    if (failure == NULL)
        failure = verify_each(sn_field(schema, "properties"));
    if (failure == NULL)
        failure = verify_each(sn_field(schema, "anyOf"));
    return failure;
}
