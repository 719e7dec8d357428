/* OpenAI's chat completions, which most other servers speak too. The engine's own messages and
 * tools have this form, so most of a request passes through as it is. */
#include "base/ascii.h"
#include "provider/protocol.h"
#include <string.h>

static const provider providers[] = {
    {.prefix = "openai",
     .key_variables = {"OPENAI_API_KEY"},
     .base_variables = {"OPENAI_BASE_URL", "OPENAI_API_BASE"},
     .default_base = "https://api.openai.com/v1",
     .official_quirks = QUIRK_LONG_CAP_NAME,
     .optional_headers = {{"OpenAI-Organization: ", {"OPENAI_ORG_ID", "OPENAI_ORGANIZATION"}},
                          {"OpenAI-Project: ", {"OPENAI_PROJECT_ID"}}}},
    {.prefix = "azure",
     .key_variables = {"AZURE_API_KEY", "AZURE_OPENAI_API_KEY"},
     .base_variables = {"AZURE_API_BASE", "AZURE_OPENAI_ENDPOINT"},
     .version_path = "/openai/v1",
     .official_quirks = QUIRK_LONG_CAP_NAME},
    {.prefix = "gemini",
     .key_variables = {"GEMINI_API_KEY", "GOOGLE_API_KEY"},
     .base_variables = {"GEMINI_API_BASE"},
     .default_base = "https://generativelanguage.googleapis.com",
     .version_path = "/v1beta/openai"},
    {.prefix = "openrouter",
     .key_variables = {"OPENROUTER_API_KEY"},
     .base_variables = {"OPENROUTER_API_BASE"},
     .default_base = "https://openrouter.ai/api/v1"},
    {.prefix = "groq",
     .key_variables = {"GROQ_API_KEY"},
     .base_variables = {"GROQ_API_BASE"},
     .default_base = "https://api.groq.com/openai/v1"},
    {.prefix = "mistral",
     .key_variables = {"MISTRAL_API_KEY"},
     .base_variables = {"MISTRAL_API_BASE"},
     .default_base = "https://api.mistral.ai/v1"},
    {.prefix = "xai",
     .key_variables = {"XAI_API_KEY"},
     .base_variables = {"XAI_API_BASE"},
     .default_base = "https://api.x.ai/v1"},
    {.prefix = "deepseek",
     .key_variables = {"DEEPSEEK_API_KEY"},
     .base_variables = {"DEEPSEEK_API_BASE"},
     .default_base = "https://api.deepseek.com/v1"},
    {.prefix = "together_ai",
     .key_variables = {"TOGETHER_API_KEY", "TOGETHERAI_API_KEY"},
     .base_variables = {"TOGETHER_AI_API_BASE"},
     .default_base = "https://api.together.xyz/v1"},
    {.prefix = "ollama",
     .key_variables = {"OLLAMA_API_KEY"},
     .base_variables = {"OLLAMA_API_BASE"},
     .default_base = "http://localhost:11434",
     .version_path = "/v1",
     .is_local = true},
    {.prefix = "ollama_chat",
     .key_variables = {"OLLAMA_API_KEY"},
     .base_variables = {"OLLAMA_API_BASE"},
     .default_base = "http://localhost:11434",
     .version_path = "/v1",
     .is_local = true},
    {.prefix = "hosted_vllm",
     .key_variables = {"HOSTED_VLLM_API_KEY"},
     .base_variables = {"HOSTED_VLLM_API_BASE"},
     .default_base = "http://localhost:8000",
     .version_path = "/v1",
     .is_local = true},
    {.prefix = "lm_studio",
     .key_variables = {"LM_STUDIO_API_KEY"},
     .base_variables = {"LM_STUDIO_API_BASE"},
     .default_base = "http://localhost:1234",
     .version_path = "/v1",
     .is_local = true},
    {.prefix = "llamafile",
     .base_variables = {"LLAMAFILE_API_BASE"},
     .default_base = "http://localhost:8080",
     .version_path = "/v1",
     .is_local = true},
};

/* ---- Requests ---- */

static sn_value *data_url(const sn_value *bytes) {
    buffer prefix = {0};
    buffer_printf(&prefix, "data:%s;base64,", sn_media_type(bytes));
    sn_value *url = out_of_memory();
    if (!prefix.exhausted)
        url = base64_text(buffer_contents(&prefix), bytes);
    buffer_free(&prefix);
    return url;
}

/* Writes one part of a message's content. */
static sn_value *write_part(sn_value *part) {
    if (part->kind == SN_TEXT)
        return sn_build("{s:s, s:v}", "type", "text", "text", part);
    if (part->kind == SN_BYTES)
        return sn_build("{s:s, s:{s:o}}", "type", "image_url", "image_url", "url", data_url(part));
    return retain(part);
}

static sn_value *write_message(sn_value *message) {
    const sn_value *tool_calls = sn_field(message, "tool_calls");
    sn_value *written;
    if (tool_calls != NULL && sn_length(tool_calls) == 0)
        written = record_with(message, "tool_calls", NULL);
    else
        written = retain(message);

    const sn_value *content = sn_field(message, "content");
    if (content == NULL || !is_container(content))
        return written;
    return with_field(written, "content", convert_each(content, write_part));
}

static sn_value *write_response_format(sn_value *schema) {
    return sn_build("{s:s, s:{s:s, s:b, s:v}}", "type", "json_schema", "json_schema", "name",
                    "answer", "strict", true, "schema", schema);
}

static sn_value *write_body(const model_request *request, const char *model, unsigned quirks) {
    sn_value *messages = convert_each(request->messages, write_message);
    sn_value *body = sn_build("{s:s, s:o}", "model", model, "messages", messages);
    body = with_field(body, "temperature", retain(request->temperature));
    body = with_field(body, "top_p", retain(request->top_p));
    body = with_field(body, "seed", retain(request->seed));
    if (sn_length(request->stop) > 0)
        body = with_field(body, "stop", retain(request->stop));
    body = with_field(body, "logprobs", retain(request->logprobs));
    if (quirks & QUIRK_LONG_CAP_NAME)
        body = with_field(body, "max_completion_tokens", retain(request->max_tokens));
    else
        body = with_field(body, "max_tokens", retain(request->max_tokens));
    if (sn_length(request->tools) > 0)
        body = with_field(body, "tools", retain(request->tools));
    if (request->schema != NULL)
        body = with_field(body, "response_format", write_response_format(request->schema));
    return body;
}

/* ---- Replies ---- */

static bool is_text(const sn_value *value) { return value != NULL && value->kind == SN_TEXT; }

static sn_value *text_or_empty(sn_value *value) {
    if (is_text(value))
        return retain(value);
    return sn_string("");
}

/* The arguments should be JSON text, but some servers give them parsed. */
static sn_value *read_arguments(sn_value *arguments) {
    if (arguments != NULL && is_container(arguments))
        return sn_to_json(arguments);
    return text_or_empty(arguments);
}

static sn_value *read_tool_call(sn_value *tool_call) {
    const sn_value *function = sn_field(tool_call, "function");
    sn_value *id = text_or_empty(sn_field(tool_call, "id"));
    sn_value *name = text_or_empty(sn_field(function, "name"));
    sn_value *arguments = read_arguments(sn_field(function, "arguments"));
    return sn_build("{s:o, s:o, s:o}", "id", id, "name", name, "arguments", arguments);
}

static sn_value *read_logprob(sn_value *entry) {
    sn_value *token = text_or_empty(sn_field(entry, "token"));
    double logprob = sn_as_float(sn_field(entry, "logprob"));
    return sn_build("{s:o, s:f}", "token", token, "logprob", logprob);
}

static sn_value *join_text_parts(const sn_value *parts) {
    buffer text = {0};
    for (size_t i = 0; i < parts->length; i++) {
        const sn_value *part = parts->items[i];
        if (text_is(sn_field(part, "type"), "text"))
            buffer_string(&text, sn_as_text(sn_field(part, "text")));
    }
    return buffer_finish(&text);
}

/* Takes a text, and returns it without the reasoning that some servers leave at its start. If the
 * reasoning never ends, there is no answer, and it returns none. */
static sn_value *without_reasoning(sn_value *text) {
    static const char opening_tag[] = "<think>";
    static const char closing_tag[] = "</think>";
    const char *start = sn_as_text(text);
    start += strspn(start, " \n");
    if (!has_prefix(start, opening_tag))
        return text;

    sn_value *answer = sn_none();
    const char *closing = strstr(start, closing_tag);
    if (closing != NULL) {
        const char *rest = closing + strlen(closing_tag);
        rest += strspn(rest, " \r\n");
        answer = text_trusted(rest, (size_t)(text->bytes + text->length - rest));
    }
    release(text);
    return answer;
}

/* Returns the answer in a message's content, which some servers give in parts, or none. */
static sn_value *read_text(sn_value *content) {
    if (is_text(content))
        return without_reasoning(retain(content));
    if (content != NULL && content->kind == SN_LIST)
        return without_reasoning(join_text_parts(content));
    return sn_none();
}

static sn_value *read_usage(const sn_value *usage) {
    return usage_record(sn_as_int(sn_field(usage, "prompt_tokens")),
                        sn_as_int(sn_field(usage, "completion_tokens")));
}

static sn_value *read_reply(const sn_value *json) {
    const sn_value *choice = sn_item(sn_field(json, "choices"), 0);
    const sn_value *message = sn_field(choice, "message");
    sn_value *finish = sn_field(choice, "finish_reason");
    if (message == NULL || message->kind != SN_RECORD || text_is(finish, "error"))
        return NULL;
    if (!is_text(finish))
        finish = sn_none();

    sn_value *text = read_text(sn_field(message, "content"));
    sn_value *usage = read_usage(sn_field(json, "usage"));
    sn_value *reply = sn_build("{s:o, s:v, s:o}", "text", text, "finish", finish, "usage", usage);

    sn_value *refusal = sn_field(message, "refusal");
    if (sn_length(refusal) > 0)
        reply = with_field(reply, "refusal", retain(refusal));
    const sn_value *tool_calls = sn_field(message, "tool_calls");
    if (item_count(tool_calls) > 0)
        reply = with_field(reply, "tool_calls", convert_each(tool_calls, read_tool_call));
    const sn_value *logprobs = sn_field(sn_field(choice, "logprobs"), "content");
    if (item_count(logprobs) > 0)
        reply = with_field(reply, "logprobs", convert_each(logprobs, read_logprob));
    return reply;
}

const protocol openai_protocol = {.providers = providers,
                                  .provider_count = COUNT_OF(providers),
                                  .path = "/chat/completions",
                                  .key_header = "Authorization: Bearer ",
                                  .write_body = write_body,
                                  .read_reply = read_reply};
