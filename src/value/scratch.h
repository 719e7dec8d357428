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
    size_t left;                 /* The number of free bytes there. */
    struct scratch_chunk *chunk; /* The newest and largest chunk, which leads to the others. */
} scratch_room;

/* Adds a chunk with at least `size` free bytes. It returns false when memory runs out. */
bool scratch_grow(scratch_room *room, size_t size);

/* Ends all that was made in the room, and keeps its largest chunk for more. */
void scratch_clear(scratch_room *room);

/* Ends all that was made in the room, and zeroes it. */
void scratch_free(scratch_room *room);

/* ---- Making. Each function returns NULL when memory runs out. ---- */

/* Returns `size` unset bytes, which are aligned for a value. */
static inline void *scratch_alloc(scratch_room *room, size_t size) {
    const size_t alignment = _Alignof(sn_value);
    size = (size + alignment - 1) / alignment * alignment;
    if (size >= room->left && !scratch_grow(room, size))
        return NULL;

    void *block = room->next;
    room->next += size;
    room->left -= size;
    return block;
}

/* Returns a text of `size` unset bytes for the caller to fill. */
static inline sn_value *scratch_text(scratch_room *room, size_t size) {
    sn_value *text = scratch_alloc(room, sizeof *text + size + 1);
    if (text == NULL)
        return NULL;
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

/* ---- Coming and going ---- */

/* Whether a value is an int, a float or a short text, and has no attachment, parts or mark. */
bool fits_scratch(const sn_value *value);

/* Whether a value lies in scratch room. */
static inline bool is_scratch(const sn_value *value) {
    bool has_owners = atomic_load_explicit(&value->refs, memory_order_relaxed) != 0;
    return !has_owners && value->kind >= SN_INT && value->kind <= SN_TEXT;
}

/* Returns an ordinary copy of a value that lies in scratch room. It fails only for memory. */
NEVER_NULL sn_value *copy_from_scratch(const sn_value *value);

#endif
