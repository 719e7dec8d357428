/* The usual order of a request's keys. Stored journals depend on it, so it must never change. */
#include "model/usual_order.h"
#include "value/compare.h"
#include "value/record.h"
#include "value/value.h"
#include <stdlib.h>

/* These come first, and any others follow in the order of the alphabet. It is the order in which
 * requests are mostly written, so most have the digest that they would have as they stand. */
static const char *const leading_keys[] = {
    "messages", "model",  "temperature", "max_tokens", "top_p",   "seed", "stop", "logprobs",
    "extra",    "schema", "tools",       "role",       "content", "type", "id",   "name"};

static const char *const verbatim_keys[] = {"schema", "tools", "properties", "arguments"};

/* Returns the index of a key among some names, or their count if it is not one of them. */
static size_t index_among(const sn_value *key, const char *const *names, size_t count) {
    size_t index = 0;
    while (index < count && !text_is(key, names[index]))
        index++;
    return index;
}

static bool is_verbatim(const sn_value *container, size_t index) {
    if (!is_keyed(container))
        return false;
    size_t count = COUNT_OF(verbatim_keys);
    return index_among(record_key(container, index), verbatim_keys, count) < count;
}

static int compare_keys(const sn_value *one, const sn_value *other) {
    size_t one_rank = index_among(one, leading_keys, COUNT_OF(leading_keys));
    size_t other_rank = index_among(other, leading_keys, COUNT_OF(leading_keys));
    if (one_rank == other_rank)
        return key_compare(one, other);
    return one_rank < other_rank ? -1 : 1;
}

static bool is_in_order(const sn_value *value) {
    if (!is_container(value))
        return true;
    for (size_t i = 0; i < value->length; i++) {
        if (is_keyed(value) && i > 0 &&
            compare_keys(record_key(value, i - 1), record_key(value, i)) > 0)
            return false;
        if (is_container(value->items[i]) && !is_verbatim(value, i) &&
            !is_in_order(value->items[i]))
            return false;
    }
    return true;
}

/* ---- Making a copy that is in order ---- */

typedef struct {
    sn_value *key;
    sn_value *item;
} field;

static int compare_fields(const void *one, const void *other) {
    return compare_keys(((const field *)one)->key, ((const field *)other)->key);
}

/* Returns a record with the fields of another in order, or a failure for memory. */
static sn_value *sorted_record(const sn_value *record) {
    field *fields = mem_zeroed(record->length, sizeof *fields);
    if (fields == NULL)
        return out_of_memory();
    for (size_t i = 0; i < record->length; i++)
        fields[i] = (field){.key = record_key(record, i), .item = record->items[i]};
    qsort(fields, record->length, sizeof *fields, compare_fields);

    sn_value *keys = empty_list();
    sn_value *items = empty_list();
    for (size_t i = 0; i < record->length; i++) {
        keys = list_append(keys, retain(fields[i].key));
        items = list_append(items, retain(fields[i].item));
    }
    mem_free(fields);
    return record_of(keys, items);
}

sn_value *request_in_usual_order(sn_value *request) {
    if (is_in_order(request))
        return retain(request);

    sn_value *copy = container_new(request, request->length);
    if (copy == NULL)
        return out_of_memory();
    for (size_t i = 0; i < request->length; i++) {
        if (is_verbatim(request, i))
            copy->items[i] = retain(request->items[i]);
        else
            copy->items[i] = request_in_usual_order(request->items[i]);
    }
    copy = container_seal(copy);
    if (is_keyed(copy))
        replace_value(&copy, sorted_record(copy));
    return copy;
}
