/* From a JSON schema to a program's type, and from JSON that follows it to a value of that type. */
#include "prim/model/typed_answer.h"
#include "base/decimal.h"
#include "model/answer.h"
#include "model/schema.h"
#include "prim/model/reading.h"

/* ---- The type that a schema describes ---- */

static sn_type *type_of_schema(const sn_value *schema);

/* Returns the type that all the choices but null share, or else any. `choices` may be NULL. */
static sn_type *type_of_enum(const sn_value *choices) {
    sn_type *shared = TYPE_ANY;
    for (size_t i = 0; i < item_count(choices); i++) {
        if (choices->items[i]->kind == SN_NONE)
            continue;
        shared = type_unify(shared, sn_type_of(choices->items[i]));
        if (shared == NULL)
            return TYPE_ANY;
    }
    return shared;
}

static sn_type *type_of_object(const sn_value *schema) {
    const sn_value *properties = sn_field(schema, "properties");
    const sn_value *required = sn_field(schema, "required");
    if (properties == NULL || properties->kind != SN_RECORD)
        return TYPE_ANY;

    sn_value *members = container_new(properties, properties->length);
    if (members == NULL)
        return out_of_memory();
    for (size_t i = 0; i < properties->length; i++) {
        sn_type *member = type_of_schema(properties->items[i]);
        if (!has_item(required, record_key(properties, i)))
            member = sn_type_new(SN_TYPE_OPTIONAL, member);
        members->items[i] = member;
    }

    members = container_seal(members);
    if (failed(members))
        return members;
    sn_type *type = sn_type_of(members);
    release(members);
    return type;
}

/* A schema that is NULL, or says nothing that a type can say, gives any. */
static sn_type *type_of_schema(const sn_value *schema) {
    if (schema == NULL)
        return TYPE_ANY;
    if (schema_is_optional(schema))
        return sn_type_new(SN_TYPE_OPTIONAL, type_of_schema(schema_present(schema)));

    const sn_value *name = sn_field(schema, "type");
    if (name == NULL)
        return type_of_enum(sn_field(schema, "enum"));
    if (text_is(name, "array") && sn_field(schema, "prefixItems") == NULL)
        return type_list(type_of_schema(sn_field(schema, "items")));
    if (text_is(name, "object"))
        return type_of_object(schema);
    if (text_is(name, "string"))
        return TYPE_TEXT;
    if (text_is(name, "integer"))
        return TYPE_INT;
    if (text_is(name, "number"))
        return TYPE_FLOAT;
    if (text_is(name, "boolean"))
        return TYPE_BOOL;
    return TYPE_ANY;
}

sn_type *answer_type(const sn_eqn *eqn) {
    sn_value *schema = eqn_param(eqn, "schema");
    if (schema == NULL)
        return TYPE_TEXT;
    sn_value *mistake = schema_verify(schema);
    sn_value *reading = eqn_param(eqn, "reading");
    if (mistake == NULL && reading != NULL)
        mistake = schema_verify(reading);
    if (failed(mistake))
        return mistake;

    sn_value *result = eqn_param(eqn, "result");
    if (result != NULL)
        return sn_type_of(result);
    return type_of_schema(schema);
}

/* ---- The value that JSON stands for ---- */

/* Returns what a JSON container has, borrowed, for item `index` of the container `wanted`. It is
 * NULL if there is nothing, and may be the failure for memory. An object names a tuple's items by
 * their indexes, and keys other than text by their reprs. */
static sn_value *json_for_item(const sn_value *json, const sn_value *wanted, size_t index) {
    if (!is_keyed(json))
        return sn_item(json, index);

    const sn_value *key = sn_item(sn_keys(wanted), index);
    if (key != NULL && key->kind == SN_TEXT)
        return sn_lookup(json, key);

    buffer name = {0};
    if (key != NULL)
        buffer_repr(&name, key);
    else
        buffer_int(&name, (int64_t)index);
    sn_value *item = out_of_memory();
    if (!name.exhausted)
        item = sn_field(json, buffer_contents(&name));
    buffer_free(&name);
    return item;
}

/* Sets item `index` of an unsealed container from its JSON, which is NULL if it is missing. */
static void fill_item(sn_value *container, size_t index, sn_type *type, sn_value *json) {
    sn_value *item;
    if (json == NULL)
        item = value_of_json(type, sn_none());
    else if (failed(json))
        item = retain(json);
    else
        item = value_of_json(type, json);

    if (failed(item))
        item = failure_in_item(item, container, index);
    container->items[index] = item;
}

static sn_value *list_of_json(sn_type *item_type, const sn_value *json) {
    sn_value *list = container_new(NULL, json->length);
    if (list == NULL)
        return out_of_memory();

    for (size_t i = 0; i < json->length; i++) {
        sn_value *item_json = NULL; /* An object has nothing to give to a list. */
        if (!is_keyed(json))
            item_json = json->items[i];
        fill_item(list, i, item_type, item_json);
    }
    return container_seal(list);
}

/* `members` is a container with the type of each item. */
static sn_value *tree_of_json(const sn_value *members, const sn_value *json) {
    sn_value *tree = container_new(members, members->length);
    if (tree == NULL)
        return out_of_memory();

    for (size_t i = 0; i < members->length; i++)
        fill_item(tree, i, members->items[i], json_for_item(json, members, i));
    return container_seal(tree);
}

sn_value *value_of_json(sn_type *type, sn_value *json) {
    if (type_is(type, SN_TYPE_OPTIONAL)) {
        if (json->kind == SN_NONE)
            return sn_none();
        return value_of_json(type_inner(type), json);
    }
    if (type_is_none(type))
        return sn_none();
    if (is_container(json) && type_is(type, SN_TYPE_LIST))
        return list_of_json(type_inner(type), json);
    if (is_container(json) && type_is(type, SN_TYPE_TREE))
        return tree_of_json(type_members(type), json);
    return type_admit(type, json);
}

sn_value *typed_answer(const sn_eqn *eqn, sn_value *text) {
    sn_value *schema = eqn_param(eqn, "schema");
    if (schema == NULL)
        return without_remembered_answer(text);

    sn_value *reading = eqn_param(eqn, "reading");
    if (reading != NULL)
        schema = reading;
    sn_value *json = answer_parse(schema, text);
    if (failed(json))
        return json;
    if (reading != NULL)
        replace_value(&json, apply_reading(reading, json));
    if (failed(json))
        return failure_prefixed(json, "the answer");
    sn_value *answer = value_of_json(eqn->prepared, json);
    release(json);
    return failure_prefixed(answer, "the answer");
}
