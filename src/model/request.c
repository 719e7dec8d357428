/* Reads a request's record into a model_request. */
#include "model/request.h"
#include "value/value.h"

/* Returns the member of `request` for the field `key`, or NULL if a request has no such field. */
static sn_value **member_for(model_request *request, const sn_value *key) {
    if (text_is(key, "messages"))
        return &request->messages;
    if (text_is(key, "model"))
        return &request->model;
    if (text_is(key, "schema"))
        return &request->schema;
    if (text_is(key, "temperature"))
        return &request->temperature;
    if (text_is(key, "max_tokens"))
        return &request->max_tokens;
    if (text_is(key, "top_p"))
        return &request->top_p;
    if (text_is(key, "seed"))
        return &request->seed;
    if (text_is(key, "stop"))
        return &request->stop;
    if (text_is(key, "logprobs"))
        return &request->logprobs;
    if (text_is(key, "top_logprobs"))
        return &request->top_logprobs;
    if (text_is(key, "tools"))
        return &request->tools;
    if (text_is(key, "extra"))
        return &request->extra;
    if (text_is(key, "examples"))
        return &request->examples;
    if (text_is(key, "rejected"))
        return &request->rejected;
    if (text_is(key, "input"))
        return &request->input;
    if (text_is(key, "dimensions"))
        return &request->dimensions;
    return NULL;
}

model_request model_request_of(sn_value *record) {
    model_request request = {.record = record};
    if (record == NULL || !is_keyed(record))
        return request;

    /* Most requests have two or three fields, so one pass over them beats a search for each. */
    for (size_t i = 0; i < record->length; i++) {
        sn_value **member = member_for(&request, record_key(record, i));
        if (member != NULL && *member == NULL)
            *member = record->items[i];
    }
    return request;
}

bool has_role(const sn_value *message, const char *role) {
    return text_is(sn_field(message, "role"), role);
}

bool is_system_message(const sn_value *message) {
    return has_role(message, "system") || has_role(message, "developer");
}
