/* Records and nodes: finding an item by its key, and putting items in another's order.
 *
 * A record keeps its keys in the order written. Two records with the same keys in another order
 * stand for the same tree, so code that walks both aligns one with the other first. */
#ifndef SN_VALUE_RECORD_H
#define SN_VALUE_RECORD_H

#include "value/table.h"

/* Returns the key of item `index`, borrowed, of a record or a node that has such an item. */
NEVER_NULL sn_value *record_key(const sn_value *record, size_t index);

/* Returns the index of the item with this key, or the record's length if there is none. */
size_t record_index(const sn_value *record, const sn_value *key);

/* Fills `by_key` with a record's items, borrowed. Returns false when memory runs out. */
bool record_index_by_key(const sn_value *record, table *by_key);

/* Returns what sn_lookup gives for key number `index` of the keyed container `like`. It needs no
 * search if the key has the same place in both, as it mostly has. */
sn_value *record_item_like(const sn_value *record, const sn_value *like, size_t index);

/* Returns the field `name`, borrowed, or NULL if it is absent or none. `record` may be NULL. */
static inline sn_value *given_field(const sn_value *record, const char *name) {
    sn_value *value = sn_field(record, name);
    if (value == NULL || value->kind == SN_NONE)
        return NULL;
    return value;
}

/* Takes two lists of one length, and returns the record with those keys and items. If either is a
 * failure it returns that. */
NEVER_NULL sn_value *record_of(sn_value *keys, sn_value *items);

/* Returns a copy of a record in which the field `name` is `item`, or is left out if `item` is NULL.
 * A new field goes last. It fails unless `record` is a record. */
NEVER_NULL sn_value *record_with(sn_value *record, const char *name, sn_value *item);

/* The next three return NULL if the two do not match, and fail only for memory. */

/* Takes `record`, and returns it with its items in the order of `like`'s keys. */
sn_value *record_aligned(sn_value *record, const sn_value *like);

/* Returns a value of any kind with its items in the order of the container `like`. They match if
 * they have the same kind, length and keys. A node also matches a record of its fields. */
sn_value *container_aligned(sn_value *container, const sn_value *like);

/* Returns `record` with its items in the order of `like`'s keys, and none for each key that it
 * lacks. They match unless it has a key that `like` lacks. */
sn_value *record_padded(sn_value *record, const sn_value *like);

#endif
