/* write_history (messages): a conversation as JSON text, with nothing left out.
 * read_history (text): the list of messages again. An empty text has none.
 *
 * Plain JSON would lose two things. The reasoning state on a tool call's id goes in the call's
 * field "reasoning_state", and a part that is bytes becomes {type, media_type, data}. Users store
 * these texts, so the form must never change. */
#include "base/base64.h"
#include "prim/prim.h"

#define STATE_FIELD "reasoning_state"
#define BYTES_TYPE "bytes"

typedef sn_value *conversion(sn_value *item);

NEVER_NULL static sn_value *each_converted(const sn_value *items, conversion *convert) {
    sn_value *converted = empty_list();
    for (size_t i = 0; i < item_count(items); i++)
        converted = list_append(converted, convert(items->items[i]));
    return converted;
}

/* Takes a message, and returns it with each item of a field converted, if that field is a list. */
static sn_value *with_converted(sn_value *message, const char *name, conversion *convert) {
    const sn_value *items = sn_field(message, name);
    if (item_count(items) == 0 || is_keyed(items))
        return message;

    sn_value *converted = each_converted(items, convert);
    replace_value(&message, record_with(message, name, converted));
    release(converted);
    return message;
}

/* ---- Writing ---- */

static sn_value *write_part(sn_value *part) {
    if (part->kind != SN_BYTES)
        return retain(part);
    buffer encoded = {0};
    buffer_base64(&encoded, part->bytes, part->length);
    sn_value *data = buffer_finish(&encoded);
    return sn_build("{s:s, s:s, s:o}", "type", BYTES_TYPE, "media_type", sn_media_type(part),
                    "data", data);
}

static sn_value *write_call(sn_value *call) {
    sn_value *state = sn_attachment(sn_field(call, "id"));
    if (state == NULL)
        return retain(call);
    return record_with(call, STATE_FIELD, state);
}

static sn_value *write_message(sn_value *message) {
    sn_value *written = with_converted(retain(message), "content", write_part);
    return with_converted(written, "tool_calls", write_call);
}

static sn_value *write_history_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    (void)in;
    return TYPE_TEXT;
}

static sn_value *write_history_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *messages = in[0];
    if (!is_zero(messages) && (!is_container(messages) || is_keyed(messages)))
        return sn_fail(SN_FAULT_TYPE, "write_history: expected messages, got %s", SHOW(messages));

    sn_value *written = each_converted(messages, write_message);
    sn_value *json = sn_to_json(written);
    release(written);
    return json;
}

sn_prim write_history_prim = {
    .name = "write_history",
    .shape = one_operand,
    .type = write_history_type,
    .eval = write_history_eval,
    NOTE_RULES,
};

/* ---- Reading ---- */

static sn_value *read_part(sn_value *part) {
    if (!text_is(sn_field(part, "type"), BYTES_TYPE))
        return retain(part);

    const sn_value *data = sn_field(part, "data");
    const char *media_type = sn_as_text(sn_field(part, "media_type"));
    buffer decoded = {0};
    bool is_whole = data != NULL && data->kind == SN_TEXT && media_type[0] != '\0' &&
                    buffer_from_base64(&decoded, data->bytes, data->length);
    sn_value *bytes;
    if (decoded.exhausted)
        bytes = out_of_memory();
    else if (is_whole)
        bytes = sn_bytes(buffer_contents(&decoded), decoded.size, media_type);
    else
        bytes = sn_fail(SN_FAULT_VALUE, "a part of bytes needs a media_type, and data in base64");
    buffer_free(&decoded);
    return bytes;
}

static sn_value *read_call(sn_value *call) {
    sn_value *state = sn_field(call, STATE_FIELD);
    if (state == NULL)
        return retain(call);
    sn_value *read = record_with(call, STATE_FIELD, NULL);
    if (state->kind == SN_NONE)
        return read;

    sn_value *id = sn_attach(sn_field(call, "id"), state);
    replace_value(&read, record_with(read, "id", id));
    release(id);
    return read;
}

static sn_value *read_message(sn_value *message) {
    bool has_body = sn_field(message, "content") != NULL || sn_field(message, "tool_calls") != NULL;
    if (sn_as_text(sn_field(message, "role"))[0] == '\0' || !has_body)
        return sn_fail(SN_FAULT_VALUE, "expected a role and a content, got %s", SHOW(message));
    sn_value *read = with_converted(retain(message), "content", read_part);
    return with_converted(read, "tool_calls", read_call);
}

static sn_value *read_messages(sn_value *json) {
    if (failed(json))
        return retain(json);
    if (json->kind != SN_LIST)
        return sn_fail(SN_FAULT_VALUE, "expected a list of messages, got %s", SHOW(json));

    sn_value *messages = empty_list();
    for (size_t i = 0; i < json->length; i++) {
        sn_value *message = failure_prefixed(read_message(json->items[i]), "message %zu: ", i + 1);
        messages = list_append(messages, message);
    }
    return messages;
}

static sn_value *read_history_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, 0, TYPE_TEXT);
    if (failure != NULL)
        return failure;
    return type_list(TYPE_ANY);
}

static sn_value *read_history_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    const sn_value *text = in[0];
    if (text->kind != SN_TEXT && !is_zero(text))
        return sn_fail(SN_FAULT_TYPE, "read_history: expected text, got %s", SHOW(text));
    if (is_zero(text) || text->length == 0)
        return empty_list();

    sn_value *json = sn_from_json(text->bytes, text->length);
    sn_value *messages = read_messages(json);
    release(json);
    return failure_prefixed(messages, "the history: ");
}

sn_prim read_history_prim = {
    .name = "read_history",
    .shape = one_operand,
    .type = read_history_type,
    .eval = read_history_eval,
    NOTE_RULES,
};
