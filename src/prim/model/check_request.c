/* What a request to a model may hold. It is checked when a call is traced, and again when it runs,
 * since the value of an open type may be anything. */
#include "prim/model/check_request.h"
#include "value/repr.h"
#include "value/type.h"

typedef struct {
    const char *name;
    sn_type_tag type; /* SN_TYPE_LIST is a list of texts. */
} request_setting;

static const request_setting settings[] = {
    {"messages", SN_TYPE_ANY}, {"model", SN_TYPE_TEXT},     {"temperature", SN_TYPE_FLOAT},
    {"top_p", SN_TYPE_FLOAT},  {"max_tokens", SN_TYPE_INT}, {"seed", SN_TYPE_INT},
    {"stop", SN_TYPE_LIST},    {"logprobs", SN_TYPE_BOOL},  {"extra", SN_TYPE_ANY},
    {"schema", SN_TYPE_ANY},   {"examples", SN_TYPE_ANY},   {"top_logprobs", SN_TYPE_INT},
    {"rejected", SN_TYPE_ANY}};

static bool may_have_type(sn_value *value, sn_type *type) {
    return type_fits(type, sn_type_of(value));
}

/* ---- Settings ---- */

static const request_setting *find_setting(const sn_value *key) {
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (text_is(key, settings[i].name))
            return &settings[i];
    }
    return NULL;
}

static sn_value *check_setting(const sn_value *key, sn_value *value) {
    const request_setting *setting = find_setting(key);
    if (setting == NULL)
        return sn_fail(SN_FAULT_KEY, "there is no setting %s; put a provider's own fields in extra",
                       SHOW(key));

    sn_type *type = sn_type_new(setting->type, TYPE_TEXT);
    if (type == TYPE_ANY || may_have_type(value, type))
        return NULL;
    return sn_fail(SN_FAULT_TYPE, "%s should be %s, but is %s", setting->name, SHOW(type),
                   SHOW(value));
}

/* ---- Messages ---- */

/* Content is text, a list of parts, or none. */
static bool may_be_content(sn_value *content) {
    sn_type *type = sn_type_of(content);
    if (type_fits(TYPE_TEXT, type) || type_is(type, SN_TYPE_LIST))
        return true;
    return type_is(type, SN_TYPE_TREE) && !is_keyed(type_members(type));
}

/* `number` counts from 1. */
static sn_value *check_message(sn_value *message, size_t number) {
    if (message->kind == SN_TRACER)
        return NULL;

    sn_value *role = sn_field(message, "role");
    sn_value *content = sn_field(message, "content");
    bool names_role = role != NULL && may_have_type(role, TYPE_TEXT);
    bool has_body = content != NULL || sn_field(message, "tool_calls") != NULL;
    if (!names_role || !has_body)
        return sn_fail(
            SN_FAULT_TYPE,
            "message %zu should be like {\"role\": \"user\", \"content\": text}, but is %s", number,
            SHOW(message));

    if (content == NULL || may_be_content(content))
        return NULL;
    return sn_fail(SN_FAULT_TYPE,
                   "the content of message %zu should be text or a list of parts, but is %s; "
                   "format writes any value as text",
                   number, SHOW(content));
}

/* A zero passes too: it makes a call that asks nothing. */
static bool may_be_message_list(const sn_value *messages) {
    if (is_container(messages))
        return !is_keyed(messages) && messages->length > 0;
    if (messages->kind == SN_TRACER)
        return type_row(carried_type(messages)) != NULL;
    return is_zero(messages);
}

static sn_value *check_messages(const sn_value *messages) {
    if (!may_be_message_list(messages))
        return sn_fail(SN_FAULT_TYPE,
                       "messages should be a list of at least one message, but is %s",
                       SHOW(messages));

    for (size_t i = 0; i < item_count(messages); i++) {
        sn_value *failure = check_message(messages->items[i], i + 1);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

sn_value *check_model_request(const model_request *request) {
    sn_value *record = request->record;
    if (record->kind == SN_FAILURE)
        return retain(record);
    if (record->kind != SN_RECORD || request->messages == NULL || request->model == NULL)
        return sn_fail(SN_FAULT_TYPE, "expected a record with messages and a model");

    for (size_t i = 0; i < record->length; i++) {
        sn_value *failure = check_setting(record_key(record, i), record->items[i]);
        if (failure != NULL)
            return failure;
    }
    return check_messages(request->messages);
}
