/* Views of lists, and the stores that they grow in.
 *
 * A view has the `holds` and the `depth` of its base, and a store takes no item that would change
 * either. So a view tells what it keeps alive, and a store can never come to hold its own view. */
#include "value/list_view.h"
#include "value/value.h"

enum {
    /* A shorter list is quicker to copy than to share. */
    SHORTEST_VIEW = 32,
    /* A slice keeps at most this many times its own items alive. */
    MOST_KEPT_ALIVE = 4
};

typedef struct {
    sn_value value;
    sn_value *base;
} list_view;

/* Its `items` are its places, and its `length` is their number. Threads may fill them at once. */
typedef struct {
    sn_value value;
    _Atomic size_t start; /* It owns the items from this place up to `end`. */
    _Atomic size_t end;
} list_store;

/* Returns the value in whose block a container's items lie. */
static sn_value *base_of(const sn_value *container) {
    if (container->room_log2 == ROOM_OF_VIEW)
        return ((const list_view *)container)->base;
    return (sn_value *)container;
}

/* Returns the store that a list is a view of, or NULL. */
static list_store *store_of(const sn_value *list) {
    sn_value *base = base_of(list);
    if (base->room_log2 != ROOM_OF_STORE)
        return NULL;
    return (list_store *)base;
}

static void release_items(sn_value *const *items, size_t start, size_t end) {
    for (size_t i = start; i < end; i++)
        release(items[i]);
}

void release_shared_items(sn_value *container) {
    if (container->room_log2 == ROOM_OF_VIEW) {
        release(base_of(container));
        return;
    }
    const list_store *store = (const list_store *)container;
    release_items(container->items, store->start, store->end);
}

static sn_value *view_new(sn_value *base, sn_value **items, size_t count) {
    sn_value *view = value_new(SN_LIST, sizeof(list_view) - sizeof(sn_value));
    if (view == NULL)
        return out_of_memory();
    view->room_log2 = ROOM_OF_VIEW;
    view->holds = base->holds;
    view->depth = base->depth;
    view->items = items;
    view->length = count;
    ((list_view *)view)->base = retain(base);
    return view;
}

/* ---- Slicing ---- */

sn_value *list_slice(sn_value *container, size_t start, size_t count) {
    sn_value *base = base_of(container);
    sn_value **items = container->items + start;
    bool is_worth_sharing = count >= SHORTEST_VIEW && count >= base->length / MOST_KEPT_ALIVE;
    /* A view must not say that it holds what only the items outside it do. */
    if (!is_worth_sharing || items[0]->holds != base->holds)
        return sn_list(items, count);
    return view_new(base, items, count);
}

/* ---- Changing what nobody else can see ---- */

bool list_is_private(const sn_value *list) {
    return is_unshared(list) && is_unshared(base_of(list));
}

void list_replace_item(sn_value *list, size_t index, sn_value *item) {
    list->holds |= item->holds;
    if (item->depth >= list->depth)
        list->depth = item->depth + 1;
    sn_value *base = base_of(list);
    base->holds = list->holds;
    base->depth = list->depth;
    replace_value(&list->items[index], item);
}

/* ---- Concatenating ---- */

static void share_items(sn_value **places, const sn_value *list) {
    for (size_t i = 0; i < list->length; i++)
        places[i] = retain(list->items[i]);
}

static size_t first_place(const sn_value *view) {
    return (size_t)(view->items - base_of(view)->items);
}

/* Returns the store of `list` if it may take the items of `added`, and else NULL. If the list is
 * its last view, the places outside that are freed first. */
static list_store *store_to_grow(const sn_value *list, const sn_value *added) {
    list_store *store = store_of(list);
    if (store == NULL || (added->holds & ~list->holds) != 0 || added->depth > list->depth)
        return NULL;
    if (!list_is_private(list))
        return store;

    size_t start = first_place(list);
    size_t end = start + list->length;
    release_items(store->value.items, store->start, start);
    release_items(store->value.items, end, store->end);
    store->start = start;
    store->end = end;
    return store;
}

/* Returns both lists as a view of the head's store, or NULL if the places after it are not free. */
static sn_value *grow_at_end(const sn_value *head, const sn_value *tail) {
    list_store *store = store_to_grow(head, tail);
    if (store == NULL)
        return NULL;
    size_t end = first_place(head) + head->length;
    if (tail->length > store->value.length - end)
        return NULL;
    if (!atomic_compare_exchange_strong(&store->end, &end, end + tail->length))
        return NULL;

    share_items(head->items + head->length, tail);
    return view_new(&store->value, head->items, head->length + tail->length);
}

/* Returns both lists as a view of the tail's store, or NULL if the places before it are not free.
 */
static sn_value *grow_at_start(const sn_value *head, const sn_value *tail) {
    list_store *store = store_to_grow(tail, head);
    if (store == NULL)
        return NULL;
    size_t start = first_place(tail);
    if (head->length > start)
        return NULL;
    if (!atomic_compare_exchange_strong(&store->start, &start, start - head->length))
        return NULL;

    sn_value **items = tail->items - head->length;
    share_items(items, head);
    return view_new(&store->value, items, head->length + tail->length);
}

/* Returns both lists as a view of a new store, which has as many free places as full ones. */
static sn_value *copy_to_store(const sn_value *head, const sn_value *tail) {
    size_t count = head->length + tail->length;
    size_t place_count = 2 * count;
    size_t size = sizeof(list_store) - sizeof(sn_value) + place_count * sizeof(sn_value *);
    sn_value *base = value_new(SN_LIST, size);
    if (base == NULL)
        return out_of_memory();

    list_store *store = (list_store *)base;
    base->room_log2 = ROOM_OF_STORE;
    base->holds = head->holds | tail->holds;
    base->depth = (uint8_t)max_size(head->depth, tail->depth);
    base->items = (sn_value **)(store + 1);
    base->length = place_count;

    size_t start = count / 2;
    atomic_init(&store->start, start);
    atomic_init(&store->end, start + count);
    share_items(base->items + start, head);
    share_items(base->items + start + head->length, tail);

    sn_value *view = view_new(base, base->items + start, count);
    release(base);
    return view;
}

static sn_value *concat_in_store(const sn_value *head, const sn_value *tail) {
    sn_value *joined;
    if (head->length >= tail->length)
        joined = grow_at_end(head, tail);
    else
        joined = grow_at_start(head, tail);
    if (joined == NULL)
        return copy_to_store(head, tail);
    return joined;
}

/* Whether list_append does the work as quickly as a store would. */
static bool is_quick_to_append(const sn_value *head, const sn_value *tail) {
    if (head->length + tail->length < SHORTEST_VIEW)
        return true;
    return is_unshared(head) && !shares_items(head) && head->length >= tail->length;
}

sn_value *list_concat(sn_value *head, sn_value *tail) {
    if (failed(head) || tail->length == 0) {
        release(tail);
        return head;
    }
    if (failed(tail) || head->length == 0) {
        release(head);
        return tail;
    }

    if (is_quick_to_append(head, tail)) {
        for (size_t i = 0; i < tail->length; i++)
            head = list_append(head, retain(tail->items[i]));
    } else {
        replace_value(&head, concat_in_store(head, tail));
    }
    release(tail);
    return head;
}
