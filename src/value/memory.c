/* The allocator, and the lifetime of values. */
#include "value/value.h"
#include <stdlib.h>
#include <string.h>

static void *(*custom_resize)(void *block, size_t size);

void sn_set_allocator(void *(*resize)(void *block, size_t size)) { custom_resize = resize; }

void *mem_alloc(size_t size) {
    size += !size;
    return custom_resize ? custom_resize(NULL, size) : malloc(size);
}

void *mem_resize(void *block, size_t size) {
    size += !size;
    return custom_resize ? custom_resize(block, size) : realloc(block, size);
}

void mem_free(void *block) {
    if (!custom_resize)
        free(block);
    else if (block)
        custom_resize(block, 0);
}

void *mem_zeroed(size_t count, size_t size) {
    size_t total;
    void *block = __builtin_mul_overflow(count, size, &total) ? NULL : mem_alloc(total);
    return block ? memset(block, 0, total) : NULL;
}

bool mem_reserve(void *items, size_t *capacity, size_t count, size_t size) {
    if (count < *capacity)
        return true;
    if (count > SIZE_MAX / 4 / size)
        return false;
    size_t larger = count < 4 ? 8 : 2 * count;
    void *block;
    memcpy((void *)&block, items, sizeof block);
    block = mem_resize(block, larger * size);
    if (!block)
        return false;
    memcpy(items, (void *)&block, sizeof block);
    *capacity = larger;
    return true;
}

sn_value *value_new(sn_kind kind, size_t payload) {
    sn_value *value = payload < SIZE_MAX / 2 ? mem_alloc(sizeof *value + payload) : NULL;
    if (value)
        *value = (sn_value){.refs = 1, .kind = kind, .object = value + 1};
    return value;
}

void value_free(sn_value *value) {
    if (is_container(value)) {
        for (size_t i = 0; i < value->length; i++)
            release(item_in_pass(value, i));
    } else if (value->kind == SN_HOST || value->kind == SN_PROGRAM) {
        const sn_host_class *host_class = class_of(value);
        if (host_class->release)
            host_class->release(value->object);
    }
    release(value->aux);
    mem_free(value);
}

sn_value *value_grow(sn_value *value, size_t used, size_t size) {
    if (value->detail && size <= (size_t)1 << value->detail)
        return value;
    uint8_t log2 = 4;
    while (log2 < 62 && (size_t)1 << log2 < size)
        log2++;
    sn_value *larger = value_new(value->kind, (size_t)1 << log2);
    if (!larger)
        return NULL;
    memcpy(larger->bytes, value->bytes, used);
    larger->holds = value->holds;
    larger->depth = value->depth;
    larger->length = value->length;
    larger->aux = value->aux;
    larger->detail = log2;
    mem_free(value);
    return larger;
}

sn_value *sn_retain(sn_value *value) { return retain(value); }
void sn_release(sn_value *value) { release(value); }
