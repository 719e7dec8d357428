/* The pieces that openai.c and the files of Responses both use. */
#include "provider/openai_common.h"
#include "base/ascii.h"
#include "value/json_mend.h"
#include <math.h>
#include <string.h>

sn_value *data_url(const sn_value *bytes) {
    buffer prefix = {0};
    buffer_printf(&prefix, "data:%s;base64,", sn_media_type(bytes));
    sn_value *url = out_of_memory();
    if (!prefix.exhausted)
        url = base64_text(buffer_contents(&prefix), bytes);
    buffer_free(&prefix);
    return url;
}

static sn_value *text_or_empty(sn_value *value) {
    if (is_text(value))
        return retain(value);
    return sn_string("");
}

/* The arguments should be JSON text. But some servers give them parsed, and some give nothing for a
 * tool that takes none. */
static sn_value *read_arguments(sn_value *arguments) {
    if (arguments != NULL && is_container(arguments))
        return sn_to_json(arguments);
    if (!is_text(arguments) || strspn(arguments->bytes, " \t\r\n") == arguments->length)
        return sn_string("{}");
    return retain(arguments);
}

sn_value *read_function_call(sn_value *id, const sn_value *function) {
    sn_value *id_text = text_or_empty(id);
    sn_value *name = text_or_empty(sn_field(function, "name"));
    sn_value *arguments = read_arguments(sn_field(function, "arguments"));
    return sn_build("{s:o, s:o, s:o}", "id", id_text, "name", name, "arguments", arguments);
}

/* A server that cannot write a number writes null, which must not be taken for 0: certainty. */
static double number_or_nan(const sn_value *number) {
    if (number == NULL)
        return NAN;
    if (number->kind == SN_INT || number->kind == SN_FLOAT)
        return sn_as_float(number);
    if (is_text(number) && is_long_integer(number->bytes, number->length))
        return number->bytes[0] == '-' ? -INFINITY : INFINITY;
    return NAN;
}

static sn_value *read_logprob(sn_value *entry) {
    sn_value *token = text_or_empty(sn_field(entry, "token"));
    double logprob = number_or_nan(sn_field(entry, "logprob"));
    return sn_build("{s:o, s:f}", "token", token, "logprob", logprob);
}

static sn_value *read_top_logprobs(sn_value *entry) {
    return convert_each(sn_field(entry, "top_logprobs"), read_logprob);
}

sn_value *with_logprobs(sn_value *reply, sn_value *entries) {
    if (failed(entries))
        return with_field(reply, "logprobs", retain(entries));
    if (item_count(entries) == 0)
        return reply;

    reply = with_field(reply, "logprobs", convert_each(entries, read_logprob));
    for (size_t i = 0; i < entries->length; i++) {
        if (item_count(sn_field(entries->items[i], "top_logprobs")) > 0)
            return with_field(reply, "top_logprobs", convert_each(entries, read_top_logprobs));
    }
    return reply;
}

sn_value *without_reasoning(sn_value *text) {
    const char *start = sn_as_text(text);
    start += strspn(start, " \n");
    if (!has_prefix(start, REASONING_START))
        return text;

    sn_value *answer = sn_none();
    const char *closing = strstr(start, REASONING_END);
    if (closing != NULL) {
        const char *rest = closing + strlen(REASONING_END);
        rest += strspn(rest, " \r\n");
        answer = text_trusted(rest, (size_t)(text->bytes + text->length - rest));
    }
    release(text);
    return answer;
}
