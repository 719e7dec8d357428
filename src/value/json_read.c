/* JSON to values. jansson parses the text, and its tree is then converted. */
#include "base/ascii.h"
#include "base/unicode.h"
#include "value/json.h"
#include "value/json_mend.h"
#include "value/key_text.h"
#include "value/text_mark.h"
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- From jansson's tree ----
 *
 * `mended` is the source if the tree comes from its mended text, and otherwise NULL. */

static sn_value *convert(json_t *json, const json_source *mended, int depth);

static sn_value *too_deep(void) {
    return sn_fail(SN_FAULT_VALUE, "the JSON is nested more than %d deep", SN_MAX_DEPTH);
}

static sn_value *convert_array(json_t *array, const json_source *mended, int depth) {
    if (depth >= SN_MAX_DEPTH)
        return too_deep();
    if (json_array_size(array) == 0)
        return empty_list();

    sn_value *list = container_new(empty_list(), json_array_size(array));
    if (list == NULL)
        return out_of_memory();
    for (size_t i = 0; i < list->length; i++)
        list->items[i] = convert(json_array_get(array, i), mended, depth + 1);
    return container_seal(list);
}

static sn_value *convert_keys(json_t *object) {
    sn_value *keys = container_new(empty_tuple(), json_object_size(object));
    if (keys == NULL)
        return out_of_memory();
    void *member = json_object_iter(object);
    for (size_t i = 0; i < keys->length; i++) {
        keys->items[i] = key_string(json_object_iter_key(member));
        member = json_object_iter_next(object, member);
    }
    return container_seal(keys);
}

static sn_value *convert_object(json_t *object, const json_source *mended, int depth) {
    if (depth >= SN_MAX_DEPTH)
        return too_deep();
    sn_value *keys = convert_keys(object);
    if (failed(keys))
        return keys;

    sn_value like = {.kind = SN_RECORD, .keys = keys};
    sn_value *record = container_new(&like, keys->length);
    release(keys);
    if (record == NULL)
        return out_of_memory();
    void *member = json_object_iter(object);
    for (size_t i = 0; i < record->length; i++) {
        record->items[i] = convert(json_object_iter_value(member), mended, depth + 1);
        member = json_object_iter_next(object, member);
    }
    return container_seal(record);
}

static sn_value *convert_integer(int64_t integer, const json_source *mended) {
    if (mended == NULL || integer < FIRST_STAND_IN)
        return sn_int(integer);

    const char *word = mended->bytes + (integer - FIRST_STAND_IN);
    size_t size = json_word_size(word);
    if (is_long_integer(word, size) && mended->any_number)
        return text_marked(text_trusted(word, size), MARK_LONG_INTEGER);
    if (is_long_integer(word, size))
        return text_trusted(word, size);
    if (strspn(word, "0123456789") == size)
        return sn_int(strtoll(word, NULL, 10));
    if (has_prefix(word, "NaN"))
        return sn_float(NAN);
    return sn_float(word[0] == '-' ? -INFINITY : INFINITY);
}

/* `depth` is the number of containers around `json`. */
static sn_value *convert(json_t *json, const json_source *mended, int depth) {
    switch (json_typeof(json)) {
    case JSON_OBJECT:
        return convert_object(json, mended, depth);
    case JSON_ARRAY:
        return convert_array(json, mended, depth);
    case JSON_STRING:
        return text_trusted(json_string_value(json), json_string_length(json));
    case JSON_INTEGER:
        return convert_integer(json_integer_value(json), mended);
    case JSON_REAL:
        return sn_float(json_real_value(json));
    case JSON_NULL:
        return sn_none();
    default:
        return sn_bool(json_is_true(json));
    }
}

/* ---- Parsing ---- */

/* Returns the column, in characters, at which the source has what jansson complains of. */
static int column_before_mending(const json_error_t *error, const json_source *mended) {
    size_t end = json_offset_before_mending(*mended, (size_t)error->position);
    size_t start = end;
    while (start > 0 && mended->bytes[start - 1] != '\n')
        start--;
    return (int)character_count(mended->bytes + start, end - start);
}

static sn_value *failure_for(const json_error_t *error, const json_source *mended) {
    if (error->text[0] == '\0' || json_error_code(error) == json_error_out_of_memory)
        return out_of_memory();
    if (json_error_code(error) == json_error_stack_overflow)
        return too_deep();

    int column = error->column;
    if (mended != NULL)
        column = column_before_mending(error, mended);
    if (column == 0)
        column = 1;

    char place[64];
    snprintf(place, sizeof place, "invalid JSON at line %d, column %d: ", error->line, column);
    failure_info info = {
        .json = {.line = error->line, .column = column, .complaint_offset = strlen(place)}};

    /* jansson quotes the input, and may cut it inside a character. */
    size_t complaint_size = utf8_valid_prefix(error->text, strlen(error->text));
    return failure_new(SN_FAULT_VALUE, &info, "%s%.*s", place, (int)complaint_size, error->text);
}

static sn_value *parse(const char *json, size_t size, const json_source *mended) {
    if (size == 0)
        json = "";
    json_error_t error;
    json_t *root = json_loadb(json, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (root == NULL)
        return failure_for(&error, mended);

    sn_value *value = convert(root, mended, 0);
    json_decref(root);
    return value;
}

static sn_value *parse_mended(const char *json, size_t size, bool any_number) {
    buffer terminated = {0};
    buffer_add(&terminated, json, size);
    if (terminated.exhausted) {
        buffer_free(&terminated);
        return out_of_memory();
    }

    json_source source = {.bytes = terminated.bytes, .size = size, .any_number = any_number};
    buffer mended = {0};
    json_mend(&mended, source);

    sn_value *value = out_of_memory();
    if (!mended.exhausted)
        value = parse(mended.bytes, mended.size, &source);
    buffer_free(&mended);
    buffer_free(&terminated);
    return value;
}

static sn_value *read_json(const char *json, size_t size, bool any_number) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (bytes_have_prefix(json, size, byte_order_mark)) {
        json += strlen(byte_order_mark);
        size -= strlen(byte_order_mark);
    }

    /* Little JSON needs mending, so that waits until the parser has refused it. */
    sn_value *value = parse(json, size, NULL);
    if (!failed(value) || size == 0)
        return value;
    release(value);
    return parse_mended(json, size, any_number);
}

sn_value *sn_from_json(const char *json, size_t size) { return read_json(json, size, false); }

sn_value *json_read_any_number(const char *json, size_t size) {
    return read_json(json, size, true);
}
