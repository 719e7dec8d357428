/* Paths into trees, for messages that say where a wrong part lies. */
#include "value/repr.h"
#include "value/tree.h"

sn_value *failure_in_item(sn_value *failure, const sn_value *container, size_t index) {
    const sn_value *key = sn_item(sn_keys(container), index);
    if (key == NULL)
        return failure_at_index(failure, index);
    if (container->kind == SN_NODE && key->kind == SN_TEXT)
        return failure_prefixed(failure, ".%s", key->bytes);
    return failure_prefixed(failure, "[%s]", SHOW(key));
}

sn_value *failure_at_hole(sn_value *failure, const sn_value *shape, size_t hole) {
    if (shape->kind == SN_HOLE && (size_t)shape->integer == hole)
        return failure;

    for (size_t i = 0; i < item_count(shape); i++) {
        sn_value *inside = failure_at_hole(failure, shape->items[i], hole);
        if (inside != NULL)
            return failure_in_item(inside, shape, i);
    }
    return NULL;
}

sn_value *shape_path(const sn_value *shape, size_t hole) {
    /* The path is all that an empty message has once it is placed at the hole. */
    sn_value *blank = sn_fail_with(SN_FAULT_VALUE, "", NULL);
    sn_value *placed = failure_at_hole(blank, shape, hole);
    if (placed == NULL) {
        release(blank);
        return text_trusted("", 0);
    }
    if (failed_with(placed, SN_FAULT_MEMORY))
        return placed;

    sn_value *path = text_trusted(placed->bytes, placed->length);
    release(placed);
    return path;
}
