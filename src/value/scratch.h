/* Room for many small values that all end at the same moment.
 *
 * A value that is made here has no count of owners, so retaining and releasing it do nothing. It
 * ends when its room is cleared, and no container or other holder may have it by then. */
#ifndef SN_VALUE_SCRATCH_H
#define SN_VALUE_SCRATCH_H

#include "value/layout.h"

/* A text in scratch room has fewer bytes than this, which keeps the room small. */
enum { SCRATCH_TEXT_LIMIT = 1024 };

/* It starts zeroed. */
typedef struct {
    char *next;                  /* The first free byte of the newest chunk. */
    char *end;                   /* The end of that chunk. */
    struct scratch_chunk *chunk; /* The newest and largest chunk, which leads to the others. */
} scratch_room;

/* Adds a chunk with at least `size` free bytes. It returns false when memory runs out. */
bool scratch_grow(scratch_room *room, size_t size);

/* Returns the size of the largest chunk, which is most of the room's memory. */
size_t scratch_capacity(const scratch_room *room);

/* Ends all that was made in the room, and keeps its largest chunk for more. */
void scratch_clear(scratch_room *room);

/* Ends all that was made in the room, and zeroes it. */
void scratch_free(scratch_room *room);

/* ---- Making. Each function returns NULL when memory runs out. ---- */

/* Returns the room that `size` bytes take, so that what follows them is aligned for a value. */
static inline size_t scratch_size(size_t size) {
    const size_t alignment = _Alignof(sn_value);
    return (size + alignment - 1) / alignment * alignment;
}

/* Returns the next `size` bytes, for which the newest chunk must have room. */
static inline void *scratch_take(scratch_room *room, size_t size) {
    void *block = room->next;
    room->next += scratch_size(size);
    return block;
}

/* Makes sure that the newest chunk has room for `size` bytes, or else returns false. */
static inline bool scratch_reserve(scratch_room *room, size_t size) {
    size_t free_size = (uintptr_t)room->end - (uintptr_t)room->next;
    return scratch_size(size) < free_size || scratch_grow(room, scratch_size(size));
}

/* Returns `size` unset bytes, which are aligned for a value. */
static inline void *scratch_alloc(scratch_room *room, size_t size) {
    if (!scratch_reserve(room, size))
        return NULL;
    return scratch_take(room, size);
}

/* Returns a place to write the bytes of a text, whose size need not be known yet. Nothing else may
 * be made in the room before scratch_end_text. A text that is never ended takes no room. */
static inline char *scratch_next_text(scratch_room *room) {
    if (!scratch_reserve(room, sizeof(sn_value) + SCRATCH_TEXT_LIMIT))
        return NULL;
    return room->next + sizeof(sn_value);
}

/* Returns the `size` bytes that were written there as a text. It cannot fail. */
static inline sn_value *scratch_end_text(scratch_room *room, size_t size) {
    sn_value *text = scratch_take(room, sizeof *text + size + 1);
    char *bytes = (char *)(text + 1);
    bytes[size] = '\0';
    *text = (sn_value){.kind = SN_TEXT, .length = size, .bytes = bytes};
    return text;
}

/* Returns a number of kind SN_INT or SN_FLOAT. */
static inline sn_value *scratch_number(scratch_room *room, sn_kind kind, sn_cell cell) {
    sn_value *number = scratch_alloc(room, sizeof *number);
    if (number == NULL)
        return NULL;
    *number = (sn_value){.kind = kind, .integer = cell.integer};
    return number;
}

/* Returns a copy of a value that fits_scratch. */
sn_value *scratch_copy(scratch_room *room, const sn_value *value);

/* Takes a list that is still to be sealed, all of whose items lie in scratch room, and moves it to
 * this room. It reads no item, so it is quicker than to seal the list and free it later. */
sn_value *scratch_list(scratch_room *room, sn_value *list);

/* ---- Coming and going ---- */

/* Whether a value is an int, a float or a short text, and has no attachment, parts or mark. */
bool fits_scratch(const sn_value *value);

/* Whether a value is a number or a text that lies in scratch room. */
static inline bool is_scratch(const sn_value *value) {
    bool has_owners = atomic_load_explicit(&value->refs, memory_order_relaxed) != 0;
    return !has_owners && value->kind >= SN_INT && value->kind <= SN_TEXT;
}

/* Returns an ordinary copy of a value that is_scratch. It fails only for memory. */
NEVER_NULL sn_value *copy_from_scratch(const sn_value *value);

#endif
