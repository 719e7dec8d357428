/* Reads a reply of OpenAI's Responses. Its output is a list of items: reasoning, messages, calls of
 * functions, and others that are passed over. */
#include "provider/responses_output.h"
#include "provider/openai_common.h"
#include "provider/usage.h"

/* ---- Messages ---- */

/* Returns the parts of the messages that answer. Commentary only says what the model will do. */
NEVER_NULL static sn_value *parts_of_answer(const sn_value *items) {
    sn_value *parts = empty_list();
    for (size_t i = 0; i < item_count(items); i++) {
        const sn_value *item = items->items[i];
        if (has_type(item, "message") && !text_is(sn_field(item, "phase"), "commentary"))
            parts = followed_by(parts, convert_each(sn_field(item, "content"), sn_retain));
    }
    return parts;
}

static bool has_part_of_type(const sn_value *parts, const char *type) {
    for (size_t i = 0; i < item_count(parts); i++) {
        if (has_type(parts->items[i], type))
            return true;
    }
    return false;
}

/* Returns none if the model wrote no answer, not even an empty one. */
static sn_value *read_text(const sn_value *parts) {
    if (!has_part_of_type(parts, "output_text"))
        return sn_none();
    return without_reasoning(join_parts(parts, "output_text", "text"));
}

/* Returns NULL if the model did not refuse. */
static sn_value *read_refusal(const sn_value *parts) {
    if (!has_part_of_type(parts, "refusal"))
        return NULL;
    sn_value *reason = join_parts(parts, "refusal", "refusal");
    if (text_is(reason, ""))
        replace_value(&reason, sn_string(NO_REASON_GIVEN));
    return reason;
}

static sn_value *logprob_entries(const sn_value *parts) {
    sn_value *logprobs = empty_list();
    for (size_t i = 0; i < item_count(parts); i++) {
        const sn_value *entries = sn_field(parts->items[i], "logprobs");
        logprobs = followed_by(logprobs, convert_each(entries, sn_retain));
    }
    return logprobs;
}

/* ---- Calls, and the state that goes back with them ---- */

/* A result names its call by "call_id". The item's "id" is another thing. */
static sn_value *read_tool_call(sn_value *item) {
    if (!has_type(item, "function_call"))
        return NULL;
    return read_function_call(sn_field(item, "call_id"), item);
}

/* A reply may have null for a field that a request must leave out instead. */
static sn_value *without_nulls(sn_value *item) {
    sn_value *kept = retain(item);
    for (size_t i = 0; is_keyed(item) && i < item->length; i++) {
        if (item->items[i]->kind == SN_NONE)
            replace_value(&kept, record_with(kept, sn_as_text(record_key(item, i)), NULL));
    }
    return kept;
}

/* The server stores nothing, so it would not find reasoning that has only an id. */
static bool can_go_back(const sn_value *item) {
    if (!has_type(item, "reasoning"))
        return true;
    return sn_length(sn_field(item, "encrypted_content")) > 0 ||
           sn_length(sn_field(item, "content")) > 0;
}

/* The items refer to one another, so either all of them go back or, with NULL, none does. */
static sn_value *read_state(const sn_value *items) {
    for (size_t i = 0; i < items->length; i++) {
        if (!can_go_back(items->items[i]))
            return NULL;
    }
    return sn_build("{s:o}", "output", convert_each(items, without_nulls));
}

/* ---- Replies ---- */

sn_value *read_output(const sn_value *items) {
    sn_value *parts = parts_of_answer(items);
    if (failed(parts))
        return parts;

    sn_value *text = read_text(parts);
    sn_value *tool_calls = convert_each(items, read_tool_call);
    sn_value *reply = sn_build("{s:o, s:o}", "text", text, "tool_calls", tool_calls);
    reply = with_field(reply, "refusal", read_refusal(parts));
    sn_value *entries = logprob_entries(parts);
    reply = with_logprobs(reply, entries);
    release(entries);
    release(parts);
    return reply;
}

/* Some servers call the whole reply completed though they have cut one of its items short. */
static bool is_incomplete(const sn_value *json, const sn_value *items) {
    for (size_t i = 0; i < items->length; i++) {
        const sn_value *item = items->items[i];
        bool is_read = has_type(item, "message") || has_type(item, "function_call");
        if (is_read && text_is(sn_field(item, "status"), "incomplete"))
            return true;
    }
    return text_is(sn_field(json, "status"), "incomplete");
}

static sn_value *read_cause_of_incomplete(const sn_value *json) {
    const sn_value *reason = sn_field(sn_field(json, "incomplete_details"), "reason");
    if (text_is(reason, "max_output_tokens"))
        return sn_string("length");
    if (text_is(reason, "content_filter"))
        return sn_string("content_filter");

    buffer finish = {0};
    buffer_string(&finish, "incomplete");
    if (sn_length(reason) > 0)
        buffer_printf(&finish, ": %s", sn_as_text(reason));
    return buffer_finish(&finish);
}

static sn_value *read_finish(const sn_value *json, const sn_value *items, bool calls_tools) {
    sn_value *status = sn_field(json, "status");
    if (is_text(status) && !text_is(status, "completed") && !text_is(status, "incomplete"))
        return retain(status);
    if (is_incomplete(json, items))
        return read_cause_of_incomplete(json);
    if (calls_tools)
        return sn_string("tool_calls");
    return sn_string("stop");
}

sn_value *read_response(const sn_value *json) {
    const sn_value *items = sn_field(json, "output");
    if (items == NULL || items->kind != SN_LIST)
        return NULL;

    sn_value *reply = read_output(items);
    bool calls_tools = item_count(sn_field(reply, "tool_calls")) > 0;
    reply = with_field(reply, "finish", read_finish(json, items, calls_tools));
    reply = with_field(reply, "usage", usage_from_server(sn_field(json, "usage")));
    if (calls_tools)
        reply = with_field(reply, "state", read_state(items));
    return reply;
}
