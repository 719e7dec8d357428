/* The helpers that protocols are written with. */
#include "provider/protocol.h"
#include "base/base64.h"
#include <string.h>

sn_value *with_field(sn_value *record, const char *name, sn_value *item) {
    if (item == NULL)
        return record;
    sn_value *result = record_with(record, name, item);
    release(item);
    release(record);
    return result;
}

sn_value *convert_each(const sn_value *container, sn_value *(*convert)(sn_value *item)) {
    sn_value *result = empty_list();
    for (size_t i = 0; i < item_count(container); i++) {
        sn_value *converted = convert(container->items[i]);
        if (converted != NULL)
            result = list_append(result, converted);
    }
    return result;
}

sn_value *followed_by(sn_value *list, sn_value *more) {
    if (failed(more)) {
        release(list);
        return more;
    }
    for (size_t i = 0; i < more->length; i++)
        list = list_append(list, retain(more->items[i]));
    release(more);
    return list;
}

bool has_type(const sn_value *value, const char *type) {
    return text_is(sn_field(value, "type"), type);
}

static void add_if_text(buffer *out, const sn_value *value) {
    if (is_text(value))
        buffer_add(out, value->bytes, value->length);
}

sn_value *join_parts(const sn_value *parts, const char *type, const char *field) {
    buffer text = {0};
    for (size_t i = 0; i < item_count(parts); i++) {
        if (has_type(parts->items[i], type))
            add_if_text(&text, sn_field(parts->items[i], field));
    }
    return buffer_finish(&text);
}

sn_value *text_of_message(const sn_value *message) {
    const sn_value *content = sn_field(message, "content");
    buffer text = {0};
    add_if_text(&text, content);
    for (size_t i = 0; i < item_count(content); i++) {
        const sn_value *part = content->items[i];
        add_if_text(&text, part);
        add_if_text(&text, sn_field(part, "text"));
    }
    return buffer_finish(&text);
}

static bool is_same_call(const sn_value *in_message, const sn_value *in_reply) {
    const sn_value *function = sn_field(in_message, "function");
    return sn_equal(sn_field(in_message, "id"), sn_field(in_reply, "id")) &&
           sn_equal(sn_field(function, "name"), sn_field(in_reply, "name")) &&
           sn_equal(sn_field(function, "arguments"), sn_field(in_reply, "arguments"));
}

static bool are_same_calls(const sn_value *in_message, const sn_value *in_reply) {
    if (item_count(in_message) != item_count(in_reply))
        return false;
    for (size_t i = 0; i < item_count(in_reply); i++) {
        if (!is_same_call(sn_item(in_message, i), sn_item(in_reply, i)))
            return false;
    }
    return true;
}

sn_value *message_repeats_reply(const sn_value *message, sn_value *reply) {
    if (failed(reply))
        return retain(reply);
    sn_value *text = text_of_message(message);
    if (failed(text))
        return text;

    const sn_value *replied = sn_field(reply, "text");
    bool has_same_text = text->length == 0;
    if (is_text(replied))
        has_same_text = sn_equal(text, replied);
    release(text);
    return sn_bool(has_same_text &&
                   are_same_calls(sn_field(message, "tool_calls"), sn_field(reply, "tool_calls")));
}

bool is_pdf(const sn_value *bytes) { return strcmp(sn_media_type(bytes), PDF_MEDIA_TYPE) == 0; }

sn_value *base64_text(const char *prefix, const sn_value *bytes) {
    buffer text = {0};
    buffer_string(&text, prefix);
    buffer_base64(&text, bytes->bytes, bytes->length);
    return buffer_finish(&text);
}

/* The bound keeps a server's nonsense from overflowing the runtime's sums. */
static int64_t plausible_count(int64_t tokens) {
    if (tokens < 0 || tokens > INT32_MAX)
        return 0;
    return tokens;
}

sn_value *usage_record(int64_t input_tokens, int64_t output_tokens) {
    return sn_build("{s:i, s:i}", "input", plausible_count(input_tokens), "output",
                    plausible_count(output_tokens));
}
