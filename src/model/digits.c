/* The JSON parser keeps no digits. So the text is parsed again with quotes around each number,
 * which gives a tree of the same form that has the digits where the first has the numbers. */
#include "model/digits.h"
#include "base/ascii.h"
#include "value/json.h"
#include "value/value.h"
#include <string.h>

static bool continues_number(char byte) {
    return is_digit(byte) || (byte != '\0' && strchr("+-.eE", byte) != NULL);
}

static void quote_numbers(buffer *out, const char *json, size_t size) {
    bool in_string = false;
    bool escaped = false;
    bool in_number = false;
    for (size_t i = 0; i < size; i++) {
        char byte = json[i];
        bool starts_number = !in_string && !in_number && (is_digit(byte) || byte == '-');
        if (starts_number || (in_number && !continues_number(byte))) {
            buffer_char(out, '"');
            in_number = starts_number;
        }
        buffer_char(out, byte);

        if (byte == '"' && !escaped)
            in_string = !in_string;
        escaped = byte == '\\' && !escaped;
    }
    if (in_number)
        buffer_char(out, '"');
}

static sn_value *with_digits(sn_value *value, sn_value *digits) {
    if (value->kind == SN_FLOAT)
        return sn_attach(value, digits);
    if (item_count(value) == 0 || item_count(value) != item_count(digits))
        return retain(value);

    sn_value *copy = container_new(value, value->length);
    if (copy == NULL)
        return out_of_memory();
    for (size_t i = 0; i < value->length; i++)
        copy->items[i] = with_digits(value->items[i], digits->items[i]);
    return container_seal(copy);
}

sn_value *with_digits_from(sn_value *value, const char *json, size_t size) {
    if (failed(value))
        return value;
    buffer quoted = {0};
    quote_numbers(&quoted, json, size);
    sn_value *digits = out_of_memory();
    if (!quoted.exhausted)
        digits = sn_from_json(buffer_contents(&quoted), quoted.size);
    buffer_free(&quoted);
    if (failed(digits)) {
        release(value);
        return digits;
    }

    replace_value(&value, with_digits(value, digits));
    release(digits);
    return value;
}

static sn_value *decimal_of_text(sn_value *text) {
    const char *digits = sn_as_text(text);
    if (strspn(digits, "0123456789+-.eE") != text->length)
        return retain(text);

    /* JSON's parser knows which texts are numbers. With an exponent, any integer is a float. */
    buffer json = {0};
    buffer_string(&json, digits);
    if (strpbrk(digits, "eE") == NULL)
        buffer_string(&json, "e0");
    sn_value *number = out_of_memory();
    if (!json.exhausted)
        number = sn_from_json(buffer_contents(&json), json.size);
    buffer_free(&json);

    if (number->kind == SN_FLOAT)
        replace_value(&number, sn_attach(number, text));
    else if (number != out_of_memory())
        replace_value(&number, retain(text));
    return number;
}

sn_value *as_decimal(sn_value *value) {
    if (value->kind == SN_TEXT)
        return decimal_of_text(value);
    if (value->kind != SN_INT)
        return retain(value);

    sn_value *digits = sn_to_json(value);
    if (failed(digits))
        return digits;
    replace_value(&digits, decimal_of_text(digits));
    return digits;
}
