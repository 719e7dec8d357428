/* What lists, tuples, records and nodes have in common. record.c has what concerns keys. */
#include "value/list_view.h"
#include "value/repr.h"
#include <string.h>

static sn_value *no_items[1];
static sn_value the_empty_list = {.kind = SN_LIST, .depth = 1, .items = no_items};
static sn_value the_empty_tuple = {.kind = SN_TUPLE, .depth = 1, .items = no_items};
static sn_value the_empty_record = {
    .kind = SN_RECORD, .depth = 1, .items = no_items, .keys = &the_empty_tuple};

sn_value *empty_list(void) { return &the_empty_list; }

sn_value *empty_tuple(void) { return &the_empty_tuple; }

sn_value *empty_record(void) { return &the_empty_record; }

sn_value *container_new(const sn_value *like, size_t count) {
    if (like == NULL)
        like = empty_list();
    size_t size;
    if (__builtin_mul_overflow(count, sizeof(sn_value *), &size))
        return NULL;
    sn_value *container = value_new(like->kind, size);
    if (container == NULL)
        return NULL;

    memset((void *)container->items, 0, size);
    container->length = count;
    container->owned = retain(like->owned);
    return container;
}

void container_retain_items(sn_value *container) {
    for (size_t i = 0; i < container->length; i++) {
        if (container->items[i] == NULL)
            container->items[i] = sn_none();
        retain(container->items[i]);
    }
}

/* Brings a container's `holds` and `depth` up to date with one of its items. */
static void account_for_item(sn_value *container, const sn_value *item) {
    container->holds |= item->holds;
    if (item->depth >= container->depth)
        container->depth = item->depth + 1;
}

/* Takes a container, and returns it or, if it is too deep, a failure. */
static sn_value *limit_depth(sn_value *container) {
    if (container->depth <= SN_MAX_DEPTH)
        return container;
    release(container);
    return sn_fail(SN_FAULT_VALUE, "values may be nested at most %d deep", SN_MAX_DEPTH);
}

/* A lack of memory is no row's own failure, and fails the whole container under either. */
typedef enum { FAILED_ITEM_FAILS_ALL, FAILED_ITEM_IS_ROW } failed_item_policy;

static sn_value *seal(sn_value *container, failed_item_policy policy) {
    if (container == NULL)
        return out_of_memory();

    uint8_t holds = container->holds;
    size_t depth = 1;
    const sn_value *keys_and_class = container->owned;
    if (keys_and_class != NULL) {
        holds |= keys_and_class->holds;
        depth = keys_and_class->depth;
    }

    for (size_t i = 0; i < container->length; i++) {
        sn_value *item = item_in_pass(container, i);
        if (failed(item) && (policy == FAILED_ITEM_FAILS_ALL || item == out_of_memory())) {
            sn_value *failure = retain(item);
            release(container);
            return failure;
        }
        holds |= item->holds;
        depth = max_size(depth, (size_t)item->depth + 1);
    }
    container->holds = holds;
    container->depth = (uint8_t)depth;
    return limit_depth(container);
}

sn_value *container_seal(sn_value *container) { return seal(container, FAILED_ITEM_FAILS_ALL); }

sn_value *container_seal_rows(sn_value *container) { return seal(container, FAILED_ITEM_IS_ROW); }

/* Returns a container like `like` that shares the items and is still to be sealed, or NULL. */
static sn_value *unsealed_copy(const sn_value *like, sn_value *const *items, size_t count) {
    sn_value *container = container_new(like, count);
    if (container == NULL)
        return NULL;
    for (size_t i = 0; i < count; i++)
        container->items[i] = retain(items[i]);
    return container;
}

sn_value *container_of(const sn_value *like, sn_value *const *items, size_t count) {
    return container_seal(unsealed_copy(like, items, count));
}

sn_value *sn_list(sn_value *const *items, size_t count) {
    return container_of(empty_list(), items, count);
}

sn_value *sn_tuple(sn_value *const *items, size_t count) {
    if (count == 0)
        return empty_tuple();
    return container_of(empty_tuple(), items, count);
}

sn_value *sn_with_items(sn_value *like, sn_value *const *items) {
    if (failed(like))
        return retain(like);
    if (!is_container(like))
        return sn_fail(SN_FAULT_TYPE, "%s has no items", SHOW(like));
    return container_seal_rows(unsealed_copy(like, items, like->length));
}

/* Returns an empty list with room for a few items, or NULL when memory runs out. */
static sn_value *list_to_fill(void) {
    enum { FIRST_ROOM_LOG2 = 5 };
    sn_value *list = value_new(SN_LIST, (size_t)1 << FIRST_ROOM_LOG2);
    if (list == NULL)
        return NULL;
    list->depth = 1;
    list->room_log2 = FIRST_ROOM_LOG2;
    return list;
}

/* Whether a container is a list that owns its items, and that the caller alone holds. */
static bool may_change_list(const sn_value *list) {
    return is_unshared(list) && list->kind == SN_LIST && !shares_items(list);
}

/* Takes a container. Returns a list of its items that the caller alone holds and that has room for
 * one more, or NULL when memory runs out. */
static sn_value *with_room_for_item(sn_value *list) {
    if (list == empty_list())
        return list_to_fill();
    if (!may_change_list(list)) {
        sn_value *copy = unsealed_copy(empty_list(), list->items, list->length);
        release(list);
        list = container_seal_rows(copy);
        if (failed(list)) {
            release(list);
            return NULL;
        }
    }

    size_t used = list->length * sizeof(sn_value *);
    sn_value *grown = value_grow(list, used, used + sizeof(sn_value *));
    if (grown == NULL)
        release(list);
    return grown;
}

sn_value *list_append(sn_value *list, sn_value *item) {
    if (failed(list)) {
        release(item);
        return list;
    }
    if (failed(item)) {
        release(list);
        return item;
    }

    list = with_room_for_item(list);
    if (list == NULL) {
        release(item);
        return out_of_memory();
    }
    list->items[list->length] = item;
    list->length++;
    account_for_item(list, item);
    return limit_depth(list);
}

sn_value *list_to_container(sn_value *list, const sn_value *like) {
    if (failed(list))
        return list;
    if (!may_change_list(list)) {
        sn_value *copy = container_of(like, list->items, list->length);
        release(list);
        return copy;
    }

    list->kind = like->kind;
    list->holds = 0;
    list->owned = retain(like->owned);
    return container_seal(list);
}

sn_value *list_to_tuple(sn_value *list) { return list_to_container(list, empty_tuple()); }

sn_value *sn_item(const sn_value *container, size_t index) {
    if (index >= item_count(container))
        return NULL;
    return container->items[index];
}

sn_value *const *sn_items(const sn_value *container) {
    if (container == NULL || !is_container(container))
        return NULL;
    return container->items;
}

bool has_item(const sn_value *container, const sn_value *item) {
    for (size_t i = 0; i < item_count(container); i++) {
        if (sn_equal(container->items[i], item))
            return true;
    }
    return false;
}

sn_value *first_failure(sn_value *value) {
    if (!is_container(value))
        return value;
    for (size_t i = 0; i < value->length; i++) {
        if (value->items[i]->holds & HOLDS_FAILURE)
            return first_failure(value->items[i]);
    }
    return value;
}
