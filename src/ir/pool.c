/* The pool that owns what a build makes along its way, and sequences of borrowed values. */
#include "ir/draft.h"
#include <string.h>

sn_value *builder_take(sn_builder *b, sn_value *value) {
    if (failed(value) && b->pool->failure == NULL) {
        sn_value *source = source_text(b->here.file, b->here.line);
        value = failure_located(value, source);
        release(source);
    }
    return pool_take(b->pool, value);
}

bool make_room(sn_builder *b, void *items, size_t *room, size_t count, size_t size) {
    if (count >= INT32_MAX || !mem_reserve(items, room, count, size))
        builder_take(b, out_of_memory());
    return !b->pool->failure;
}

sn_value *build_failure(const sn_builder *b) { return b->pool->failure; }

/* ---- Trees ---- */

sn_value *tuple_of(sn_builder *b, values v) {
    return build_failure(b) ? build_failure(b) : builder_take(b, sn_tuple(v.items, v.count));
}

values leaves_of(sn_builder *b, sn_value *tree, sn_value **shape) {
    sn_value *pair = builder_take(b, sn_flatten(tree));
    if (shape)
        *shape = failed(pair) ? pair : pair->items[0];
    return failed(pair) ? (values){0} : items_of(pair->items[1]);
}

sn_value *tree_of(sn_builder *b, sn_value *shape, values v) {
    return shape && !build_failure(b) ? builder_take(b, shape_fill(shape, v.items))
                                      : tuple_of(b, v);
}
