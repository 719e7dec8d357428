/* Anthropic's messages. */
#include "provider/protocol.h"
#include "value/json.h"
#include <string.h>

enum { DEFAULT_MAX_TOKENS = 4096 }; /* the protocol wants a cap */

static sn_value *text_block(sn_value *text) {
    return sn_length(text) ? sn_build("{s:s, s:v}", "type", "text", "text", text) : NULL;
}

static sn_value *write_part(sn_value *part) {
    sn_value *url = sn_field(sn_field(part, "image_url"), "url");
    if (part->kind == SN_BYTES)
        return sn_build("{s:s, s:{s:s, s:s, s:o}}", "type",
                        strcmp(sn_media_type(part), "application/pdf") ? "image" : "document",
                        "source", "type", "base64", "media_type", sn_media_type(part), "data",
                        base64_text("", part));
    const char *data = strncmp(sn_as_text(url), "data:", 5) ? NULL : strstr(url->bytes, ";base64,");
    if (data)
        return sn_build("{s:s, s:{s:s, s:o, s:s}}", "type", "image", "source", "type", "base64",
                        "media_type", text_trusted(url->bytes + 5, (size_t)(data - url->bytes - 5)),
                        "data", data + 8);
    if (url)
        return sn_build("{s:s, s:{s:s, s:v}}", "type", "image", "source", "type", "url", "url",
                        url);
    return part->kind == SN_TEXT ? text_block(part) : retain(part);
}

static sn_value *write_call(sn_value *call) {
    const sn_value *function = sn_field(call, "function"),
                   *arguments = sn_field(function, "arguments");
    sn_value *input = sn_from_json(sn_as_text(arguments), sn_length(arguments));
    return sn_build("{s:s, s:v, s:v, s:o}", "type", "tool_use", "id", sn_field(call, "id"), "name",
                    sn_field(function, "name"), "input",
                    input->kind == SN_RECORD ? input : releasing(input, empty_record()));
}

/* Takes both lists. */
static sn_value *followed_by(sn_value *list, sn_value *more) {
    for (size_t i = 0; sn_item(more, i); i++)
        list = list_append(list, retain(more->items[i]));
    return failed(more) ? releasing(list, more) : releasing(more, list);
}

static sn_value *blocks_of(const sn_value *message) {
    sn_value *content = sn_field(message, "content"),
             *lone = content && !is_container(content) ? text_block(content) : NULL;
    sn_value *blocks = lone ? list_append(empty_list(), lone) : each_of(content, write_part);
    if (text_is(sn_field(message, "role"), "tool"))
        return sn_build("[{s:s, s:v, s:o}]", "type", "tool_result", "tool_use_id",
                        sn_field(message, "tool_call_id"), "content", blocks);
    return followed_by(blocks, each_of(sn_field(message, "tool_calls"), write_call));
}

static sn_value *write_tool(sn_value *tool) {
    const sn_value *function = sn_field(tool, "function");
    sn_value *written = sn_build("{s:v, s:v}", "name", sn_field(function, "name"), "input_schema",
                                 sn_field(function, "parameters"));
    return with_field(written, "description", unless(0, function, "description"));
}

/* The server takes few bounds. The others go into the description, and are checked on our side. */
static sn_value *without_bounds(sn_value *schema) {
    static const char *const bounds[] = {"minimum",          "maximum",   "exclusiveMinimum",
                                         "exclusiveMaximum", "minLength", "maxLength",
                                         "minItems",         "maxItems"};
    if (schema->kind != SN_RECORD)
        return retain(schema);
    sn_value *result = retain(schema), *properties = sn_field(schema, "properties");
    buffer said = {0};
    buffer_string(&said, sn_as_text(sn_field(schema, "description")));
    for (size_t i = 0; i < sizeof bounds / sizeof *bounds; i++) {
        if (!sn_field(schema, bounds[i]))
            continue;
        buffer_printf(&said, "%s%s: ", said.size ? "; " : "", bounds[i]);
        buffer_json(&said, sn_field(schema, bounds[i]));
        result = releasing(result, record_with(result, bounds[i], NULL));
    }
    result = with_field(result, "description",
                        said.size || said.exhausted ? buffer_finish(&said) : NULL);
    buffer_free(&said);
    if (properties && properties->kind == SN_RECORD)
        result =
            with_field(result, "properties",
                       record_of(retain(properties->aux), each_of(properties, without_bounds)));
    result = with_field(
        result, "anyOf",
        sn_field(schema, "anyOf") ? each_of(sn_field(schema, "anyOf"), without_bounds) : NULL);
    return with_field(result, "items",
                      sn_field(schema, "items") ? without_bounds(sn_field(schema, "items")) : NULL);
}

/* Takes the blocks. The rows of a job share the system prompt, so the server may cache up to its
 * end. */
static sn_value *cached(sn_value *system) {
    if (failed(system))
        return system;
    sn_value **last = &system->items[system->length - 1];
    *last = with_field(*last, "cache_control", sn_build("{s:s}", "type", "ephemeral"));
    return container_seal(system);
}

static sn_value *compose(const sn_value *request, const char *model, unsigned quirks) {
    sn_value *system = empty_list(), *turns = empty_list(), *blocks = empty_list();
    const sn_value *messages = sn_field(request, "messages");
    for (size_t i = 0; sn_item(messages, i); i++) {
        const sn_value *role = sn_field(messages->items[i], "role"),
                       *next = sn_field(sn_item(messages, i + 1), "role");
        if (text_is(role, "system") || text_is(role, "developer")) {
            system = followed_by(system, blocks_of(messages->items[i]));
            continue;
        }
        blocks = followed_by(blocks, blocks_of(messages->items[i]));
        if (text_is(role, "tool") && text_is(next, "tool"))
            continue; /* the results of one turn's calls go back together */
        turns = list_append(turns, sn_build("{s:s, s:o}", "role",
                                            text_is(role, "assistant") ? "assistant" : "user",
                                            "content", blocks));
        blocks = empty_list();
    }
    sn_value *cap = sn_field(request, "max_tokens"), *schema = sn_field(request, "schema"),
             *tools = sn_field(request, "tools");
    sn_value *body =
        sn_build("{s:s, s:i, s:o}", "model", model, "max_tokens",
                 cap ? sn_as_int(cap) : (int64_t)DEFAULT_MAX_TOKENS, "messages", turns);
    body = with_field(body, "system",
                      system == empty_list() ? NULL
                      : quirks & NO_CACHING  ? system
                                             : cached(system));
    body = with_field(body, "temperature", unless(quirks & NO_TEMPERATURE, request, "temperature"));
    body = with_field(body, "top_p", unless(quirks & NO_TOP_P, request, "top_p"));
    body = with_field(body, "stop_sequences", unless(quirks & NO_STOP, request, "stop"));
    body = with_field(body, "tools", sn_length(tools) ? each_of(tools, write_tool) : NULL);
    return with_field(body, "output_config",
                      schema ? sn_build("{s:{s:s, s:o}}", "format", "type", "json_schema", "schema",
                                        without_bounds(schema))
                             : NULL);
}

static sn_value *read_call(sn_value *block) {
    sn_value *input = sn_field(block, "input");
    if (!text_is(sn_field(block, "type"), "tool_use"))
        return NULL;
    return sn_build("{s:s, s:s, s:o}", "id", sn_as_text(sn_field(block, "id")), "name",
                    sn_as_text(sn_field(block, "name")), "arguments",
                    sn_to_json(input ? input : empty_record()));
}

static sn_value *read_reply(const sn_value *json) {
    const sn_value *content = sn_field(json, "content"), *usage = sn_field(json, "usage"),
                   *reason = sn_field(json, "stop_reason");
    if (!content || content->kind != SN_LIST)
        return NULL;
    buffer text = {0};
    for (size_t i = 0; i < content->length; i++) {
        const sn_value *part = text_is(sn_field(content->items[i], "type"), "text")
                                   ? sn_field(content->items[i], "text")
                                   : NULL;
        if (part && part->kind == SN_TEXT)
            buffer_add(&text, part->bytes, part->length);
    }
    bool cut = text_is(reason, "max_tokens") || text_is(reason, "model_context_window_exceeded");
    uint64_t input = 0;
    const char *inputs[] = {"input_tokens", "cache_creation_input_tokens",
                            "cache_read_input_tokens"};
    for (size_t i = 0; i < 3; i++)
        input += (uint64_t)sn_as_int(sn_field(usage, inputs[i]));
    sn_value *reply =
        sn_build("{s:o, s:s, s:o, s:o}", "text", buffer_finish(&text), "finish",
                 cut                           ? "length"
                 : text_is(reason, "tool_use") ? "tool_calls"
                                               : "stop",
                 "usage", usage_of((int64_t)input, sn_as_int(sn_field(usage, "output_tokens"))),
                 "tool_calls", each_of(content, read_call));
    return with_field(reply, "refusal",
                      text_is(reason, "refusal") ? sn_string("it gave no reason") : NULL);
}

const protocol anthropic_protocol = {"/v1/messages", "x-api-key: ", "anthropic-version: 2023-06-01",
                                     compose, read_reply};
