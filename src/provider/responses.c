/* OpenAI's Responses. It has no providers of its own: a model of a provider that `has_responses` is
 * reached through it under QUIRK_RESPONSES.
 *
 * Every request has the whole conversation and asks that nothing be stored, so a journal never
 * depends on what a server remembers. */
#include "model/schema.h"
#include "provider/openai_common.h"
#include "provider/responses_input.h"
#include "provider/responses_output.h"
#include "provider/stream_format.h"
#include <string.h>

/* ---- Tools and schemas ---- */

/* Chat completions puts the details of a tool, a choice or a format in an object that is named
 * after its type. Here they lie beside the type. A value without such an object stays as it is. */
NEVER_NULL static sn_value *flattened(sn_value *typed) {
    sn_value *type = sn_field(typed, "type");
    sn_value *details = sn_field(typed, sn_as_text(type));
    if (type == NULL || details == NULL || details->kind != SN_RECORD)
        return retain(typed);
    return record_with(details, "type", type);
}

static sn_value *write_tool(sn_value *tool) {
    sn_value *written = flattened(tool);
    if (!has_type(written, "function"))
        return written;

    /* Unless it is told, the server makes the schema strict, and so every argument required. */
    if (given_field(written, "strict") == NULL)
        written = with_field(written, "strict", sn_bool(false));
    if (sn_field(written, "parameters") == NULL)
        written = with_field(written, "parameters", sn_none());
    return written;
}

static sn_value *write_text_options(sn_value *schema) {
    return sn_build("{s:{s:s, s:s, s:b, s:v}}", "format", "type", "json_schema", "name",
                    SCHEMA_NAME, "strict", schema_is_strict(schema), "schema", schema);
}

/* ---- Requests ---- */

/* Returns what the reply must have that it may lack otherwise, or NULL if that is nothing. */
static sn_value *write_include(const model_request *request) {
    sn_value *include = empty_list();
    if (sn_length(request->tools) > 0)
        include = list_append(include, sn_string("reasoning.encrypted_content"));
    if (sn_as_int(request->logprobs) != 0)
        include = list_append(include, sn_string("message.output_text.logprobs"));
    if (include == empty_list())
        return NULL;
    return include;
}

static sn_value *write_body(const model_request *request, const char *model, unsigned quirks) {
    (void)quirks;
    sn_value *body =
        sn_build("{s:s, s:o, s:b}", "model", model, "input", write_input(request), "store", false);
    body = with_field(body, "temperature", retain(request->temperature));
    body = with_field(body, "top_p", retain(request->top_p));
    body = with_field(body, "max_output_tokens", retain(request->max_tokens));
    body = with_field(body, "include", write_include(request));
    body = with_field(body, "top_logprobs", retain(request->top_logprobs));
    if (sn_length(request->tools) > 0)
        body = with_field(body, "tools", convert_each(request->tools, write_tool));
    if (request->schema != NULL)
        body = with_field(body, "text", write_text_options(request->schema));
    return body;
}

/* A program that was written for chat completions may be moved here without knowing it. */
static sn_value *write_extra_field(const char *name, sn_value *value) {
    if (strcmp(name, "reasoning_effort") == 0)
        return sn_build("{s:{s:v}}", "reasoning", "effort", value);
    if (strcmp(name, "verbosity") == 0)
        return sn_build("{s:{s:v}}", "text", "verbosity", value);
    if (strcmp(name, "response_format") == 0)
        return sn_build("{s:{s:o}}", "text", "format", flattened(value));
    if (strcmp(name, "max_tokens") == 0 || strcmp(name, "max_completion_tokens") == 0)
        return sn_build("{s:v}", "max_output_tokens", value);
    if (strcmp(name, "tool_choice") == 0)
        return sn_build("{s:o}", name, flattened(value));
    if (strcmp(name, "tools") == 0 && is_container(value))
        return sn_build("{s:o}", name, convert_each(value, write_tool));
    return sn_build("{s:v}", name, value);
}

const protocol responses_protocol = {.path = "/responses",
                                     .key_header = "Authorization: Bearer ",
                                     .quirks = QUIRK_NO_SEED | QUIRK_NO_STOP,
                                     .write_body = write_body,
                                     .write_extra_field = write_extra_field,
                                     .read_reply = read_response,
                                     .stream = &responses_stream};
