/* Writes messages as items of OpenAI's Responses. There, a tool's call and its result are items of
 * their own, beside the messages. */
#include "provider/responses_input.h"
#include "model/reasoning_state.h"
#include "provider/openai_common.h"
#include "provider/responses_output.h"

/* ---- Content ---- */

/* Takes `url`. The protocol demands a `detail`, which chat completions lets a program leave out. */
static sn_value *image_part(sn_value *url, sn_value *detail) {
    sn_value *part =
        sn_build("{s:s, s:o, s:s}", "type", "input_image", "image_url", url, "detail", "auto");
    return with_field(part, "detail", retain(detail));
}

static sn_value *bytes_part(const sn_value *bytes) {
    if (!is_pdf(bytes))
        return image_part(data_url(bytes), NULL);
    return sn_build("{s:s, s:s, s:o}", "type", "input_file", "filename", PDF_FILE_NAME, "file_data",
                    data_url(bytes));
}

/* A part that chat completions would take is respelled, and any other record goes as it is. */
static sn_value *write_part(sn_value *part) {
    if (part->kind == SN_TEXT)
        return sn_build("{s:s, s:v}", "type", "input_text", "text", part);
    if (part->kind == SN_BYTES)
        return bytes_part(part);
    if (has_type(part, "text"))
        return with_field(retain(part), "type", sn_string("input_text"));

    const sn_value *image = sn_field(part, "image_url");
    sn_value *url = sn_field(image, "url");
    if (url != NULL)
        return image_part(retain(url), given_field(image, "detail"));
    sn_value *file = sn_field(part, "file");
    if (file != NULL && file->kind == SN_RECORD)
        return with_field(retain(file), "type", sn_string("input_file"));
    return retain(part);
}

static sn_value *write_content(const sn_value *message) {
    sn_value *content = given_field(message, "content");
    if (content == NULL)
        return sn_string("");
    if (is_container(content))
        return convert_each(content, write_part);
    return retain(content);
}

/* ---- The assistant's turns ---- */

static sn_value *write_call(sn_value *tool_call) {
    const sn_value *function = sn_field(tool_call, "function");
    sn_value *item = sn_build("{s:s}", "type", "function_call");
    item = with_field(item, "call_id", retain(sn_field(tool_call, "id")));
    item = with_field(item, "name", retain(sn_field(function, "name")));
    return with_field(item, "arguments", retain(sn_field(function, "arguments")));
}

/* The parts of an input are not for an assistant, so its content goes as one text. */
static sn_value *write_plain_turn(const sn_value *message) {
    sn_value *calls = convert_each(sn_field(message, "tool_calls"), write_call);
    sn_value *text = text_of_message(message);
    if (text_is(text, "") && calls != empty_list()) {
        release(text);
        return calls;
    }
    return followed_by(sn_build("[{s:s, s:o}]", "role", "assistant", "content", text), calls);
}

static sn_value *keep_reasoning(sn_value *item) {
    if (!has_type(item, "reasoning"))
        return NULL;
    return retain(item);
}

/* A turn that the program has left alone goes back as the items that came. */
static sn_value *write_turn_with_output(const sn_value *message, sn_value *output) {
    sn_value *reply = read_output(output);
    sn_value *is_unchanged = message_repeats_reply(message, reply);
    release(reply);
    if (failed(is_unchanged))
        return is_unchanged;
    if (sn_as_int(is_unchanged) != 0)
        return retain(output);

    sn_value *reasoning = convert_each(output, keep_reasoning);
    return followed_by(reasoning, write_plain_turn(message));
}

static sn_value *write_assistant_turn(const sn_value *message, const sn_value *addressee) {
    sn_value *state = state_of_message(message, addressee);
    if (failed(state))
        return state;

    sn_value *output = sn_field(state, "output");
    sn_value *items;
    if (item_count(output) > 0)
        items = write_turn_with_output(message, output);
    else
        items = write_plain_turn(message);
    release(state);
    return items;
}

/* ---- Messages ---- */

static sn_value *write_items(const sn_value *message, const sn_value *addressee) {
    if (has_role(message, "assistant"))
        return write_assistant_turn(message, addressee);

    sn_value *item;
    if (has_role(message, "tool")) {
        item = sn_build("{s:s}", "type", "function_call_output");
        item = with_field(item, "call_id", retain(sn_field(message, "tool_call_id")));
        item = with_field(item, "output", write_content(message));
    } else {
        item = with_field(empty_record(), "role", retain(sn_field(message, "role")));
        item = with_field(item, "content", write_content(message));
    }
    return list_append(empty_list(), item);
}

sn_value *write_input(const model_request *request) {
    sn_value *items = empty_list();
    for (size_t i = 0; i < item_count(request->messages); i++)
        items = followed_by(items, write_items(request->messages->items[i], request->addressee));
    return items;
}

bool carries_responses_state(const sn_value *messages, const sn_value *maker) {
    for (size_t i = 0; i < item_count(messages); i++) {
        sn_value *state = state_of_message(messages->items[i], maker);
        bool has_output = sn_field(state, "output") != NULL;
        release(state);
        if (has_output)
            return true;
    }
    return false;
}
