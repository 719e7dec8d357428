/* Hashing what a value holds. Journals keep these hashes, so they must never change. */
#include "value/content.h"
#include "base/hash.h"
#include "value/record.h"

static void add_number(content_hash *content, uint64_t number) {
    content->hash = hash_number(content->hash, number);
}

static void add_items(content_hash *content, const sn_value *container) {
    for (size_t i = 0; i < container->length; i++)
        content_add(content, container->items[i]);
}

/* A sum is the same in any order. */
static void add_fields(content_hash *content, const sn_value *record) {
    uint64_t sum = 0;
    for (size_t i = 0; i < record->length; i++) {
        content_hash field = {0};
        content_add(&field, record_key(record, i));
        content_add(&field, record->items[i]);
        sum += field.hash;
        if (field.is_partial)
            content->is_partial = true;
    }
    add_number(content, sum);
}

void content_add(content_hash *content, const sn_value *value) {
    switch (value->kind) {
    case SN_BOOL:
    case SN_INT:
    case SN_FLOAT:
        add_number(content, (uint64_t)value->integer);
        break;
    case SN_TEXT:
    case SN_BYTES:
        content->hash = hash_bytes(content->hash, value->bytes, value->length);
        break;
    case SN_ARRAY:
        content->hash = hash_bytes(content->hash, value->cells, value->length * sizeof(sn_cell));
        break;
    case SN_LIST:
        add_number(content, value->length);
        add_items(content, value);
        break;
    case SN_TUPLE:
        add_items(content, value);
        break;
    case SN_RECORD:
    case SN_NODE:
        add_fields(content, value);
        break;
    case SN_HOST:
        content->is_partial = true;
        break;
    default:
        /* The complement keeps none apart from the small numbers. */
        add_number(content, ~(uint64_t)value->kind);
    }
}
