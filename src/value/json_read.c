/* JSON to values. jansson parses the text, and its tree is then converted. */
#include "base/unicode.h"
#include "value/json.h"
#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- From jansson's tree ---- */

static sn_value *convert(json_t *json, int depth);

static sn_value *too_deep(void) {
    return sn_fail(SN_FAULT_VALUE, "the JSON is nested more than %d deep", SN_MAX_DEPTH);
}

static sn_value *convert_array(json_t *array, int depth) {
    if (depth >= SN_MAX_DEPTH)
        return too_deep();

    sn_value *list = empty_list();
    for (size_t i = 0; i < json_array_size(array); i++) {
        sn_value *item = convert(json_array_get(array, i), depth + 1);
        list = list_append(list, item);
        if (failed(list))
            break;
    }
    return list;
}

static sn_value *convert_object(json_t *object, int depth) {
    if (depth >= SN_MAX_DEPTH)
        return too_deep();
    sn_value *keys = container_new(empty_tuple(), json_object_size(object));
    if (keys == NULL)
        return out_of_memory();

    sn_value *items = empty_list();
    const char *key;
    json_t *member;
    json_object_foreach(object, key, member) {
        keys->items[items->length] = text_trusted(key, strlen(key));
        items = list_append(items, convert(member, depth + 1));
        if (failed(items)) {
            release(keys);
            return items;
        }
    }

    keys = container_seal(keys);
    sn_value *record = sn_record(keys, items->items);
    release(keys);
    release(items);
    return record;
}

/* `depth` is the number of containers around `json`. */
static sn_value *convert(json_t *json, int depth) {
    switch (json_typeof(json)) {
    case JSON_OBJECT:
        return convert_object(json, depth);
    case JSON_ARRAY:
        return convert_array(json, depth);
    case JSON_STRING:
        return text_trusted(json_string_value(json), json_string_length(json));
    case JSON_INTEGER:
        return sn_int(json_integer_value(json));
    case JSON_REAL:
        return sn_float(json_real_value(json));
    case JSON_NULL:
        return sn_none();
    default:
        return sn_bool(json_is_true(json));
    }
}

/* ---- Parsing ---- */

static sn_value *failure_for(const json_error_t *error) {
    if (error->text[0] == '\0' || json_error_code(error) == json_error_out_of_memory)
        return out_of_memory();
    if (json_error_code(error) == json_error_stack_overflow)
        return too_deep();

    int column = error->column != 0 ? error->column : 1;
    char place[64];
    snprintf(place, sizeof place, "invalid JSON at line %d, column %d: ", error->line, column);
    failure_info info = {
        .json = {.line = error->line, .column = column, .complaint_offset = strlen(place)}};

    /* jansson quotes the input, and may cut it inside a character. */
    size_t complaint_size = utf8_valid_prefix(error->text, strlen(error->text));
    return failure_new(SN_FAULT_VALUE, &info, "%s%.*s", place, (int)complaint_size, error->text);
}

static sn_value *parse(const char *json, size_t size) {
    if (size == 0)
        json = "";
    json_error_t error;
    json_t *root = json_loadb(json, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (root == NULL)
        return failure_for(&error);

    sn_value *value = convert(root, 0);
    json_decref(root);
    return value;
}

/* ---- Mending what is valid JSON and yet refused by jansson ----
 *
 * These functions read text that ends in a NUL. */

enum { UNICODE_ESCAPE_SIZE = 6, SURROGATE_PAIR_SIZE = 12 };

/* Whether `text` starts with an escape \uDxxx whose second digit is among `second_digits`. */
static bool starts_with_surrogate(const char *text, const char *second_digits) {
    if (text[0] != '\\' || text[1] != 'u' || (text[2] != 'd' && text[2] != 'D'))
        return false;
    if (text[3] == '\0' || strchr(second_digits, text[3]) == NULL)
        return false;
    return isxdigit((unsigned char)text[4]) && isxdigit((unsigned char)text[5]);
}

/* Copies the escape at `text`, and returns its size. Half a surrogate pair becomes U+FFFD. */
static size_t mend_escape(buffer *out, const char *text) {
    bool is_high = starts_with_surrogate(text, "89abAB");
    if (is_high && starts_with_surrogate(text + UNICODE_ESCAPE_SIZE, "cdefCDEF")) {
        buffer_add(out, text, SURROGATE_PAIR_SIZE);
        return SURROGATE_PAIR_SIZE;
    }
    if (is_high || starts_with_surrogate(text, "cdefCDEF")) {
        buffer_string(out, "\\ufffd");
        return UNICODE_ESCAPE_SIZE;
    }

    /* The escaped character is copied too, so that it is not taken for the end of the string. */
    size_t size = text[1] != '\0' ? 2 : 1;
    buffer_add(out, text, size);
    return size;
}

/* Whether the `size` bytes at `text` are a valid integer of JSON that does not fit in 64 bits. */
static bool is_huge_integer(const char *text, size_t size) {
    const char *digits = text;
    if (*digits == '-')
        digits++;
    if (*digits == '0')
        return false;

    char *end;
    errno = 0;
    strtoll(text, &end, 10);
    return errno == ERANGE && end == text + size;
}

/* Copies the number at `text`. A huge integer becomes a string, so that it loses no digit. */
static void mend_number(buffer *out, const char *text, size_t size) {
    /* A number in the place of a key is a mistake, which quotes would hide. */
    const char *after = text + size;
    after += strspn(after, " \t\r\n");
    bool is_in_place_of_key = *after == ':';

    if (!is_in_place_of_key && is_huge_integer(text, size))
        buffer_json_string(out, text, size);
    else
        buffer_add(out, text, size);
}

static void mend(buffer *out, const char *json, size_t size) {
    bool in_string = false;
    const char *cursor = json;
    while (cursor < json + size) {
        size_t number_size = 0;
        if (!in_string)
            number_size = strspn(cursor, "0123456789+-.eE");

        if (number_size > 0) {
            mend_number(out, cursor, number_size);
            cursor += number_size;
        } else if (*cursor == '\\') {
            cursor += mend_escape(out, cursor);
        } else {
            if (*cursor == '"')
                in_string = !in_string;
            buffer_char(out, *cursor);
            cursor++;
        }
    }
}

static sn_value *parse_mended(const char *json, size_t size) {
    buffer terminated = {0};
    buffer_add(&terminated, json, size);
    if (terminated.exhausted)
        return out_of_memory();

    buffer mended = {0};
    mend(&mended, terminated.bytes, size);
    buffer_free(&terminated);

    sn_value *value = out_of_memory();
    if (!mended.exhausted)
        value = parse(mended.bytes, mended.size);
    buffer_free(&mended);
    return value;
}

sn_value *sn_from_json(const char *json, size_t size) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t mark_size = strlen(byte_order_mark);
    if (size >= mark_size && memcmp(json, byte_order_mark, mark_size) == 0) {
        json += mark_size;
        size -= mark_size;
    }

    /* Little JSON needs mending, so that waits until the parser has refused it. */
    sn_value *value = parse(json, size);
    if (!failed(value) || size == 0)
        return value;
    release(value);
    return parse_mended(json, size);
}
