/* Lists that share their items, so that a loop which slices or lengthens a list takes linear time
 * even while others hold the old list.
 *
 * A view is a list whose `items` lie in the block of another value, its base. To whoever reads it,
 * it is a list like any other. The base is a container, or a store, which has free places at both
 * ends. A place is filled only once, so no view ever sees a change. */
#ifndef SN_VALUE_LIST_VIEW_H
#define SN_VALUE_LIST_VIEW_H

#include "value/layout.h"

/* Returns a list of `count` items of a container, from number `start` on. The container must have
 * them. It fails as sn_list does. */
NEVER_NULL sn_value *list_slice(sn_value *container, size_t start, size_t count);

/* Takes two lists, and returns their items as one. If either is a failure it returns that, the
 * head's first. In a run of calls, each takes time for the shorter list only. */
NEVER_NULL sn_value *list_concat(sn_value *head, sn_value *tail);

/* Whether the caller, who owns a share of the list, is the only one who can see its items. */
bool list_is_private(const sn_value *list);

/* Takes `item`, and puts it in place of item `index` of a list that only the caller can see. The
 * item must be less deep than SN_MAX_DEPTH. */
void list_replace_item(sn_value *list, size_t index, sn_value *item);

/* Whether a container is a view or a store, and so does not simply own its `items`. */
static inline bool shares_items(const sn_value *container) {
    return container->room_log2 == ROOM_OF_VIEW || container->room_log2 == ROOM_OF_STORE;
}

/* Releases what such a container owns. It is for value_free. */
void release_shared_items(sn_value *container);

#endif
