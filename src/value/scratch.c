/* The chunks of scratch room, and copying values into it and out of it. */
#include "value/scratch.h"
#include "value/text_mark.h"
#include "value/value.h"
#include <string.h>

/* Each chunk is larger than all the earlier ones together. So few are needed, and an allocator that
 * has seen the last one does not give the memory back to the system between two uses. */
enum { SMALLEST_CHUNK = 4096, CHUNK_GROWTH = 4 };

typedef struct scratch_chunk {
    struct scratch_chunk *older;
    size_t size;
    _Alignas(sn_value) char bytes[];
} scratch_chunk;

static void start_chunk(scratch_room *room, scratch_chunk *chunk) {
    *room = (scratch_room){.next = chunk->bytes, .end = chunk->bytes + chunk->size, .chunk = chunk};
}

static void free_chunks(scratch_chunk *chunk) {
    while (chunk != NULL) {
        scratch_chunk *older = chunk->older;
        mem_free(chunk);
        chunk = older;
    }
}

bool scratch_grow(scratch_room *room, size_t size) {
    size_t usual_size = SMALLEST_CHUNK;
    if (room->chunk != NULL)
        usual_size = CHUNK_GROWTH * room->chunk->size;
    size = max_size(size, usual_size);

    scratch_chunk *chunk = mem_alloc(sizeof *chunk + size);
    if (chunk == NULL)
        return false;
    chunk->older = room->chunk;
    chunk->size = size;
    start_chunk(room, chunk);
    return true;
}

size_t scratch_capacity(const scratch_room *room) {
    if (room->chunk == NULL)
        return 0;
    return room->chunk->size;
}

void scratch_clear(scratch_room *room) {
    scratch_chunk *largest = room->chunk;
    if (largest == NULL)
        return;
    free_chunks(largest->older);
    largest->older = NULL;
    start_chunk(room, largest);
}

void scratch_free(scratch_room *room) {
    free_chunks(room->chunk);
    *room = (scratch_room){0};
}

bool fits_scratch(const sn_value *value) {
    if (value->kind < SN_INT || value->kind > SN_TEXT)
        return false;
    if (atomic_load_explicit(&value->support, memory_order_acquire) != NULL)
        return false;
    return value->length < SCRATCH_TEXT_LIMIT && !has_any_mark(value);
}

sn_value *scratch_copy(scratch_room *room, const sn_value *value) {
    if (value->kind != SN_TEXT)
        return scratch_number(room, value->kind, (sn_cell){.integer = value->integer});

    char *bytes = scratch_next_text(room);
    if (bytes == NULL)
        return NULL;
    memcpy(bytes, value->bytes, value->length);
    return scratch_end_text(room, value->length);
}

sn_value *scratch_list(scratch_room *room, sn_value *list) {
    size_t items_size = list->length * sizeof(sn_value *);
    sn_value *moved = scratch_alloc(room, sizeof *moved + items_size);
    if (moved != NULL) {
        sn_value **items = (sn_value **)(moved + 1);
        memcpy((void *)items, (void *)list->items, items_size);
        *moved = (sn_value){.kind = SN_LIST, .depth = 1, .length = list->length, .items = items};
    }

    list->length = 0; /* Its items need no release. */
    release(list);
    return moved;
}

sn_value *copy_from_scratch(const sn_value *value) {
    if (value->kind == SN_INT)
        return sn_int(value->integer);
    if (value->kind == SN_FLOAT)
        return sn_float(value->real);
    return text_trusted(value->bytes, value->length);
}
