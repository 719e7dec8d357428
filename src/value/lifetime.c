/* Allocating, growing and freeing the block of a value. */
#include "value/list_view.h"
#include "value/value.h"
#include <string.h>

enum { SMALLEST_ROOM_LOG2 = 4, LARGEST_ROOM_LOG2 = 62 };

void sn_set_allocator(void *(*resize)(void *block, size_t size)) { mem_set_allocator(resize); }

sn_value *value_new(sn_kind kind, size_t payload_size) {
    if (payload_size >= SIZE_MAX / 2)
        return NULL;
    sn_value *value = mem_alloc(sizeof *value + payload_size);
    if (value == NULL)
        return NULL;

    void *payload = value + 1;
    *value = (sn_value){.refs = 1, .kind = kind, .object = payload};
    return value;
}

sn_value *value_grow(sn_value *value, size_t used, size_t size) {
    if (value->room_log2 != 0 && size <= (size_t)1 << value->room_log2)
        return value;

    uint8_t room_log2 = SMALLEST_ROOM_LOG2;
    while (room_log2 < LARGEST_ROOM_LOG2 && (size_t)1 << room_log2 < size)
        room_log2++;
    sn_value *larger = value_new(value->kind, (size_t)1 << room_log2);
    if (larger == NULL)
        return NULL;

    memcpy(larger->bytes, value->bytes, used);
    larger->holds = value->holds;
    larger->depth = value->depth;
    larger->length = value->length;
    larger->owned = value->owned;
    larger->room_log2 = room_log2;
    mem_free(value);
    return larger;
}

void value_free(sn_value *value) {
    if (is_container(value) && shares_items(value)) {
        release_shared_items(value);
    } else if (is_container(value)) {
        for (size_t i = 0; i < value->length; i++)
            release(item_in_pass(value, i));
    } else if (value->kind == SN_HOST || value->kind == SN_PROGRAM) {
        const sn_host_class *host_class = class_of(value);
        if (host_class->release != NULL)
            host_class->release(value->object);
    } else if (value->kind == SN_FAILURE) {
        const failure_info *info = failure_info_of(value);
        release(info->cause);
        release(info->source);
    }
    release(value->owned);
    mem_free(value);
}

sn_value *sn_retain(sn_value *value) { return retain(value); }

void sn_release(sn_value *value) { release(value); }
