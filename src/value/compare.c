/* Equality, order and hashing of values, and the hash table that they make possible. */
#include "value/value.h"
#include <string.h>

static bool both_equal(const sn_value *a, const sn_value *b) {
    return a == b || (a && b && sn_equal(a, b));
}

bool sn_equal(const sn_value *a, const sn_value *b) {
    if (a == b)
        return true;
    if (!a || !b || a->kind != b->kind || a->length != b->length)
        return false;
    switch (a->kind) {
    case SN_INT:
    case SN_FLOAT: /* by bits, so that NaN equals itself */
    case SN_HOLE:
        return a->integer == b->integer;
    case SN_TEXT:
        return !memcmp(a->bytes, b->bytes, a->length);
    case SN_BYTES:
        return !memcmp(a->bytes, b->bytes, a->length) && sn_equal(a->aux, b->aux);
    case SN_ARRAY:
        return a->aux == b->aux && !memcmp(a->bytes, b->bytes, a->length * sizeof(sn_cell));
    case SN_HOST:
        return class_of(a) == class_of(b) &&
               (a->object == b->object ||
                (class_of(a)->equal && class_of(a)->equal(a->object, b->object)));
    case SN_PROGRAM:
        return a->object == b->object && sn_equal(a->aux, b->aux);
    default:
        for (size_t i = 0; is_container(a) && i < a->length; i++)
            if (!sn_equal(a->items[i], b->items[i]))
                return false;
        return is_container(a) && both_equal(a->aux, b->aux);
    }
}

static uint64_t mix(uint64_t hash, uint64_t more) {
    hash = (hash ^ more) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + i, size - i < sizeof word ? size - i : sizeof word);
        hash = mix(hash, word);
    }
    return hash;
}

uint64_t value_hash(const sn_value *value) {
    uint64_t hash = mix(value->kind, value->length);
    switch (value->kind) {
    case SN_INT:
    case SN_FLOAT:
    case SN_HOLE:
    case SN_PROGRAM:
        return mix(hash, (uint64_t)value->integer);
    case SN_TEXT:
    case SN_BYTES:
        return hash_bytes(hash, value->bytes, value->length);
    case SN_ARRAY:
        return hash_bytes(hash, value->bytes, value->length * sizeof(sn_cell));
    case SN_HOST: /* equal objects may lie anywhere */
        return class_of(value)->equal ? hash : mix(hash, (uintptr_t)value->object);
    default:
        if (!is_container(value))
            return mix(hash, (uintptr_t)value);
        for (size_t i = 0; i < value->length; i++)
            hash = mix(hash, value_hash(value->items[i]));
        return is_keyed(value) ? mix(hash, value_hash(sn_keys(value))) : hash;
    }
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int rank_of(const sn_value *key) {
    return key->kind == SN_BOOL || key->kind == SN_FLOAT ? SN_INT : key->kind;
}

int key_compare(const sn_value *a, const sn_value *b) {
    if (rank_of(a) != rank_of(b))
        return ORDER(rank_of(a), rank_of(b));
    if (a->kind == SN_FLOAT || b->kind == SN_FLOAT)
        return ORDER(sn_as_float(a), sn_as_float(b));
    if (rank_of(a) == SN_INT)
        return ORDER(a->integer, b->integer);
    size_t shared = a->length < b->length ? a->length : b->length;
    int order = a->kind == SN_TEXT || a->kind == SN_BYTES ? memcmp(a->bytes, b->bytes, shared) : 0;
    for (size_t i = 0; is_container(a) && !order && i < shared; i++)
        order = key_compare(a->items[i], b->items[i]);
    return order ? order : ORDER(a->length, b->length);
}

/* ---- The table: open addressing, at most half full ---- */

static struct table_entry *probe(const table *t, const sn_value *key, uint64_t hash) {
    for (size_t i = hash;; i++) {
        struct table_entry *entry = &t->entries[i & (t->capacity - 1)];
        if (!entry->key || (entry->hash == hash && sn_equal(entry->key, key)))
            return entry;
    }
}

void *table_get(const table *t, const sn_value *key) {
    return t->count ? probe(t, key, value_hash(key))->item : NULL;
}

void **table_slot(table *t, sn_value *key) {
    if (2 * t->count >= t->capacity) {
        table larger = {.count = t->count, .capacity = t->capacity ? 2 * t->capacity : 8};
        larger.entries = mem_zeroed(larger.capacity, sizeof *larger.entries);
        if (!larger.entries)
            return NULL;
        for (size_t i = 0; i < t->capacity; i++)
            if (t->entries[i].key)
                *probe(&larger, t->entries[i].key, t->entries[i].hash) = t->entries[i];
        mem_free(t->entries);
        *t = larger;
    }
    uint64_t hash = value_hash(key);
    struct table_entry *entry = probe(t, key, hash);
    if (!entry->key) {
        *entry = (struct table_entry){retain(key), NULL, hash};
        t->count++;
    }
    return &entry->item;
}

void table_remove(table *t, const sn_value *key) {
    struct table_entry *entry = t->count ? probe(t, key, value_hash(key)) : NULL;
    if (!entry || !entry->key)
        return;
    sn_value *removed = entry->key;
    size_t mask = t->capacity - 1, gap = (size_t)(entry - t->entries);
    /* Closes the gap with each later entry that probing would no longer reach. */
    for (size_t i = (gap + 1) & mask; t->entries[i].key; i = (i + 1) & mask) {
        if (((i - t->entries[i].hash) & mask) >= ((i - gap) & mask)) {
            t->entries[gap] = t->entries[i];
            gap = i;
        }
    }
    t->entries[gap] = (struct table_entry){0};
    t->count--;
    release(removed);
}

void table_free(table *t, void (*free_item)(void *item)) {
    for (size_t i = 0; i < t->capacity; i++) {
        release(t->entries[i].key);
        if (free_item && t->entries[i].item)
            free_item(t->entries[i].item);
    }
    mem_free(t->entries);
    *t = (table){0};
}
