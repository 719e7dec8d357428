/* Taking trees apart into shapes and leaves, and putting them together. */
#include "value/tree.h"
#include "value/repr.h"
#include "value/type.h"
#include <stdlib.h>

sn_value *hole_new(size_t number, sn_type *type) {
    sn_value *hole = value_new(SN_HOLE, 0);
    if (!hole)
        return releasing(type, out_of_memory());
    hole->integer = (int64_t)number;
    hole->aux = type;
    return hole;
}

sn_value *flat_shape(size_t count) {
    sn_value *shape = container_new(empty_tuple(), count);
    for (size_t i = 0; shape && i < count; i++)
        shape->items[i] = hole_new(i, NULL);
    return container_seal(shape, false);
}

size_t shape_size(const sn_value *shape) {
    size_t size = shape->kind == SN_HOLE;
    for (size_t i = 0; is_container(shape) && i < shape->length; i++)
        size += shape_size(shape->items[i]);
    return size;
}

sn_value *tree_map(sn_value *tree, sn_value *(*change)(sn_value *leaf, void *data), void *data) {
    if (!is_container(tree))
        return tree->kind == SN_NONE || failed(tree) ? retain(tree) : change(tree, data);
    sn_value *changed = container_new(tree, tree->length);
    for (size_t i = 0; changed && i < tree->length; i++)
        changed->items[i] = tree_map(tree->items[i], change, data);
    return container_seal(changed, tree->holds & HOLDS_FAILURE);
}

static sn_value *leaf_at_hole(sn_value *hole, void *leaves) {
    return retain(hole->kind == SN_HOLE ? ((sn_value **)leaves)[hole->integer] : hole);
}

sn_value *shape_fill(sn_value *shape, sn_value *const *leaves) {
    return tree_map(shape, leaf_at_hole, (void *)leaves);
}

/* ---- Flattening ---- */

static int by_key(const void *a, const void *b, void *keys) {
    size_t i = *(const size_t *)a, j = *(const size_t *)b;
    int order = key_compare(sn_item(keys, i), sn_item(keys, j));
    return order ? order : (i > j) - (i < j);
}

static sn_value *flatten_into(sn_value *tree, sn_value **leaves) {
    if (tree->kind == SN_NONE)
        return tree;
    if (!is_container(tree)) {
        size_t number = (*leaves)->length;
        *leaves = list_append(*leaves, retain(tree));
        return failed(*leaves) ? retain(*leaves) : hole_new(number, NULL);
    }
    size_t count = tree->length;
    size_t *order = tree->kind == SN_RECORD ? mem_zeroed(count, sizeof *order) : NULL;
    if (tree->kind == SN_RECORD && !order)
        return out_of_memory();
    for (size_t i = 0; order && i < count; i++)
        order[i] = i;
    if (order)
        qsort_r(order, count, sizeof *order, by_key, tree->aux);
    sn_value *shape = container_new(tree, count);
    for (size_t i = 0; shape && i < count; i++) {
        size_t place = order ? order[i] : i;
        shape->items[place] = flatten_into(tree->items[place], leaves);
    }
    mem_free(order);
    return container_seal(shape, false);
}

sn_value *sn_flatten(sn_value *tree) {
    sn_value *leaves = empty_list();
    sn_value *shape = flatten_into(tree, &leaves);
    return sn_build("(oo)", shape, leaves);
}

/* ---- Matching a shape ---- */

bool is_flag(const sn_value *value) { return value->kind == SN_BOOL; }

bool is_whole_feedback(const sn_value *value) {
    return value->kind == SN_TEXT || value->kind == SN_ZERO || value->kind == SN_NONE ||
           (value->kind == SN_TRACER && type_primal(value->aux) == TYPE_TEXT);
}

static sn_value *mismatch(const sn_value *shape, const sn_value *tree) {
    return sn_fail(SN_FAULT_VALUE, ": expected a tree like %s, got %s", SHOW(shape), SHOW(tree));
}

sn_value *failure_in_item(sn_value *failure, const sn_value *container, size_t index) {
    const sn_value *key = sn_item(sn_keys(container), index);
    if (!key)
        return failure_prefixed(failure, "[%zu]", index);
    if (container->kind == SN_NODE && key->kind == SN_TEXT)
        return failure_prefixed(failure, ".%s", key->bytes);
    return failure_prefixed(failure, "[%s]", SHOW(key));
}

sn_value *shape_match(const sn_value *shape, sn_value *tree, sn_value **leaves,
                      bool (*spread)(const sn_value *value)) {
    if (shape->kind == SN_HOLE) {
        leaves[shape->integer] = tree;
        return sn_none();
    }
    if (failed(tree))
        return retain(tree);
    bool whole = spread && spread(tree);
    if (!is_container(shape))
        return whole || tree->kind == SN_NONE ? sn_none() : mismatch(shape, tree);
    bool partial =
        spread == is_whole_feedback && tree->kind == SN_RECORD && shape->kind == SN_RECORD;
    sn_value *aligned = whole     ? retain(tree)
                        : partial ? record_padded(tree, shape)
                                  : container_aligned(tree, shape);
    if (!aligned || failed(aligned))
        return aligned ? aligned : mismatch(shape, tree);
    sn_value *outcome = sn_none();
    for (size_t i = 0; i < shape->length && !failed(outcome); i++) {
        outcome = shape_match(shape->items[i], whole ? tree : aligned->items[i], leaves, spread);
        if (failed(outcome))
            outcome = failure_in_item(outcome, shape, i);
    }
    return releasing(aligned, outcome);
}

sn_value *failure_at_hole(sn_value *failure, const sn_value *shape, size_t hole) {
    if (shape->kind == SN_HOLE)
        return (size_t)shape->integer == hole ? failure : NULL;
    for (size_t i = 0; is_container(shape) && i < shape->length; i++) {
        sn_value *found = failure_at_hole(failure, shape->items[i], hole);
        if (found)
            return failure_in_item(found, shape, i);
    }
    return NULL;
}

sn_value *shape_path(const sn_value *shape, size_t hole) {
    sn_value *start = sn_fail_with(SN_FAULT_VALUE, "", NULL);
    sn_value *path = failure_at_hole(start, shape, hole);
    path = path ? path : start;
    return path == out_of_memory() ? path
                                   : releasing(path, text_trusted(path->bytes, path->length));
}

/* Whether all holes are numbered below `count`: a caller's shape may hold anything. */
static bool holes_below(const sn_value *shape, size_t count) {
    for (size_t i = 0; is_container(shape) && i < shape->length; i++)
        if (!holes_below(shape->items[i], count))
            return false;
    return shape->kind != SN_HOLE || (size_t)shape->integer < count;
}

sn_value *shape_leaves(const sn_value *shape, sn_value *tree, bool (*spread)(const sn_value *)) {
    sn_value *leaves = container_new(NULL, shape_size(shape));
    if (!leaves)
        return out_of_memory();
    sn_value *outcome = shape_match(shape, tree, leaves->items, spread);
    for (size_t i = 0; i < leaves->length; i++)
        leaves->items[i] = leaves->items[i] ? retain(leaves->items[i]) : sn_none();
    return failed(outcome) ? releasing(leaves, outcome) : container_seal(leaves, false);
}

sn_value *sn_flatten_as(sn_value *shape, sn_value *tree) {
    if (failed(shape) || failed(tree))
        return retain(failed(shape) ? shape : tree);
    if (!holes_below(shape, shape_size(shape)))
        return sn_fail(SN_FAULT_VALUE, "%s is not a shape", SHOW(shape));
    return failure_prefixed(shape_leaves(shape, tree, NULL), "tree");
}

sn_value *sn_unflatten(sn_value *shape, sn_value *leaves) {
    if (failed(shape) || failed(leaves))
        return retain(failed(shape) ? shape : leaves);
    size_t count = is_container(leaves) ? leaves->length : 0;
    if (count != shape_size(shape) || !holes_below(shape, count))
        return sn_fail(SN_FAULT_VALUE, "%s takes %zu leaves, not %zu", SHOW(shape),
                       shape_size(shape), count);
    return shape_fill(shape, leaves->items);
}
