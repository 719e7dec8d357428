/* A builder's use of its pool: keeping values and the first failure, and making trees there. */
#include "ir/builder_internal.h"

sn_value *builder_take(sn_builder *builder, sn_value *value) {
    if (failed(value) && builder->pool->failure == NULL) {
        sn_value *source = source_text(builder->location.file, builder->location.line);
        value = failure_located(value, source);
        release(source);
    }
    return pool_take(builder->pool, value);
}

sn_value *build_failure(const sn_builder *builder) { return builder->pool->failure; }

sn_value *builder_give_up(sn_builder *builder) { return builder_take(builder, out_of_memory()); }

bool builder_reserve(sn_builder *builder, void *array_address, size_t *capacity, size_t index,
                     size_t element_size) {
    /* The number of a variable or of a constant must fit in an atom. */
    if (index >= INT32_MAX || !mem_reserve(array_address, capacity, index, element_size)) {
        builder_give_up(builder);
        return false;
    }
    return build_failure(builder) == NULL;
}

/* ---- Trees ---- */

sn_value *tuple_of(sn_builder *builder, values items) {
    if (build_failure(builder) != NULL)
        return build_failure(builder);
    return builder_take(builder, sn_tuple(items.items, items.count));
}

sn_value *tree_of(sn_builder *builder, sn_value *shape, values leaves) {
    if (build_failure(builder) != NULL)
        return build_failure(builder);
    if (shape == NULL)
        return tuple_of(builder, leaves);
    return builder_take(builder, shape_fill(shape, leaves.items));
}

/* Does what tree_flatten does, but keeps out of programs any tree that is too deep for a user to
 * flatten, since sn_flatten puts the shape in a tuple. */
static sn_value *flatten_within_depth(sn_value *tree, flat_tree *flat) {
    if (tree->depth >= SN_MAX_DEPTH)
        return sn_fail(SN_FAULT_VALUE, "values may be nested at most %d deep", SN_MAX_DEPTH);
    return tree_flatten(tree, flat);
}

values leaves_of(sn_builder *builder, sn_value *tree, sn_value **shape) {
    flat_tree flat = {0};
    sn_value *failure = flatten_within_depth(tree, &flat);
    if (failure != NULL)
        flat = (flat_tree){.shape = failure, .leaves = empty_list()};

    sn_value *taken_shape = builder_take(builder, flat.shape);
    sn_value *leaves = builder_take(builder, flat.leaves);
    if (failed(taken_shape) || failed(leaves)) {
        taken_shape = build_failure(builder);
        leaves = empty_list();
    }
    if (shape != NULL)
        *shape = taken_shape;
    return items_of(leaves);
}
