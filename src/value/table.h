/* A hash table from values to pointers. It starts zeroed. It owns its keys, which it compares with
 * sn_equal, and does not own what its items point to. */
#ifndef SN_VALUE_TABLE_H
#define SN_VALUE_TABLE_H

#include "value/layout.h"

typedef struct table_entry {
    sn_value *key; /* NULL in an empty place. */
    void *item;
    uint64_t hash;
} table_entry;

typedef struct {
    table_entry *entries;
    size_t count;
    size_t capacity; /* The number of places in `entries`: 0 or a power of two. */
} table;

/* Returns the item for `key`, or NULL if there is none. */
void *table_get(const table *map, const sn_value *key);

/* Returns the place of the item for `key`, which holds NULL if the key is new. The place is valid
 * until the table next changes. It returns NULL when memory runs out. */
void **table_slot(table *map, sn_value *key);

/* Removes `key`, if the table has it. */
void table_remove(table *map, const sn_value *key);

/* Frees the table and zeroes it. `free_item`, unless it is NULL, gets each item that is not NULL.
 */
void table_free(table *map, void (*free_item)(void *item));

#endif
