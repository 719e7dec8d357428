/* Containers with keys. */
#include "value/key_text.h"
#include "value/repr.h"
#include <string.h>

/* The items of a node's `class_and_keys`. */
enum { NODE_CLASS, NODE_KEYS };

static sn_value *keys_are_no_tuple(const sn_value *keys) {
    return sn_fail(SN_FAULT_TYPE, "keys must be a tuple, not %s", SHOW(keys));
}

sn_value *sn_record(sn_value *keys, sn_value *const *items) {
    if (failed(keys))
        return retain(keys);
    if (keys->kind != SN_TUPLE)
        return keys_are_no_tuple(keys);
    if (keys->length == 0)
        return empty_record();

    sn_value like = {.kind = SN_RECORD, .keys = keys};
    return container_of(&like, items, keys->length);
}

sn_value *sn_node(sn_value *host_class, sn_value *keys, sn_value *const *items) {
    sn_value *class_and_keys = sn_build("(vv)", host_class, keys);
    if (failed(class_and_keys))
        return class_and_keys;
    if (keys->kind != SN_TUPLE) {
        release(class_and_keys);
        return keys_are_no_tuple(keys);
    }

    sn_value like = {.kind = SN_NODE, .class_and_keys = class_and_keys};
    sn_value *node = container_of(&like, items, keys->length);
    release(class_and_keys);
    return node;
}

sn_value *record_of(sn_value *keys, sn_value *items) {
    if (failed(keys)) {
        release(items);
        return keys;
    }
    if (failed(items)) {
        release(keys);
        return items;
    }

    sn_value *key_tuple = list_to_tuple(keys);
    if (failed(key_tuple)) {
        release(items);
        return key_tuple;
    }
    sn_value like = {.kind = SN_RECORD, .keys = key_tuple};
    sn_value *record = list_to_container(items, &like);
    release(key_tuple);
    return record;
}

/* ---- Keys ---- */

/* Returns the tuple of keys of a record or a node. */
static sn_value *keys_of(const sn_value *record) {
    if (record->kind == SN_NODE)
        return record->class_and_keys->items[NODE_KEYS];
    return record->keys;
}

sn_value *sn_keys(const sn_value *record) {
    if (record == NULL || !is_keyed(record))
        return NULL;
    return keys_of(record);
}

sn_value *record_key(const sn_value *record, size_t index) { return keys_of(record)->items[index]; }

sn_value *sn_node_class(const sn_value *node) {
    if (node == NULL || node->kind != SN_NODE)
        return NULL;
    return node->class_and_keys->items[NODE_CLASS];
}

size_t record_index(const sn_value *record, const sn_value *key) {
    const sn_value *keys = sn_keys(record);
    if (keys == NULL)
        return sn_length(record);
    for (size_t i = 0; i < keys->length; i++) {
        if (sn_equal(keys->items[i], key))
            return i;
    }
    return record->length;
}

sn_value *sn_lookup(const sn_value *record, const sn_value *key) {
    return sn_item(record, record_index(record, key));
}

sn_value *record_item_like(const sn_value *record, const sn_value *like, size_t index) {
    const sn_value *key = record_key(like, index);
    if (sn_equal(sn_item(sn_keys(record), index), key))
        return record->items[index];
    return sn_lookup(record, key);
}

/* Returns the index of the key that is the text `name`, or the number of keys if none is. */
static inline size_t index_of_name(const sn_value *keys, const char *name) {
    for (size_t i = 0; i < keys->length; i++) {
        /* Most keys differ in their first byte, and cost no call. */
        const sn_value *key = keys->items[i];
        if (key->kind == SN_TEXT && key->bytes[0] == name[0] && text_is(key, name))
            return i;
    }
    return keys->length;
}

sn_value *sn_field(const sn_value *record, const char *name) {
    if (record == NULL || !is_keyed(record))
        return NULL;
    size_t index = index_of_name(keys_of(record), name);
    if (index == record->length)
        return NULL;
    return record->items[index];
}

/* ---- Changing one field ---- */

/* Takes `item`, and returns a container like `like` with the items of `source`. The one at `index`
 * is `item` instead, or is left out if `item` is NULL. An index past the last adds an item. */
static sn_value *changed_copy(const sn_value *like, const sn_value *source, size_t index,
                              sn_value *item) {
    size_t kept_count = index < source->length ? source->length - 1 : source->length;
    sn_value *copy = container_new(like, item != NULL ? kept_count + 1 : kept_count);
    if (copy == NULL) {
        release(item);
        return out_of_memory();
    }

    sn_value **place = copy->items;
    for (size_t i = 0; i < index; i++)
        *place++ = retain(source->items[i]);
    if (item != NULL)
        *place++ = item;
    for (size_t i = index + 1; i < source->length; i++)
        *place++ = retain(source->items[i]);
    return container_seal(copy);
}

sn_value *record_with(sn_value *record, const char *name, sn_value *item) {
    if (failed(record))
        return retain(record);
    if (record->kind != SN_RECORD)
        return sn_fail(SN_FAULT_TYPE, "expected a record");

    size_t index = index_of_name(record->keys, name);
    bool has_name = index < record->length;
    sn_value *keys;
    if (has_name && item == NULL)
        keys = changed_copy(empty_tuple(), record->keys, index, NULL);
    else if (!has_name && item != NULL)
        keys = changed_copy(empty_tuple(), record->keys, index, key_string(name));
    else
        keys = retain(record->keys);
    if (failed(keys))
        return keys;

    sn_value like = {.kind = SN_RECORD, .keys = keys};
    sn_value *changed = changed_copy(&like, record, index, retain(item));
    release(keys);
    return changed;
}

/* ---- Aligning ---- */

bool record_index_by_key(const sn_value *record, table *by_key) {
    for (size_t i = 0; i < record->length; i++) {
        void **slot = table_slot(by_key, record_key(record, i));
        if (slot == NULL)
            return false;
        *slot = record->items[i];
    }
    return true;
}

/* Returns a record like `like` with the items in `by_key`, or NULL if one is missing there. */
static sn_value *gather_by_key(const table *by_key, const sn_value *like) {
    sn_value *record = container_new(like, like->length);
    if (record == NULL)
        return out_of_memory();
    for (size_t i = 0; i < like->length; i++) {
        sn_value *item = table_get(by_key, record_key(like, i));
        if (item == NULL) {
            release(record);
            return NULL;
        }
        record->items[i] = retain(item);
    }
    return container_seal_rows(record);
}

sn_value *record_aligned(sn_value *record, const sn_value *like) {
    if (record->length != like->length) {
        release(record);
        return NULL;
    }
    if (sn_equal(record->owned, like->owned))
        return record;

    /* A record may have a key for each row of a batch, so searching for each would be slow. */
    table by_key = {0};
    sn_value *aligned = out_of_memory();
    if (record_index_by_key(record, &by_key))
        aligned = gather_by_key(&by_key, like);
    table_free(&by_key, NULL);
    release(record);
    return aligned;
}

sn_value *container_aligned(sn_value *container, const sn_value *like) {
    /* A saved program has a record where the traced one had a node, and must still take nodes. */
    if (container->kind == SN_NODE && like->kind == SN_RECORD) {
        sn_value *fields = sn_record(keys_of(container), container->items);
        if (failed(fields))
            return fields;
        return record_aligned(fields, like);
    }

    if (container->kind != like->kind || container->length != like->length)
        return NULL;
    if (like->kind == SN_RECORD)
        return record_aligned(retain(container), like);
    /* Two nodes need the same class and keys. Lists and tuples have neither. */
    if (!sn_equal(container->owned, like->owned))
        return NULL;
    return retain(container);
}

/* Returns a record like `like` with the items in `by_key`, and none for the others. It returns NULL
 * if `like` has no place for one of them. */
static sn_value *pad_by_key(const table *by_key, const sn_value *like) {
    sn_value *padded = container_new(like, like->length);
    if (padded == NULL)
        return out_of_memory();
    size_t found_count = 0;
    for (size_t i = 0; i < like->length; i++) {
        padded->items[i] = table_get(by_key, record_key(like, i));
        if (padded->items[i] != NULL)
            found_count++;
    }
    container_retain_items(padded);

    if (found_count != by_key->count) {
        release(padded);
        return NULL;
    }
    return container_seal_rows(padded);
}

sn_value *record_padded(sn_value *record, const sn_value *like) {
    if (record->length >= like->length)
        return record_aligned(retain(record), like);

    table by_key = {0};
    sn_value *padded = out_of_memory();
    if (record_index_by_key(record, &by_key))
        padded = pad_by_key(&by_key, like);
    table_free(&by_key, NULL);
    return padded;
}
