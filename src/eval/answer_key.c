/* Writing a value in one standard way. Each part has its size before it, so none runs into the
 * next.
 */
#include "eval/answer_key.h"
#include "dataset/cell.h"
#include "eval/terms.h"
#include "value/json.h"
#include <stdlib.h>
#include <string.h>

sn_value *unpacked(sn_value *value) {
    if (value == NULL)
        return sn_none();
    if (value->kind != SN_TEXT && value->kind != SN_ARRAY)
        return retain(value);

    sn_value *json = value->kind == SN_TEXT ? retain(value) : cell_json(value);
    if (failed(json))
        return json;
    sn_value *read = json_read_any_number(json->bytes, json->length);
    release(json);
    if (read == out_of_memory() || is_container(read) || value->kind == SN_ARRAY)
        return read;
    release(read);
    return retain(value);
}

static int compare_texts(const void *first_place, const void *second_place) {
    const sn_value *first = *(sn_value *const *)first_place;
    const sn_value *second = *(sn_value *const *)second_place;
    if (first->length != second->length)
        return first->length < second->length ? -1 : 1;
    return memcmp(first->bytes, second->bytes, first->length);
}

/* Takes a list of texts that nobody shares, or a failure. `kind` tells what they are parts of. */
static sn_value *joined(char kind, sn_value *parts, bool sorted) {
    if (failed(parts))
        return parts;
    if (sorted && parts->length > 1)
        qsort((void *)parts->items, parts->length, sizeof(sn_value *), compare_texts);

    buffer key = {0};
    buffer_char(&key, kind);
    for (size_t i = 0; i < parts->length; i++) {
        const sn_value *part = parts->items[i];
        buffer_printf(&key, "%zu:", part->length);
        buffer_add(&key, part->bytes, part->length);
    }
    release(parts);
    return buffer_finish(&key);
}

static sn_value *item_key(const sn_value *container, size_t index, bool unordered) {
    sn_value *key = answer_key(container->items[index], unordered);
    if (!is_keyed(container))
        return key;
    sn_value *pair = list_append(empty_list(), key);
    pair = list_append(pair, answer_key(record_key(container, index), false));
    return joined('=', pair, false);
}

sn_value *answer_key(sn_value *value, bool unordered) {
    if (value != NULL && value->kind == SN_ARRAY) {
        sn_value *rows = unpacked(value);
        sn_value *key = answer_key(rows, unordered);
        release(rows);
        return key;
    }
    if (value == NULL || !is_container(value))
        return joined('"', terms_of(value, TERMS_ALL), false);

    sn_value *parts = empty_list();
    for (size_t i = 0; i < value->length; i++)
        parts = list_append(parts, item_key(value, i, unordered));
    if (is_keyed(value))
        return joined('{', parts, true);
    return joined('[', parts, unordered);
}
