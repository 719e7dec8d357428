/* Anthropic's messages. The content of a turn is a list of blocks, the system prompt stands apart
 * from the turns, and a tool's result goes in a turn of the user. */
#include "base/ascii.h"
#include "model/reasoning_state.h"
#include "provider/anthropic_cache.h"
#include "provider/protocol.h"
#include "provider/stream_format.h"
#include "provider/usage.h"
#include "value/json.h"
#include <string.h>

/* The protocol demands a cap, which must hold the model's thinking too. Anthropic wants a much
 * longer reply to be streamed. Every model takes the small cap. */
enum { DEFAULT_MAX_TOKENS = 16000, SMALL_MAX_TOKENS = 4096 };

static const provider providers[] = {
    {.prefix = "anthropic",
     .key_variables = {"ANTHROPIC_API_KEY"},
     .base_variables = {"ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"},
     .default_base = "https://api.anthropic.com",
     .headers_variable = "ANTHROPIC_CUSTOM_HEADERS",
     .token_variable = "ANTHROPIC_AUTH_TOKEN"},
};

/* ---- Blocks ---- */

/* Returns NULL for an empty text, which the server would refuse. */
static sn_value *text_block(sn_value *text) {
    if (sn_length(text) == 0)
        return NULL;
    return sn_build("{s:s, s:v}", "type", "text", "text", text);
}

/* Takes both texts. `data` is in base64. */
static sn_value *media_block(sn_value *media_type, sn_value *data) {
    const char *block_type = "image";
    if (text_is(media_type, PDF_MEDIA_TYPE))
        block_type = "document";
    return sn_build("{s:s, s:{s:s, s:o, s:o}}", "type", block_type, "source", "type", "base64",
                    "media_type", media_type, "data", data);
}

static sn_value *bytes_block(const sn_value *bytes) {
    sn_value *media_type = sn_string(sn_media_type(bytes));
    return media_block(media_type, base64_text("", bytes));
}

/* Returns the block for an image's URL, or for a data URL that holds an image or a PDF. */
static sn_value *url_block(sn_value *url) {
    static const char scheme[] = "data:";
    static const char encoding[] = ";base64,";
    const char *media_type_end = NULL;
    if (has_prefix(sn_as_text(url), scheme))
        media_type_end = strstr(url->bytes, encoding);
    if (media_type_end == NULL)
        return sn_build("{s:s, s:{s:s, s:v}}", "type", "image", "source", "type", "url", "url",
                        url);

    const char *media_type_start = url->bytes + strlen(scheme);
    size_t media_type_size = (size_t)(media_type_end - media_type_start);
    sn_value *media_type = text_trusted(media_type_start, media_type_size);
    return media_block(media_type, sn_string(media_type_end + strlen(encoding)));
}

/* Returns the block for one part of a message's content, or NULL if it needs none. */
static sn_value *part_block(sn_value *part) {
    if (part->kind == SN_TEXT)
        return text_block(part);
    if (part->kind == SN_BYTES)
        return bytes_block(part);
    sn_value *url = sn_field(sn_field(part, "image_url"), "url");
    if (url == NULL)
        url = sn_field(sn_field(part, "file"), "file_data");
    if (url != NULL)
        return url_block(url);
    return retain(part);
}

static sn_value *tool_use_block(sn_value *tool_call) {
    const sn_value *function = sn_field(tool_call, "function");
    const sn_value *arguments = sn_field(function, "arguments");
    sn_value *input = sn_from_json(sn_as_text(arguments), sn_length(arguments));
    if (input->kind != SN_RECORD)
        replace_value(&input, empty_record());
    return sn_build("{s:s, s:v, s:v, s:o}", "type", "tool_use", "id", sn_field(tool_call, "id"),
                    "name", sn_field(function, "name"), "input", input);
}

/* `content` is a text, a list of parts, or NULL. */
static sn_value *content_blocks(sn_value *content) {
    if (content != NULL && is_container(content))
        return convert_each(content, part_block);
    sn_value *block = text_block(content);
    if (block == NULL)
        return empty_list();
    return list_append(empty_list(), block);
}

static sn_value *message_blocks(const sn_value *message) {
    sn_value *blocks = content_blocks(sn_field(message, "content"));
    if (has_role(message, "tool"))
        return sn_build("[{s:s, s:v, s:o}]", "type", "tool_result", "tool_use_id",
                        sn_field(message, "tool_call_id"), "content", blocks);
    return followed_by(blocks, convert_each(sn_field(message, "tool_calls"), tool_use_block));
}

/* Returns NULL for a block that is no tool call. */
static sn_value *read_tool_call(sn_value *block) {
    if (!has_type(block, "tool_use"))
        return NULL;
    sn_value *input = sn_field(block, "input");
    if (input == NULL)
        input = empty_record();
    return sn_build("{s:s, s:s, s:o}", "id", sn_as_text(sn_field(block, "id")), "name",
                    sn_as_text(sn_field(block, "name")), "arguments", sn_to_json(input));
}

/* Returns the text and the tool calls in a list of blocks, as a reply with only those fields. */
static sn_value *read_blocks(const sn_value *blocks) {
    sn_value *text = join_parts(blocks, "text", "text");
    sn_value *tool_calls = convert_each(blocks, read_tool_call);
    return sn_build("{s:o, s:o}", "text", text, "tool_calls", tool_calls);
}

/* ---- Reasoning state. It is {blocks}: the content of a reply in which the model thought. ---- */

static bool is_thinking(const sn_value *block) {
    return has_type(block, "thinking") || has_type(block, "redacted_thinking");
}

static sn_value *keep_thinking(sn_value *block) {
    if (!is_thinking(block))
        return NULL;
    return retain(block);
}

/* The server may send an empty text, but would refuse to take it back. */
static sn_value *keep_unless_empty(sn_value *block) {
    if (has_type(block, "text") && sn_length(sn_field(block, "text")) == 0)
        return NULL;
    return retain(block);
}

/* Returns NULL if the model did not think. */
static sn_value *read_state(const sn_value *blocks) {
    for (size_t i = 0; i < blocks->length; i++) {
        if (is_thinking(blocks->items[i]))
            return sn_build("{s:o}", "blocks", convert_each(blocks, keep_unless_empty));
    }
    return NULL;
}

/* A turn that the program has left alone goes back as the blocks that came, in their order. */
static sn_value *blocks_with_thinking(const sn_value *message, sn_value *replied) {
    sn_value *reply = read_blocks(replied);
    sn_value *is_unchanged = message_repeats_reply(message, reply);
    release(reply);
    if (failed(is_unchanged))
        return is_unchanged;
    if (sn_as_int(is_unchanged) != 0)
        return retain(replied);

    sn_value *thinking = convert_each(replied, keep_thinking);
    return followed_by(thinking, message_blocks(message));
}

/* Returns the blocks of a message, with the state that its tool calls carry. */
static sn_value *blocks_with_state(const sn_value *message, const sn_value *addressee) {
    sn_value *state = state_of_message(message, addressee);
    if (failed(state))
        return state;

    sn_value *replied = sn_field(state, "blocks");
    sn_value *blocks;
    if (item_count(replied) > 0)
        blocks = blocks_with_thinking(message, replied);
    else
        blocks = message_blocks(message);
    release(state);
    return blocks;
}

/* ---- Schemas ---- */

/* Takes a schema, and returns it with its own bounds moved into its description. The server takes
 * few bounds, and the engine checks the answer against them anyway. */
static sn_value *with_bounds_described(sn_value *schema) {
    static const char *const keywords[] = {"minimum",          "maximum",   "exclusiveMinimum",
                                           "exclusiveMaximum", "minLength", "maxLength",
                                           "minItems",         "maxItems",  "multipleOf"};
    buffer description = {0};
    buffer_string(&description, sn_as_text(sn_field(schema, "description")));
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        const sn_value *bound = sn_field(schema, keywords[i]);
        if (bound == NULL)
            continue;
        if (description.size > 0)
            buffer_string(&description, "; ");
        buffer_printf(&description, "%s: ", keywords[i]);
        buffer_json(&description, bound);
        replace_value(&schema, record_with(schema, keywords[i], NULL));
    }

    if (description.size == 0 && !description.exhausted) {
        buffer_free(&description);
        return schema;
    }
    return with_field(schema, "description", buffer_finish(&description));
}

/* Returns a schema without bounds at any depth. */
static sn_value *write_schema(sn_value *schema) {
    if (schema->kind != SN_RECORD)
        return retain(schema);
    sn_value *written = with_bounds_described(retain(schema));

    static const char *const with_named_schemas[] = {"properties", "$defs"};
    for (size_t i = 0; i < COUNT_OF(with_named_schemas); i++) {
        const sn_value *named = sn_field(schema, with_named_schemas[i]);
        if (named == NULL || named->kind != SN_RECORD)
            continue;
        sn_value *names = retain(sn_keys(named));
        sn_value *schemas = convert_each(named, write_schema);
        written = with_field(written, with_named_schemas[i], record_of(names, schemas));
    }
    const sn_value *alternatives = sn_field(schema, "anyOf");
    if (alternatives != NULL)
        written = with_field(written, "anyOf", convert_each(alternatives, write_schema));
    sn_value *item_schema = sn_field(schema, "items");
    if (item_schema != NULL)
        written = with_field(written, "items", write_schema(item_schema));
    return written;
}

/* ---- Requests ---- */

/* Returns the blocks of all the system messages, or NULL if there are none. */
static sn_value *write_system_prompt(const sn_value *messages) {
    sn_value *blocks = empty_list();
    for (size_t i = 0; i < item_count(messages); i++) {
        if (is_system_message(messages->items[i]))
            blocks = followed_by(blocks, message_blocks(messages->items[i]));
    }

    if (blocks == empty_list())
        return NULL;
    return blocks;
}

static sn_value *write_turns(const sn_value *messages, const sn_value *addressee) {
    sn_value *turns = empty_list();
    sn_value *blocks = empty_list();
    for (size_t i = 0; i < item_count(messages); i++) {
        const sn_value *message = messages->items[i];
        if (is_system_message(message))
            continue;
        blocks = followed_by(blocks, blocks_with_state(message, addressee));
        if (has_role(message, "tool") && has_role(sn_item(messages, i + 1), "tool"))
            continue; /* The results of one turn's tool calls go back together. */

        const char *role = "user";
        if (has_role(message, "assistant"))
            role = "assistant";
        turns = list_append(turns, sn_build("{s:s, s:o}", "role", role, "content", blocks));
        blocks = empty_list();
    }
    return turns;
}

static sn_value *write_tool(sn_value *tool) {
    const sn_value *function = sn_field(tool, "function");
    sn_value *written = sn_build("{s:v, s:v}", "name", sn_field(function, "name"), "input_schema",
                                 sn_field(function, "parameters"));
    return with_field(written, "description", retain(sn_field(function, "description")));
}

static sn_value *write_output_config(sn_value *schema) {
    return sn_build("{s:{s:s, s:o}}", "format", "type", "json_schema", "schema",
                    write_schema(schema));
}

static sn_value *write_body(const model_request *request, const char *model, unsigned quirks) {
    int64_t max_tokens = DEFAULT_MAX_TOKENS;
    if (request->max_tokens != NULL)
        max_tokens = sn_as_int(request->max_tokens);
    else if (quirks & QUIRK_SMALL_CAP)
        max_tokens = SMALL_MAX_TOKENS;

    sn_value *body = sn_build("{s:s, s:i, s:o}", "model", model, "max_tokens", max_tokens,
                              "messages", write_turns(request->messages, request->addressee));
    body = with_field(body, "system", write_system_prompt(request->messages));
    body = with_field(body, "temperature", retain(request->temperature));
    body = with_field(body, "top_p", retain(request->top_p));
    body = with_field(body, "stop_sequences", retain(request->stop));
    if (sn_length(request->tools) > 0)
        body = with_field(body, "tools", convert_each(request->tools, write_tool));
    if (request->schema != NULL)
        body = with_field(body, "output_config", write_output_config(request->schema));
    if (quirks & QUIRK_NO_CACHING)
        return body;
    return with_cache_marks(body);
}

/* ---- Replies ---- */

static const char *read_finish(const sn_value *stop_reason) {
    if (text_is(stop_reason, "max_tokens") || text_is(stop_reason, "model_context_window_exceeded"))
        return "length";
    if (text_is(stop_reason, "tool_use"))
        return "tool_calls";
    if (!is_text(stop_reason) || text_is(stop_reason, "end_turn") ||
        text_is(stop_reason, "stop_sequence"))
        return "stop";
    return stop_reason->bytes;
}

static sn_value *read_refusal(const sn_value *stop_details) {
    sn_value *explanation = sn_field(stop_details, "explanation");
    if (is_text(explanation) && explanation->length > 0)
        return retain(explanation);
    return sn_string(NO_REASON_GIVEN);
}

static sn_value *read_reply(const sn_value *json) {
    const sn_value *blocks = sn_field(json, "content");
    if (blocks == NULL || blocks->kind != SN_LIST)
        return NULL;

    const sn_value *stop_reason = sn_field(json, "stop_reason");
    sn_value *reply = read_blocks(blocks);
    reply = with_field(reply, "finish", sn_string(read_finish(stop_reason)));
    reply = with_field(reply, "usage", usage_from_server(sn_field(json, "usage")));
    if (item_count(sn_field(reply, "tool_calls")) > 0)
        reply = with_field(reply, "state", read_state(blocks));
    if (text_is(stop_reason, "refusal"))
        reply = with_field(reply, "refusal", read_refusal(sn_field(json, "stop_details")));
    return reply;
}

const protocol anthropic_protocol = {.providers = providers,
                                     .provider_count = COUNT_OF(providers),
                                     .path = "/v1/messages",
                                     .key_header = "x-api-key: ",
                                     .fixed_header = "anthropic-version: 2023-06-01",
                                     .has_default_cap = true,
                                     .write_body = write_body,
                                     .read_reply = read_reply,
                                     .stream = &anthropic_stream};
