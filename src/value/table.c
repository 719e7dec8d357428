/* The hash table: open addressing with linear probing, and never more than half full. */
#include "value/value.h"

enum { SMALLEST_CAPACITY = 8 };

/* Returns the entry that has `key`, or else the empty one where it belongs. */
static table_entry *find_entry(const table *map, const sn_value *key, uint64_t hash) {
    size_t mask = map->capacity - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        table_entry *entry = &map->entries[i];
        if (entry->key == NULL)
            return entry;
        if (entry->hash == hash && sn_equal(entry->key, key))
            return entry;
    }
}

/* Doubles the capacity. Returns false, with the table untouched, when memory runs out. */
static bool grow(table *map) {
    table larger = {.count = map->count,
                    .capacity = max_size(2 * map->capacity, SMALLEST_CAPACITY)};
    larger.entries = mem_zeroed(larger.capacity, sizeof(table_entry));
    if (larger.entries == NULL)
        return false;

    for (size_t i = 0; i < map->capacity; i++) {
        const table_entry *entry = &map->entries[i];
        if (entry->key != NULL)
            *find_entry(&larger, entry->key, entry->hash) = *entry;
    }
    mem_free(map->entries);
    *map = larger;
    return true;
}

void *table_get(const table *map, const sn_value *key) {
    if (map->count == 0)
        return NULL;
    return find_entry(map, key, value_hash(key))->item;
}

void **table_slot(table *map, sn_value *key) {
    bool half_full = 2 * map->count >= map->capacity;
    if (half_full && !grow(map))
        return NULL;

    uint64_t hash = value_hash(key);
    table_entry *entry = find_entry(map, key, hash);
    if (entry->key == NULL) {
        *entry = (table_entry){.key = retain(key), .hash = hash};
        map->count++;
    }
    return &entry->item;
}

/* Empties the place `gap`. A search stops at an empty place, so each later entry whose search
 * passes the gap moves back into it, and leaves a new gap behind. */
static void close_gap(table *map, size_t gap) {
    size_t mask = map->capacity - 1;
    for (size_t i = (gap + 1) & mask; map->entries[i].key != NULL; i = (i + 1) & mask) {
        size_t steps_from_home = (i - map->entries[i].hash) & mask;
        size_t steps_from_gap = (i - gap) & mask;
        if (steps_from_home >= steps_from_gap) {
            map->entries[gap] = map->entries[i];
            gap = i;
        }
    }
    map->entries[gap] = (table_entry){0};
}

void table_remove(table *map, const sn_value *key) {
    if (map->count == 0)
        return;
    table_entry *entry = find_entry(map, key, value_hash(key));
    if (entry->key == NULL)
        return;

    /* Releasing may run host code, so it waits until the table is whole again. */
    sn_value *removed_key = entry->key;
    close_gap(map, (size_t)(entry - map->entries));
    map->count--;
    release(removed_key);
}

void table_free(table *map, void (*free_item)(void *item)) {
    for (size_t i = 0; i < map->capacity; i++) {
        table_entry *entry = &map->entries[i];
        release(entry->key);
        if (free_item != NULL && entry->item != NULL)
            free_item(entry->item);
    }
    mem_free(map->entries);
    *map = (table){0};
}
