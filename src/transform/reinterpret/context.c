/* Looking into an interpreter's contexts, and comparing them. */
#include "transform/reinterpret/context.h"

/* Stores each leaf of `tree`, which may be NULL, for which `shape` has a hole at the same path. */
static void find_leaves(const sn_value *shape, sn_value *tree, values found) {
    if (tree == NULL)
        return;
    if (shape->kind == SN_HOLE) {
        if (!is_container(tree) && tree->kind != SN_NONE)
            values_set(found, (size_t)sn_as_int(shape), tree);
        return;
    }

    for (size_t i = 0; i < item_count(shape); i++) {
        if (is_keyed(shape))
            find_leaves(shape->items[i], sn_lookup(tree, record_key(shape, i)), found);
        else
            find_leaves(shape->items[i], sn_item(tree, i), found);
    }
}

values leaves_at_holes(sn_builder *builder, const sn_value *shape, sn_value *context) {
    values found = values_repeat(builder->pool, NULL, shape_size(shape));
    find_leaves(shape, context, found);
    return found;
}

/* Returns the path of the first leaf of `one` that `other` lacks, or for SAME_LEAVES has another
 * value for. It returns NULL if there is no such leaf. */
static sn_value *path_of_unmatched_leaf(sn_builder *builder, sn_value *one, sn_value *other,
                                        context_likeness likeness) {
    sn_value *shape;
    values leaves = leaves_of(builder, one, &shape);
    values counterparts = leaves_at_holes(builder, shape, other);
    for (size_t i = 0; i < counterparts.count; i++) {
        const sn_value *counterpart = counterparts.items[i];
        bool matches = counterpart != NULL;
        if (matches && likeness == SAME_LEAVES)
            matches = sn_equal(counterpart, values_get(leaves, i));
        if (!matches)
            return builder_take(builder, shape_path(shape, i));
    }
    return NULL;
}

sn_value *path_of_dropped_leaf(sn_builder *builder, sn_value *before, sn_value *after) {
    return path_of_unmatched_leaf(builder, before, after, SAME_STRUCTURE);
}

sn_value *compare_contexts(sn_builder *builder, sn_value *one, sn_value *other,
                           context_likeness likeness, const char *complaint) {
    sn_value *path = path_of_unmatched_leaf(builder, one, other, likeness);
    if (path == NULL)
        path = path_of_unmatched_leaf(builder, other, one, SAME_STRUCTURE);
    if (path != NULL)
        return sn_fail(SN_FAULT_VALUE, "%s: see its leaf context%s", complaint, sn_as_text(path));

    /* With leaves at the same paths they may still differ, as in the class of a node. */
    sn_value *shape;
    leaves_of(builder, one, &shape);
    sn_value *matched = shape_leaves(shape, other, NULL);
    if (matched == out_of_memory())
        return matched;
    bool alike = !failed(matched);
    release(matched);
    if (alike)
        return NULL;
    return sn_fail(SN_FAULT_VALUE, "%s: %s is not like %s", complaint, SHOW(one), SHOW(other));
}

void require_alike(sn_builder *builder, sn_value *one, sn_value *other, context_likeness likeness,
                   const char *complaint) {
    if (build_failure(builder) != NULL)
        return;
    sn_value *failure = compare_contexts(builder, one, other, likeness, complaint);
    if (failure != NULL)
        builder_take(builder, failure);
}

sn_value *blank_leaf(sn_builder *builder, sn_value *like) {
    return builder_take(builder, sn_materialize(sn_zero(sn_type_of(like))));
}

sn_value *trace_host_function(sn_builder *builder, sn_value *function, values args) {
    if (build_failure(builder) != NULL)
        return build_failure(builder);
    sn_value *tuple = tuple_of(builder, args);
    return builder_take(builder, sn_host_call(function, builder, tuple, NULL));
}
