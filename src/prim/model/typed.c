/* From JSON that follows a schema to a value of a program's type, and the primitive that does it:
 * parse (text) {schema, result}. `result` is needed only for what JSON has no form for: tuples and
 * nodes, which a schema spells as objects, and keys other than text. */
#include "base/decimal.h"
#include "model/schema.h"
#include "prim/model/model.h"

static sn_type *object_type(const sn_value *schema);

static sn_type *enum_type(const sn_value *choices) {
    sn_type *type = TYPE_ANY;
    for (size_t i = 0; type && sn_item(choices, i); i++)
        if (choices->items[i]->kind != SN_NONE)
            type = type_unify(type, sn_type_of(choices->items[i]));
    return type ? type : TYPE_ANY;
}

static sn_type *schema_type(const sn_value *schema) {
    const sn_value *present = schema ? schema_present(schema) : NULL,
                   *name = sn_field(present, "type");
    if (present != schema)
        return sn_type_new(SN_TYPE_OPTIONAL, schema_type(present));
    if (text_is(name, "array"))
        return type_list(schema_type(sn_field(schema, "items")));
    if (text_is(name, "object"))
        return object_type(schema);
    return text_is(name, "string")    ? TYPE_TEXT
           : text_is(name, "integer") ? TYPE_INT
           : text_is(name, "number")  ? TYPE_FLOAT
           : text_is(name, "boolean") ? TYPE_BOOL
           : name                     ? TYPE_ANY
                                      : enum_type(sn_field(schema, "enum"));
}

static sn_type *object_type(const sn_value *schema) {
    const sn_value *properties = sn_field(schema, "properties"),
                   *required = sn_field(schema, "required");
    if (!properties || properties->kind != SN_RECORD)
        return TYPE_ANY;
    sn_value *types = container_new(properties, properties->length);
    for (size_t i = 0; types && i < types->length; i++) {
        size_t place = 0;
        while (sn_item(required, place) &&
               !sn_equal(required->items[place], properties->aux->items[i]))
            place++;
        sn_type *type = schema_type(properties->items[i]);
        types->items[i] = sn_item(required, place) ? type : sn_type_new(SN_TYPE_OPTIONAL, type);
    }
    types = container_seal(types);
    return failed(types) ? types : releasing(types, sn_type_of(types));
}

sn_type *answer_type(const sn_eqn *eqn) {
    sn_value *schema = param_of(eqn, "schema"), *result = param_of(eqn, "result");
    sn_value *verdict = schema ? schema_verify(schema) : sn_none();
    return failed(verdict) ? verdict
           : !schema       ? TYPE_TEXT
           : result        ? sn_type_of(result)
                           : schema_type(schema);
}

static sn_value *typed(sn_type *type, sn_value *json) {
    if (type_is(type, SN_TYPE_OPTIONAL))
        return json->kind == SN_NONE ? json : typed(type->aux, json);
    bool list = type_is(type, SN_TYPE_LIST);
    if (type_is(type, SN_TYPE_TREE) && !is_container(type->aux))
        return sn_none();
    if (!is_container(json) || (!list && !type_is(type, SN_TYPE_TREE)))
        return type_admit(type, json);
    sn_value *result =
        list ? container_new(NULL, json->length) : container_new(type->aux, type->aux->length);
    for (size_t i = 0; result && i < result->length; i++) {
        buffer name = {0};
        const sn_value *key = sn_item(sn_keys(result), i);
        if (!list && (!key || key->kind != SN_TEXT))
            key ? buffer_repr(&name, key) : buffer_int(&name, (int64_t)i);
        sn_value *item = !is_keyed(json) ? sn_item(json, i)
                         : name.bytes    ? sn_field(json, name.bytes)
                                         : sn_lookup(json, key);
        item = name.exhausted
                   ? out_of_memory()
                   : typed(list ? type->aux : type->aux->items[i], item ? item : sn_none());
        result->items[i] = failed(item) ? failure_in_item(item, result, i) : item;
        buffer_free(&name);
    }
    return container_seal(result);
}

sn_value *typed_answer(const sn_eqn *eqn, sn_type *type, sn_value *text) {
    sn_value *schema = param_of(eqn, "schema"),
             *json = schema ? answer_parse(schema, text) : retain(text);
    return failed(json) || !schema
               ? json
               : releasing(json, failure_prefixed(typed(type, json), "the answer"));
}

static sn_value *parse_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_type(in, 0, TYPE_TEXT);
    return failure ? failure : type_expanded(eqn->prepared);
}

static sn_value *parse_eval(const sn_eqn *eqn, sn_value *const *in) {
    if (in[0]->kind != SN_TEXT)
        return sn_fail(SN_FAULT_TYPE, "parse: expected text, got %s", SHOW(in[0]));
    return typed_answer(eqn, eqn->prepared, in[0]);
}

sn_prim parse_prim = {
    "parse",   .shape = one_operand, .prepare = answer_type, .type = parse_type, .eval = parse_eval,
    NOTE_RULES};
