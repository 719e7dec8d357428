/* A draft: a JSON value that is put together from pieces, which values cannot be, since they never
 * change. Adding a piece takes time for that piece alone.
 *
 * A draft has a value, and may have parts: either fields, which override those of the value, or
 * items. When a part cannot be made, its owner fails for lack of memory, and the part is NULL.
 * Every function accepts NULL, so a writer checks once, when it has called draft_value. */
#ifndef SN_PROVIDER_DRAFT_H
#define SN_PROVIDER_DRAFT_H

#include "value/value.h"

/* It starts zeroed. */
typedef struct draft draft;
struct draft {
    sn_value *value; /* It may be NULL. */
    draft **parts;
    size_t part_count;
    size_t part_capacity;

    /* How its owner knows it. */
    const char *name; /* For a field. It is NULL for an item. */
    int64_t index;    /* For an item: the number that the server gives it. */
};

/* Returns a field, which is made if need be, and then starts as that field of the draft's value.
 * `name` must last as long as the draft. */
draft *draft_field(draft *owner, const char *name);

/* Adds an item at the end, and returns it. Other items may have the same index. */
draft *draft_new_item(draft *owner, int64_t index);

/* Returns the last item that has this index, or NULL if none has. */
draft *draft_find_item(const draft *owner, int64_t index);

/* Returns the last item, or NULL if there is none. */
draft *draft_last_item(const draft *owner);

/* Returns, borrowed, what a field holds so far, or NULL. That leaves out the field's own parts. */
sn_value *draft_peek(const draft *owner, const char *name);

/* Replaces the value. It does nothing if `value` is NULL or none. */
void draft_set(draft *self, sn_value *value);

/* Replaces those fields of the value that `record` has, and that are not none there. */
void draft_update(draft *self, const sn_value *record);

/* Appends `piece` to the text in a field. It does nothing unless the piece is a text. */
void draft_add_text(draft *owner, const char *name, const sn_value *piece);

/* Appends `item` to the list in a field. It does nothing if the item is NULL. */
void draft_add_to_list(draft *owner, const char *name, sn_value *item);

/* Returns all that a draft holds, which is none if it holds nothing. It fails for memory. */
NEVER_NULL sn_value *draft_value(const draft *self);

/* Frees what a draft owns, and zeroes it. */
void draft_free(draft *self);

#endif
