/* What all protocols share on the way out: quirks, schemas, extra fields and corrections. */
#include "provider/body.h"
#include "provider/stream_format.h"
#include "value/json.h"

bool schema_needs_wrapper(const sn_value *schema) {
    return !text_is(sn_field(schema, "type"), "object");
}

sn_value *schema_as_sent(sn_value *schema) {
    static const char *const root_keywords[] = {"$defs", "definitions", "x-digits"};
    if (!schema_needs_wrapper(schema))
        return retain(schema);

    sn_value *inner = retain(schema);
    for (size_t i = 0; i < COUNT_OF(root_keywords); i++)
        replace_value(&inner, record_with(inner, root_keywords[i], NULL));
    sn_value *wrapper =
        sn_build("{s:s, s:{s:o}, s:[s], s:b}", "type", "object", "properties", WRAPPER_FIELD, inner,
                 "required", WRAPPER_FIELD, "additionalProperties", false);

    /* References start from the root, so what they name must stay there. */
    for (size_t i = 0; i < COUNT_OF(root_keywords); i++) {
        sn_value *moved = sn_field(schema, root_keywords[i]);
        if (moved != NULL)
            wrapper = with_field(wrapper, root_keywords[i], retain(moved));
    }
    return wrapper;
}

/* Takes a list of messages and `content`, and returns the list with one more message. */
NEVER_NULL static sn_value *with_message(sn_value *messages, const char *role, sn_value *content) {
    return list_append(messages, sn_build("{s:s, s:o}", "role", role, "content", content));
}

/* Returns the messages with the schema described at their end, for a server that takes no schema.
 * Two turns of one role would upset some chat templates, so it joins a last text from the user. */
NEVER_NULL static sn_value *messages_with_schema(const sn_value *messages, const sn_value *schema) {
    const sn_value *last = sn_item(messages, messages->length - 1);
    const sn_value *last_content = sn_field(last, "content");
    bool joins_last = text_is(sn_field(last, "role"), "user") && last_content != NULL &&
                      last_content->kind == SN_TEXT;

    buffer content = {0};
    size_t kept_count = messages->length;
    if (joins_last) {
        kept_count--;
        buffer_add(&content, last_content->bytes, last_content->length);
        buffer_string(&content, "\n\n");
    }
    buffer_string(&content, "Answer with JSON only, following this JSON schema:\n");
    buffer_json(&content, schema);

    sn_value *kept = sn_list(messages->items, kept_count);
    return with_message(kept, "user", buffer_finish(&content));
}

/* Returns the messages with the schema described in their instructions. At their end it would come
 * between a tool's result and the reply, which some chat templates refuse. */
NEVER_NULL static sn_value *instructions_with_schema(const sn_value *messages,
                                                     const sn_value *schema) {
    const sn_value *first = sn_item(messages, 0);
    const sn_value *own = sn_field(first, "content");
    bool joins_first = is_system_message(first) && is_text(own);

    buffer content = {0};
    if (joins_first) {
        buffer_add(&content, own->bytes, own->length);
        buffer_string(&content, "\n\n");
    }
    buffer_string(&content, "Call tools as you need them. Give your final answer as JSON only, "
                            "following this JSON schema:\n");
    buffer_json(&content, schema);

    sn_value *opening = sn_build("{s:s}", "role", "system");
    if (joins_first)
        replace_value(&opening, retain(messages->items[0]));
    opening = with_field(opening, "content", buffer_finish(&content));
    sn_value *described = list_append(empty_list(), opening);
    for (size_t i = joins_first ? 1 : 0; i < messages->length; i++)
        described = list_append(described, retain(messages->items[i]));
    return described;
}

bool keeps_schema_from_tools(const model_target *target, const model_request *request,
                             unsigned quirks) {
    if (request->schema == NULL || item_count(request->tools) == 0)
        return false;
    return target_in_use(target, quirks).protocol->schema_hides_tools &&
           !(quirks & QUIRK_TOOLS_WITH_SCHEMA);
}

/* Returns a view of the request without the settings that the server does not take. */
static model_request without_rejected_settings(const model_request *request, unsigned quirks) {
    model_request adapted = *request;
    if (quirks & QUIRK_NO_TEMPERATURE)
        adapted.temperature = NULL;
    if (quirks & QUIRK_NO_TOP_P)
        adapted.top_p = NULL;
    if (quirks & QUIRK_NO_SEED)
        adapted.seed = NULL;
    if (quirks & QUIRK_NO_STOP)
        adapted.stop = NULL;
    if (quirks & QUIRK_NO_LOGPROBS) {
        adapted.logprobs = NULL;
        adapted.top_logprobs = NULL;
    }
    return adapted;
}

/* Adapts a request to the server, and returns the record that the protocol writes for it. */
static sn_value *write_adapted(const model_target *target, const model_request *request,
                               unsigned quirks) {
    model_request adapted = without_rejected_settings(request, quirks);
    if (!(quirks & QUIRK_NO_STATE))
        adapted.addressee = target->maker;
    if (request->schema == NULL)
        return target->protocol->write_body(&adapted, target->server_model, quirks);

    /* One member of the view is replaced, by a value that must outlive the writing. */
    sn_value *replacement = schema_as_sent(request->schema);
    adapted.schema = replacement;
    if (!failed(replacement) && keeps_schema_from_tools(target, request, quirks)) {
        replace_value(&replacement, instructions_with_schema(request->messages, adapted.schema));
        adapted.messages = replacement;
        adapted.schema = NULL;
    } else if (!failed(replacement) && (quirks & QUIRK_NO_SCHEMA)) {
        replace_value(&replacement, messages_with_schema(request->messages, adapted.schema));
        adapted.messages = replacement;
        adapted.schema = NULL;
    }
    if (failed(replacement))
        return replacement;

    sn_value *body = target->protocol->write_body(&adapted, target->server_model, quirks);
    release(replacement);
    return body;
}

/* An object with a "type" is one choice among several, such as a format or a schema. The fields of
 * two choices would make no sense together. */
static bool can_merge(const sn_value *old, const sn_value *given) {
    return old != NULL && old->kind == SN_RECORD && is_keyed(given) &&
           sn_field(given, "type") == NULL;
}

/* Takes a record, and returns it with the fields of another, which may be a failure. */
static sn_value *merged_with(sn_value *record, sn_value *fields) {
    if (failed(fields)) {
        release(record);
        return retain(fields);
    }
    for (size_t i = 0; i < fields->length; i++) {
        const char *name = sn_as_text(record_key(fields, i));
        sn_value *old = sn_field(record, name);
        sn_value *given = fields->items[i];
        if (can_merge(old, given))
            record = with_field(record, name, merged_with(retain(old), given));
        else
            record = with_field(record, name, retain(given));
    }
    return record;
}

/* Takes `body`, and returns it with the fields of `extra`, which may be NULL or of any kind. */
static sn_value *with_extra_fields(sn_value *body, const protocol *spoken, sn_value *extra) {
    if (extra == NULL || !is_keyed(extra))
        return body;
    if (spoken->write_extra_field == NULL)
        return merged_with(body, extra);

    for (size_t i = 0; i < extra->length; i++) {
        const char *name = sn_as_text(record_key(extra, i));
        sn_value *fields = spoken->write_extra_field(name, extra->items[i]);
        body = merged_with(body, fields);
        release(fields);
    }
    return body;
}

/* Takes `body`, and returns it with the fields that ask for a stream. */
static sn_value *with_stream_fields(sn_value *body, const stream_format *format, unsigned quirks) {
    body = with_field(body, "stream", sn_bool(true));
    if (!format->has_stream_options || (quirks & QUIRK_NO_STREAM_OPTIONS))
        return body;
    return with_field(body, "stream_options", sn_build("{s:b}", "include_usage", true));
}

sn_value *request_body(const model_target *target, const model_request *request, unsigned quirks) {
    model_target in_use = target_in_use(target, quirks);
    sn_value *body = write_adapted(&in_use, request, quirks | in_use.protocol->quirks);
    if (quirks & QUIRK_STREAMED)
        body = with_stream_fields(body, in_use.protocol->stream, quirks);
    body = with_extra_fields(body, in_use.protocol, request->extra);
    sn_value *json = sn_to_json(body);
    release(body);
    return failure_prefixed(json, "the request to %s: ", target->name->bytes);
}

/* Returns the text that tells the model what was wrong with its answer. */
NEVER_NULL static sn_value *correction_text(sn_value *schema, const sn_value *complaint) {
    sn_value *sent_schema = schema_as_sent(schema);
    if (failed(sent_schema))
        return sent_schema;

    buffer text = {0};
    buffer_printf(&text, "That reply cannot be used: %s\n", sn_failure_message(complaint));
    buffer_string(&text, "Answer again, with JSON only, following this JSON schema:\n");
    buffer_json(&text, sent_schema);
    release(sent_schema);
    return buffer_finish(&text);
}

sn_value *request_with_correction(const model_request *request, sn_value *answer,
                                  const sn_value *complaint) {
    sn_value *messages = retain(request->messages);
    if (sn_length(answer) > 0)
        messages = with_message(messages, "assistant", retain(answer));
    else
        messages = with_message(messages, "assistant", sn_string("(nothing)"));
    messages = with_message(messages, "user", correction_text(request->schema, complaint));
    return with_field(retain(request->record), "messages", messages);
}
