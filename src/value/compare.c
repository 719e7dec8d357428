/* Equality, hashing and order of values. */
#include "value/value.h"
#include <string.h>

/* ---- Equality ---- */

static bool hosts_equal(const sn_value *a, const sn_value *b) {
    const sn_host_class *host_class = class_of(a);
    if (host_class != class_of(b))
        return false;
    if (a->object == b->object)
        return true;
    return host_class->equal != NULL && host_class->equal(a->object, b->object);
}

/* The two have the same kind and length. */
static bool containers_equal(const sn_value *a, const sn_value *b) {
    for (size_t i = 0; i < a->length; i++) {
        if (!sn_equal(a->items[i], b->items[i]))
            return false;
    }
    /* That is their keys and their class, if they have any. */
    return sn_equal(a->owned, b->owned);
}

bool sn_equal(const sn_value *a, const sn_value *b) {
    if (a == b)
        return true;
    if (a == NULL || b == NULL || a->kind != b->kind || a->length != b->length)
        return false;

    switch (a->kind) {
    case SN_INT:
    case SN_HOLE:
    case SN_FLOAT: /* Floats compare by their bits, so that NaN equals itself. */
        return a->integer == b->integer;
    case SN_TEXT:
        return memcmp(a->bytes, b->bytes, a->length) == 0;
    case SN_BYTES:
        return memcmp(a->bytes, b->bytes, a->length) == 0 && sn_equal(a->media_type, b->media_type);
    case SN_ARRAY:
        return a->type == b->type && memcmp(a->bytes, b->bytes, a->length * sizeof(sn_cell)) == 0;
    case SN_HOST:
        return hosts_equal(a, b);
    case SN_PROGRAM:
        return a->object == b->object && sn_equal(a->defaults, b->defaults);
    case SN_LIST:
    case SN_TUPLE:
    case SN_RECORD:
    case SN_NODE:
        return containers_equal(a, b);
    default: /* Any other value exists only once, and so equals only itself. */
        return false;
    }
}

/* ---- Hashing ---- */

static uint64_t mix(uint64_t hash, uint64_t word) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
    uint64_t product = (hash ^ word) * golden_ratio;
    return product ^ product >> 32;
}

static uint64_t mix_bytes(uint64_t hash, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + i, min_size(size - i, sizeof word));
        hash = mix(hash, word);
    }
    return hash;
}

static uint64_t mix_container(uint64_t hash, const sn_value *container) {
    for (size_t i = 0; i < container->length; i++)
        hash = mix(hash, value_hash(container->items[i]));
    if (is_keyed(container))
        hash = mix(hash, value_hash(sn_keys(container)));
    return hash;
}

uint64_t value_hash(const sn_value *value) {
    uint64_t hash = mix(value->kind, value->length);
    switch (value->kind) {
    case SN_INT:
    case SN_FLOAT:
    case SN_HOLE:
        return mix(hash, (uint64_t)value->integer);
    case SN_TEXT:
    case SN_BYTES:
        return mix_bytes(hash, value->bytes, value->length);
    case SN_ARRAY:
        return mix_bytes(hash, value->bytes, value->length * sizeof(sn_cell));
    case SN_HOST:
        /* If the class has its own equality, equal objects may lie at different addresses. */
        if (class_of(value)->equal != NULL)
            return hash;
        return mix(hash, (uintptr_t)value->object);
    case SN_PROGRAM:
        return mix(hash, (uintptr_t)value->object);
    case SN_LIST:
    case SN_TUPLE:
    case SN_RECORD:
    case SN_NODE:
        return mix_container(hash, value);
    default:
        return mix(hash, (uintptr_t)value);
    }
}

/* ---- Order ---- */

static int compare_integers(int64_t a, int64_t b) {
    if (a < b)
        return -1;
    if (a > b)
        return 1;
    return 0;
}

static int compare_numbers(const sn_value *a, const sn_value *b) {
    if (a->kind != SN_FLOAT && b->kind != SN_FLOAT)
        return compare_integers(a->integer, b->integer);
    if (sn_as_float(a) < sn_as_float(b))
        return -1;
    if (sn_as_float(a) > sn_as_float(b))
        return 1;
    return 0;
}

/* Compares the bytes or the items that two values of one kind both have. */
static int compare_common_part(const sn_value *a, const sn_value *b) {
    size_t common_length = min_size(a->length, b->length);
    if (a->kind == SN_TEXT || a->kind == SN_BYTES)
        return memcmp(a->bytes, b->bytes, common_length);
    if (!is_container(a))
        return 0;

    for (size_t i = 0; i < common_length; i++) {
        int order = key_compare(a->items[i], b->items[i]);
        if (order != 0)
            return order;
    }
    return 0;
}

int key_compare(const sn_value *a, const sn_value *b) {
    if (is_plain_number(a) && is_plain_number(b))
        return compare_numbers(a, b);
    if (a->kind != b->kind)
        return compare_integers(a->kind, b->kind);

    int order = compare_common_part(a, b);
    if (order != 0)
        return order;
    return compare_integers((int64_t)a->length, (int64_t)b->length);
}
