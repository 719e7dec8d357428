/* Making and searching lists, tuples, records and nodes.
 *
 * A container is made in three steps: container_new, storing an owned value in each of its `items`,
 * and container_seal. An item may be a failure, so filling needs no check of its own. */
#ifndef SN_VALUE_CONTAINER_H
#define SN_VALUE_CONTAINER_H

#include "value/layout.h"

/* These return a shared container that is never freed, so releasing it is optional. */
NEVER_NULL sn_value *empty_list(void);
NEVER_NULL sn_value *empty_tuple(void);
NEVER_NULL sn_value *empty_record(void);

/* Returns a container of `count` NULL items with the kind and the keys of `like`, or a list if
 * `like` is NULL. It returns NULL when memory runs out. */
sn_value *container_new(const sn_value *like, size_t count);

/* Makes a new container own the borrowed values that were stored in its `items`, as it must before
 * it is sealed or released. An item that is still NULL becomes none. */
void container_retain_items(sn_value *container);

/* Takes a filled container, and returns it ready for use. It returns a failure instead if an item
 * is one, if the container is too deep, or if `container` is NULL for want of memory. */
NEVER_NULL sn_value *container_seal(sn_value *container);

/* Does what container_seal does, but keeps items that are failures, as the failed rows of a batch.
 */
NEVER_NULL sn_value *container_seal_rows(sn_value *container);

/* Returns a container like `like` of `count` borrowed items. It fails as container_seal does. */
NEVER_NULL sn_value *container_of(const sn_value *like, sn_value *const *items, size_t count);

/* Takes `list` and `item`, and returns the list with the item at its end. It appends in place if
 * nobody else holds the list. If either is a failure it returns that, the list's first, so a run of
 * appends needs one check. */
NEVER_NULL sn_value *list_append(sn_value *list, sn_value *item);

/* Takes a list or a failure. Returns that failure, or else what container_of gives for the list's
 * items. It reuses the list if nobody else holds it. */
NEVER_NULL sn_value *list_to_container(sn_value *list, const sn_value *like);

/* Takes a list or a failure, and returns a tuple of the same items, or that failure. */
NEVER_NULL sn_value *list_to_tuple(sn_value *list);

/* Returns item `index`, borrowed, for a loop over all the items in order. The rows of a batch lie
 * scattered in memory, so it asks the processor to fetch a later one meanwhile. */
static inline sn_value *item_in_pass(const sn_value *container, size_t index) {
    enum { PREFETCH_DISTANCE = 12 };
    if (index + PREFETCH_DISTANCE < container->length)
        __builtin_prefetch(container->items[index + PREFETCH_DISTANCE]);
    return container->items[index];
}

/* Returns the number of items of a container, or 0 for NULL and for any other value. */
static inline size_t item_count(const sn_value *value) {
    if (value == NULL || !is_container(value))
        return 0;
    return value->length;
}

/* Whether `container`, which may be NULL or of any kind, has an item equal to `item`. */
bool has_item(const sn_value *container, const sn_value *item);

/* Returns the first failure, borrowed, at any depth of a value that has HOLDS_FAILURE. */
NEVER_NULL sn_value *first_failure(sn_value *value);

#endif
