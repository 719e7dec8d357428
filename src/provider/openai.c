/* OpenAI's chat completions, which most other servers speak too. */
#include "provider/protocol.h"
#include <string.h>

static sn_value *write_part(sn_value *part) {
    if (part->kind == SN_TEXT)
        return sn_build("{s:s, s:v}", "type", "text", "text", part);
    if (part->kind != SN_BYTES)
        return retain(part);
    buffer start = {0};
    buffer_printf(&start, "data:%s;base64,", sn_media_type(part));
    sn_value *url = start.exhausted ? out_of_memory() : base64_text(start.bytes, part);
    buffer_free(&start);
    return sn_build("{s:s, s:{s:o}}", "type", "image_url", "image_url", "url", url);
}

static sn_value *write_message(sn_value *message) {
    sn_value *content = sn_field(message, "content"), *calls = sn_field(message, "tool_calls");
    message =
        calls && !sn_length(calls) ? record_with(message, "tool_calls", NULL) : retain(message);
    return content && is_container(content)
               ? with_field(message, "content", each_of(content, write_part))
               : message;
}

static sn_value *compose(const sn_value *request, const char *model, unsigned quirks) {
    sn_value *schema = sn_field(request, "schema");
    sn_value *body = sn_build("{s:s, s:o}", "model", model, "messages",
                              each_of(sn_field(request, "messages"), write_message));
    body = with_field(body, "temperature", unless(quirks & NO_TEMPERATURE, request, "temperature"));
    body = with_field(body, "top_p", unless(quirks & NO_TOP_P, request, "top_p"));
    body = with_field(body, "seed", unless(quirks & NO_SEED, request, "seed"));
    body = with_field(
        body, "stop",
        unless(quirks & NO_STOP || !sn_length(sn_field(request, "stop")), request, "stop"));
    body = with_field(body, "logprobs", unless(quirks & NO_LOGPROBS, request, "logprobs"));
    body = with_field(body, quirks & LONG_CAP_NAME ? "max_completion_tokens" : "max_tokens",
                      unless(0, request, "max_tokens"));
    body =
        with_field(body, "tools", unless(!sn_length(sn_field(request, "tools")), request, "tools"));
    return with_field(body, "response_format",
                      !schema ? NULL
                              : sn_build("{s:s, s:{s:s, s:b, s:v}}", "type", "json_schema",
                                         "json_schema", "name", "answer", "strict", true, "schema",
                                         schema));
}

static sn_value *text_or_empty(sn_value *value) {
    return value && value->kind == SN_TEXT ? retain(value) : sn_string("");
}

static sn_value *read_call(sn_value *call) {
    sn_value *function = sn_field(call, "function"), *arguments = sn_field(function, "arguments");
    return sn_build("{s:o, s:o, s:o}", "id", text_or_empty(sn_field(call, "id")), "name",
                    text_or_empty(sn_field(function, "name")), "arguments",
                    arguments && is_container(arguments) ? sn_to_json(arguments)
                                                         : text_or_empty(arguments));
}

static sn_value *read_logprob(sn_value *token) {
    return sn_build("{s:o, s:f}", "token", text_or_empty(sn_field(token, "token")), "logprob",
                    sn_as_float(sn_field(token, "logprob")));
}

/* Some servers give content in parts, and some leave the reasoning before it. */
static sn_value *read_text(sn_value *content) {
    if (!content || (content->kind != SN_TEXT && content->kind != SN_LIST))
        return NULL;
    buffer text = {0};
    for (size_t i = 0; sn_item(content, i); i++)
        if (text_is(sn_field(content->items[i], "type"), "text"))
            buffer_string(&text, sn_as_text(sn_field(content->items[i], "text")));
    sn_value *whole = content->kind == SN_TEXT ? retain(content) : buffer_finish(&text);
    const char *start = sn_as_text(whole) + strspn(sn_as_text(whole), " \n");
    const char *end = strncmp(start, "<think>", 7) ? NULL : strstr(start, "</think>");
    if (!end)
        return strncmp(start, "<think>", 7) ? whole : releasing(whole, NULL);
    end += 8 + strspn(end + 8, " \r\n");
    return releasing(whole, text_trusted(end, (size_t)(whole->bytes + whole->length - end)));
}

static sn_value *read_reply(const sn_value *json) {
    const sn_value *choice = sn_item(sn_field(json, "choices"), 0),
                   *message = sn_field(choice, "message");
    const sn_value *usage = sn_field(json, "usage"), *calls = sn_field(message, "tool_calls");
    const sn_value *tokens = sn_field(sn_field(choice, "logprobs"), "content");
    sn_value *finish = sn_field(choice, "finish_reason"), *refusal = sn_field(message, "refusal");
    if (!message || message->kind != SN_RECORD || text_is(finish, "error"))
        return NULL;
    sn_value *reply = sn_build("{s:o, s:v, s:o}", "text", read_text(sn_field(message, "content")),
                               "finish", finish && finish->kind == SN_TEXT ? finish : NULL, "usage",
                               usage_of(sn_as_int(sn_field(usage, "prompt_tokens")),
                                        sn_as_int(sn_field(usage, "completion_tokens"))));
    reply = with_field(reply, "refusal", sn_length(refusal) ? retain(refusal) : NULL);
    reply = with_field(reply, "tool_calls", sn_item(calls, 0) ? each_of(calls, read_call) : NULL);
    return with_field(reply, "logprobs", sn_item(tokens, 0) ? each_of(tokens, read_logprob) : NULL);
}

const protocol openai_protocol = {"/chat/completions", "Authorization: Bearer ", NULL, compose,
                                  read_reply};
