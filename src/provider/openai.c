/* OpenAI's chat completions, which most other servers speak too. The engine's own messages and
 * tools have this form, so most of a request passes through as it is. */
#include "model/reasoning_state.h"
#include "model/schema.h"
#include "provider/openai_common.h"
#include "provider/stream_format.h"
#include "provider/usage.h"

static const provider providers[] = {
    {.prefix = "openai",
     .key_variables = {"OPENAI_API_KEY"},
     .base_variables = {"OPENAI_BASE_URL", "OPENAI_API_BASE"},
     .default_base = "https://api.openai.com/v1",
     .has_responses = true,
     .official_quirks = QUIRK_LONG_CAP_NAME | QUIRK_TOOLS_WITH_SCHEMA,
     .headers_variable = "OPENAI_CUSTOM_HEADERS",
     .optional_headers = {{"OpenAI-Organization: ", {"OPENAI_ORG_ID", "OPENAI_ORGANIZATION"}},
                          {"OpenAI-Project: ", {"OPENAI_PROJECT_ID"}}}},
    {.prefix = "azure",
     .key_variables = {"AZURE_API_KEY", "AZURE_OPENAI_API_KEY"},
     .base_variables = {"AZURE_API_BASE", "AZURE_OPENAI_ENDPOINT"},
     .version_path = "/openai/v1",
     .has_responses = true,
     .official_quirks = QUIRK_LONG_CAP_NAME | QUIRK_TOOLS_WITH_SCHEMA},
    {.prefix = "gemini",
     .key_variables = {"GEMINI_API_KEY", "GOOGLE_API_KEY"},
     .base_variables = {"GEMINI_API_BASE"},
     .default_base = "https://generativelanguage.googleapis.com",
     .version_path = "/v1beta/openai",
     .quirks = QUIRK_PDF_AS_IMAGE},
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
     .default_base = "https://api.mistral.ai/v1",
     .quirks = QUIRK_RANDOM_SEED | QUIRK_PDF_AS_DOCUMENT},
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

/* ---- Reasoning state ----
 *
 * It is {message, calls}: a record of fields for the message, and a list with such a record for
 * each of its tool calls. */

static const char *const fields_of_message[] = {"reasoning_content", "reasoning_details",
                                                "reasoning", "extra_content", NULL};
static const char *const fields_of_call[] = {"extra_content", NULL};

/* Gemini takes this in place of a signature. It is "skip_thought_signature_validator" in base64. */
static const char no_signature[] = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=";

/* Returns a record of the fields of `source` that have these names, which end in NULL. */
static sn_value *pick_fields(const sn_value *source, const char *const *names) {
    sn_value *picked = empty_record();
    for (size_t i = 0; names[i] != NULL; i++)
        picked = with_field(picked, names[i], retain(given_field(source, names[i])));
    return picked;
}

static sn_value *read_state_of_call(sn_value *tool_call) {
    return pick_fields(tool_call, fields_of_call);
}

/* Returns NULL if the server has given nothing to send back. */
static sn_value *read_state(const sn_value *message, const sn_value *tool_calls) {
    sn_value *of_message = pick_fields(message, fields_of_message);
    sn_value *of_calls = convert_each(tool_calls, read_state_of_call);
    bool has_any = item_count(of_message) > 0;
    for (size_t i = 0; i < item_count(of_calls); i++) {
        if (item_count(of_calls->items[i]) > 0)
            has_any = true;
    }

    sn_value *state = sn_build("{s:o, s:o}", "message", of_message, "calls", of_calls);
    if (has_any || failed(state))
        return state;
    release(state);
    return NULL;
}

/* Takes `record`, and returns it with those of `fields` that the program has not set itself. */
static sn_value *with_missing_fields(sn_value *record, const sn_value *fields) {
    if (fields == NULL || !is_keyed(fields))
        return record;
    for (size_t i = 0; i < fields->length; i++) {
        const char *name = sn_as_text(record_key(fields, i));
        if (given_field(record, name) == NULL)
            record = with_field(record, name, retain(fields->items[i]));
    }
    return record;
}

static sn_value *write_tool_call(sn_value *tool_call, const sn_value *addressee) {
    call_state state = state_of_call(tool_call, addressee);
    if (failed(state.content))
        return state.content;
    const sn_value *fields = sn_item(sn_field(state.content, "calls"), state.index);
    sn_value *written = with_missing_fields(retain(tool_call), fields);
    release(state.content);
    return written;
}

/* Takes a call, and returns it with a signature. Gemini wants one on the first call of a turn. */
static sn_value *with_signature(sn_value *tool_call) {
    if (given_field(tool_call, "extra_content") != NULL)
        return tool_call;
    return with_field(tool_call, "extra_content",
                      sn_build("{s:{s:s}}", "google", "thought_signature", no_signature));
}

/* Returns a message that calls tools, with the state that its calls carry. */
static sn_value *message_with_state(sn_value *message, const sn_value *addressee, unsigned quirks) {
    sn_value *state = state_of_message(message, addressee);
    if (failed(state))
        return state;
    sn_value *written = with_missing_fields(retain(message), sn_field(state, "message"));
    release(state);

    const sn_value *tool_calls = sn_field(message, "tool_calls");
    sn_value *written_calls = empty_list();
    for (size_t i = 0; i < tool_calls->length; i++) {
        sn_value *call = write_tool_call(tool_calls->items[i], addressee);
        if (i == 0 && (quirks & QUIRK_NEEDS_SIGNATURE))
            call = with_signature(call);
        written_calls = list_append(written_calls, call);
    }
    return with_field(written, "tool_calls", written_calls);
}

/* ---- Requests ---- */

static sn_value *write_bytes(const sn_value *bytes, unsigned quirks) {
    sn_value *url = data_url(bytes);
    if (!is_pdf(bytes) || (quirks & QUIRK_PDF_AS_IMAGE))
        return sn_build("{s:s, s:{s:o}}", "type", "image_url", "image_url", "url", url);
    if (quirks & QUIRK_PDF_AS_DOCUMENT)
        return sn_build("{s:s, s:o}", "type", "document_url", "document_url", url);
    return sn_build("{s:s, s:{s:s, s:o}}", "type", "file", "file", "filename", PDF_FILE_NAME,
                    "file_data", url);
}

/* Writes one part of a message's content. */
static sn_value *write_part(sn_value *part, unsigned quirks) {
    if (part->kind == SN_TEXT)
        return sn_build("{s:s, s:v}", "type", "text", "text", part);
    if (part->kind == SN_BYTES)
        return write_bytes(part, quirks);
    return retain(part);
}

static sn_value *write_parts(const sn_value *parts, unsigned quirks) {
    sn_value *written = empty_list();
    for (size_t i = 0; i < parts->length; i++)
        written = list_append(written, write_part(parts->items[i], quirks));
    return written;
}

static sn_value *write_message(sn_value *message, const sn_value *addressee, unsigned quirks) {
    const sn_value *tool_calls = sn_field(message, "tool_calls");
    sn_value *written;
    if (item_count(tool_calls) > 0)
        written = message_with_state(message, addressee, quirks);
    else if (tool_calls != NULL && sn_length(tool_calls) == 0)
        written = record_with(message, "tool_calls", NULL);
    else
        written = retain(message);

    bool needs_reasoning = (quirks & QUIRK_NEEDS_REASONING) && has_role(message, "assistant");
    if (needs_reasoning && given_field(written, "reasoning_content") == NULL)
        written = with_field(written, "reasoning_content", sn_string(""));

    const sn_value *content = sn_field(message, "content");
    if (content == NULL || !is_container(content))
        return written;
    return with_field(written, "content", write_parts(content, quirks));
}

static sn_value *write_messages(const model_request *request, unsigned quirks) {
    sn_value *written = empty_list();
    for (size_t i = 0; i < item_count(request->messages); i++) {
        sn_value *message = request->messages->items[i];
        written = list_append(written, write_message(message, request->addressee, quirks));
    }
    return written;
}

static sn_value *write_response_format(sn_value *schema) {
    return sn_build("{s:s, s:{s:s, s:b, s:v}}", "type", "json_schema", "json_schema", "name",
                    SCHEMA_NAME, "strict", schema_is_strict(schema), "schema", schema);
}

static sn_value *write_body(const model_request *request, const char *model, unsigned quirks) {
    sn_value *messages = write_messages(request, quirks);
    sn_value *body = sn_build("{s:s, s:o}", "model", model, "messages", messages);
    body = with_field(body, "temperature", retain(request->temperature));
    body = with_field(body, "top_p", retain(request->top_p));
    if (quirks & QUIRK_RANDOM_SEED)
        body = with_field(body, "random_seed", retain(request->seed));
    else
        body = with_field(body, "seed", retain(request->seed));
    if (sn_length(request->stop) > 0)
        body = with_field(body, "stop", retain(request->stop));
    body = with_field(body, "logprobs", retain(request->logprobs));
    body = with_field(body, "top_logprobs", retain(request->top_logprobs));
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

static sn_value *read_tool_call(sn_value *tool_call) {
    return read_function_call(sn_field(tool_call, "id"), sn_field(tool_call, "function"));
}

/* Returns the answer in a message's content, which some servers give in parts, or none. */
static sn_value *read_text(sn_value *content) {
    if (is_text(content))
        return without_reasoning(retain(content));
    if (content != NULL && content->kind == SN_LIST)
        return without_reasoning(join_parts(content, "text", "text"));
    return sn_none();
}

static sn_value *read_reply(const sn_value *json) {
    const sn_value *choice = sn_item(sn_field(json, "choices"), 0);
    const sn_value *message = sn_field(choice, "message");
    sn_value *finish = sn_field(choice, "finish_reason");
    if (message == NULL || message->kind != SN_RECORD)
        return NULL;
    if (!is_text(finish))
        finish = sn_none();

    sn_value *text = read_text(sn_field(message, "content"));
    sn_value *usage = usage_from_server(sn_field(json, "usage"));
    sn_value *reply = sn_build("{s:o, s:v, s:o}", "text", text, "finish", finish, "usage", usage);

    sn_value *refusal = sn_field(message, "refusal");
    if (sn_length(refusal) > 0)
        reply = with_field(reply, "refusal", retain(refusal));
    const sn_value *tool_calls = sn_field(message, "tool_calls");
    if (item_count(tool_calls) > 0) {
        reply = with_field(reply, "tool_calls", convert_each(tool_calls, read_tool_call));
        reply = with_field(reply, "state", read_state(message, tool_calls));
    }
    return with_logprobs(reply, sn_field(sn_field(choice, "logprobs"), "content"));
}

const protocol openai_protocol = {.providers = providers,
                                  .provider_count = COUNT_OF(providers),
                                  .path = "/chat/completions",
                                  .key_header = "Authorization: Bearer ",
                                  .schema_hides_tools = true,
                                  .write_body = write_body,
                                  .read_reply = read_reply,
                                  .stream = &openai_stream};
