/* Streams of Anthropic's messages. A message starts empty, and each of its blocks is then started,
 * added to and stopped. */
#include "provider/stream_format.h"
#include "value/json.h"

/* ---- Blocks ---- */

static draft *blocks_of(assembly *reply) { return draft_field(&reply->body, "content"); }

static int64_t index_of(const sn_value *event) { return sn_as_int(sn_field(event, "index")); }

static void start_block(assembly *reply, const sn_value *event) {
    sn_value *start = sn_field(event, "content_block");
    draft_set(draft_new_item(blocks_of(reply), index_of(event)), start);
    if (has_type(start, "text"))
        add_to_answer(reply, sn_field(start, "text"));
}

static void add_to_block(assembly *reply, const sn_value *event) {
    draft *block = draft_find_item(blocks_of(reply), index_of(event));
    if (block == NULL) {
        reply->state = STREAM_BROKEN;
        return;
    }

    const sn_value *delta = sn_field(event, "delta");
    if (has_type(delta, "text_delta")) {
        draft_add_text(block, "text", sn_field(delta, "text"));
        add_to_answer(reply, sn_field(delta, "text"));
    } else if (has_type(delta, "input_json_delta")) {
        draft_add_text(block, "input", sn_field(delta, "partial_json"));
    } else if (has_type(delta, "thinking_delta")) {
        draft_add_text(block, "thinking", sn_field(delta, "thinking"));
    } else if (has_type(delta, "signature_delta")) {
        draft_add_text(block, "signature", sn_field(delta, "signature"));
    } else if (has_type(delta, "citations_delta")) {
        draft_add_to_list(block, "citations", sn_field(delta, "citation"));
    }
}

/* A tool's input comes as JSON text, and belongs in its block as a value. Without any text, it is
 * the one that the block started with. It returns false if the text is no JSON. */
static bool parse_input(draft *block) {
    const sn_value *json = draft_peek(block, "input");
    if (!is_text(json))
        return true;

    sn_value *input = retain(given_field(block->value, "input"));
    if (json->length > 0)
        replace_value(&input, json_read_any_number(json->bytes, json->length));
    bool is_json = !failed(input) || input == out_of_memory();
    if (input == NULL || !is_json)
        replace_value(&input, empty_record());
    draft_set(draft_field(block, "input"), input);
    release(input);
    return is_json;
}

/* ---- The message ---- */

/* With these, a reply may end in the middle of a tool's input, and is then never used. */
static bool was_cut_short(const sn_value *stop_reason) {
    return text_is(stop_reason, "max_tokens") || text_is(stop_reason, "refusal") ||
           text_is(stop_reason, "model_context_window_exceeded");
}

static void stop_message(assembly *reply) {
    draft *blocks = blocks_of(reply);
    bool has_whole_inputs = true;
    for (size_t i = 0; blocks != NULL && i < blocks->part_count; i++) {
        if (!parse_input(blocks->parts[i]))
            has_whole_inputs = false;
    }

    const sn_value *stop_reason = draft_peek(&reply->body, "stop_reason");
    reply->state = STREAM_BROKEN;
    if (is_text(stop_reason) && (has_whole_inputs || was_cut_short(stop_reason)))
        reply->state = STREAM_WHOLE;
}

/* Usage is in running totals, of which an event may have only some. */
static void update_message(assembly *reply, const sn_value *fields, const sn_value *usage) {
    draft_update(draft_field(&reply->body, "usage"), usage);
    draft_set(draft_field(&reply->body, "stop_reason"), sn_field(fields, "stop_reason"));
    draft_set(draft_field(&reply->body, "stop_details"), sn_field(fields, "stop_details"));
}

static void start_message(assembly *reply, const sn_value *message) {
    /* Blocks before this one belong to a message that a gateway has given up. */
    if (draft_last_item(blocks_of(reply)) != NULL)
        reply->state = STREAM_BROKEN;
    draft_set(blocks_of(reply), empty_list());
    update_message(reply, message, sn_field(message, "usage"));
}

static void add_event(assembly *reply, sn_value *event) {
    if (has_type(event, "content_block_delta"))
        add_to_block(reply, event);
    else if (has_type(event, "content_block_start"))
        start_block(reply, event);
    else if (has_type(event, "message_start"))
        start_message(reply, sn_field(event, "message"));
    else if (has_type(event, "message_delta"))
        update_message(reply, sn_field(event, "delta"), sn_field(event, "usage"));
    else if (has_type(event, "message_stop"))
        stop_message(reply);
}

const stream_format anthropic_stream = {.add_event = add_event};
