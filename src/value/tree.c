/* Taking trees apart into shapes and leaves, and putting them together. */
#include "value/tree.h"
#include "value/repr.h"
#include "value/type.h"
#include <stdlib.h>

/* ---- Shapes ---- */

/* Most shapes have few holes, and all share these, which are never freed. */
#define HOLE(number)                                                                               \
    { .kind = SN_HOLE, .integer = (number) }
static sn_value first_holes[] = {HOLE(0), HOLE(1), HOLE(2), HOLE(3),
                                 HOLE(4), HOLE(5), HOLE(6), HOLE(7)};

sn_value *hole_new(size_t number, sn_type *type) {
    if (type == NULL && number < sizeof first_holes / sizeof first_holes[0])
        return &first_holes[number];

    sn_value *hole = value_new(SN_HOLE, 0);
    if (hole == NULL) {
        release(type);
        return out_of_memory();
    }
    hole->integer = (int64_t)number;
    hole->type = type;
    return hole;
}

sn_value *flat_shape(size_t count) {
    sn_value *shape = container_new(empty_tuple(), count);
    if (shape == NULL)
        return out_of_memory();
    for (size_t i = 0; i < count; i++)
        shape->items[i] = hole_new(i, NULL);
    return container_seal(shape);
}

size_t shape_size(const sn_value *shape) {
    if (shape->kind == SN_HOLE)
        return 1;
    if (!is_container(shape))
        return 0;

    size_t size = 0;
    for (size_t i = 0; i < shape->length; i++)
        size += shape_size(shape->items[i]);
    return size;
}

sn_value *tree_map(sn_value *tree, sn_value *(*change)(sn_value *leaf, void *data), void *data) {
    if (tree->kind == SN_NONE || tree->kind == SN_FAILURE)
        return retain(tree);
    if (!is_container(tree))
        return change(tree, data);

    sn_value *changed = container_new(tree, tree->length);
    if (changed == NULL)
        return out_of_memory();
    for (size_t i = 0; i < tree->length; i++)
        changed->items[i] = tree_map(tree->items[i], change, data);
    if (tree->holds & HOLDS_FAILURE)
        return container_seal_rows(changed);
    return container_seal(changed);
}

/* A leaf of a shape that is no hole is a constant, and stays. */
static sn_value *fill_hole(sn_value *leaf, void *data) {
    sn_value *const *leaves = (sn_value *const *)data;
    if (leaf->kind != SN_HOLE)
        return retain(leaf);
    return retain(leaves[leaf->integer]);
}

sn_value *shape_fill(sn_value *shape, sn_value *const *leaves) {
    return tree_map(shape, fill_hole, (void *)leaves);
}

/* ---- Flattening ---- */

/* An item of a record, for sorting. */
typedef struct {
    const sn_value *key;
    size_t index;
} keyed_index;

/* Keys that compare as equal, such as 1 and 1.0, stay in the order written. */
static int compare_keyed_indexes(const void *first, const void *second) {
    const keyed_index *a = first;
    const keyed_index *b = second;
    int order = key_compare(a->key, b->key);
    if (order != 0)
        return order;
    return a->index < b->index ? -1 : 1;
}

/* Returns a record's items in the order of their keys, for mem_free, or NULL without memory. */
static keyed_index *sort_keys(const sn_value *record) {
    keyed_index *sorted = mem_zeroed(record->length, sizeof *sorted);
    if (sorted == NULL)
        return NULL;
    for (size_t i = 0; i < record->length; i++)
        sorted[i] = (keyed_index){.key = record_key(record, i), .index = i};
    qsort(sorted, record->length, sizeof *sorted, compare_keyed_indexes);
    return sorted;
}

/* A list that has a place for each leaf of a tree, and how many of those are filled. */
typedef struct {
    sn_value *list;
    size_t count;
} found_leaves;

static sn_value *flatten_into(sn_value *tree, found_leaves *leaves);

/* The shape keeps the record's own order, and only its holes are numbered by sorted key. */
static sn_value *flatten_record(sn_value *record, found_leaves *leaves) {
    keyed_index *sorted = sort_keys(record);
    if (sorted == NULL)
        return out_of_memory();
    sn_value *shape = container_new(record, record->length);
    if (shape == NULL) {
        mem_free(sorted);
        return out_of_memory();
    }

    for (size_t i = 0; i < record->length; i++) {
        size_t index = sorted[i].index;
        shape->items[index] = flatten_into(record->items[index], leaves);
    }
    mem_free(sorted);
    return container_seal(shape);
}

static sn_value *flatten_in_order(sn_value *container, found_leaves *leaves) {
    sn_value *shape = container_new(container, container->length);
    if (shape == NULL)
        return out_of_memory();
    for (size_t i = 0; i < container->length; i++)
        shape->items[i] = flatten_into(container->items[i], leaves);
    return container_seal(shape);
}

/* Adds the tree's leaves to those found, borrowed, and returns its shape. */
static sn_value *flatten_into(sn_value *tree, found_leaves *leaves) {
    if (tree->kind == SN_NONE || (is_container(tree) && tree->length == 0))
        return retain(tree);
    if (tree->kind == SN_RECORD)
        return flatten_record(tree, leaves);
    if (is_container(tree))
        return flatten_in_order(tree, leaves);

    size_t number = leaves->count;
    leaves->list->items[number] = tree;
    leaves->count++;
    return hole_new(number, NULL);
}

static size_t leaf_count_of(const sn_value *tree) {
    if (!is_container(tree))
        return tree->kind == SN_NONE ? 0 : 1;

    size_t count = 0;
    for (size_t i = 0; i < tree->length; i++)
        count += leaf_count_of(tree->items[i]);
    return count;
}

sn_value *tree_flatten(sn_value *tree, flat_tree *flat) {
    found_leaves found = {.list = container_new(NULL, leaf_count_of(tree))};
    if (found.list == NULL)
        return out_of_memory();
    sn_value *shape = flatten_into(tree, &found);
    container_retain_items(found.list);
    sn_value *leaves = container_seal(found.list);

    if (failed(leaves)) {
        release(shape);
        return leaves;
    }
    if (failed(shape)) {
        release(leaves);
        return shape;
    }
    *flat = (flat_tree){.shape = shape, .leaves = leaves};
    return NULL;
}

sn_value *sn_flatten(sn_value *tree) {
    flat_tree flat = {0};
    sn_value *failure = tree_flatten(tree, &flat);
    if (failure != NULL)
        return failure;
    return sn_build("(oo)", flat.shape, flat.leaves);
}

/* ---- Matching ---- */

bool is_flag(const sn_value *value) { return value->kind == SN_BOOL; }

bool is_whole_feedback(const sn_value *value) {
    if (value->kind == SN_TRACER)
        return type_primal(value->type) == TYPE_TEXT;
    return value->kind == SN_TEXT || value->kind == SN_ZERO || value->kind == SN_NONE;
}

static sn_value *mismatch(const sn_value *shape, const sn_value *tree) {
    return sn_fail(SN_FAULT_VALUE, ": expected a tree like %s, got %s", SHOW(shape), SHOW(tree));
}

/* Stores `value` for each hole of `shape`. */
static void spread_over(const sn_value *shape, sn_value *value, sn_value **leaves) {
    if (shape->kind == SN_HOLE)
        leaves[shape->integer] = value;
    for (size_t i = 0; i < item_count(shape); i++)
        spread_over(shape->items[i], value, leaves);
}

/* Returns a record of feedback with an item for each field of a record or a node, or NULL. A node's
 * own class may refuse to hold notes, so a record stands for that too. */
static sn_value *align_feedback(const sn_value *shape, sn_value *record) {
    sn_value fields = {.kind = SN_RECORD, .length = shape->length, .keys = sn_keys(shape)};
    return record_padded(record, &fields);
}

/* Returns `tree` with its items in the order of the container `shape`, or a failure. */
static sn_value *align_with_shape(const sn_value *shape, sn_value *tree, spread_rule spreads) {
    sn_value *aligned;
    if (spreads == is_whole_feedback && tree->kind == SN_RECORD && is_keyed(shape))
        aligned = align_feedback(shape, tree);
    else
        aligned = container_aligned(tree, shape);
    if (aligned == NULL)
        return mismatch(shape, tree);
    return aligned;
}

static sn_value *match_items(const sn_value *shape, const sn_value *aligned, sn_value **leaves,
                             spread_rule spreads) {
    for (size_t i = 0; i < shape->length; i++) {
        sn_value *failure = shape_match(shape->items[i], aligned->items[i], leaves, spreads);
        if (failure != NULL)
            return failure_in_item(failure, shape, i);
    }
    return NULL;
}

sn_value *shape_match(const sn_value *shape, sn_value *tree, sn_value **leaves,
                      spread_rule spreads) {
    if (shape->kind == SN_HOLE) {
        leaves[shape->integer] = tree;
        return NULL;
    }
    if (tree->kind == SN_FAILURE)
        return retain(tree);
    if (spreads != NULL && spreads(tree)) {
        spread_over(shape, tree, leaves);
        return NULL;
    }
    if (!is_container(shape)) {
        if (tree->kind != SN_NONE)
            return mismatch(shape, tree);
        return NULL;
    }

    /* The leaves outlive `aligned`, since `tree` holds them too. */
    sn_value *aligned = align_with_shape(shape, tree, spreads);
    if (failed(aligned))
        return aligned;
    sn_value *failure = match_items(shape, aligned, leaves, spreads);
    release(aligned);
    return failure;
}

sn_value *shape_leaves(const sn_value *shape, sn_value *tree, spread_rule spreads) {
    sn_value *leaves = container_new(NULL, shape_size(shape));
    if (leaves == NULL)
        return out_of_memory();
    sn_value *failure = shape_match(shape, tree, leaves->items, spreads);
    container_retain_items(leaves);
    if (failure != NULL) {
        release(leaves);
        return failure;
    }
    return container_seal(leaves);
}

/* Whether all holes are numbered below `count`. A caller's shape may hold anything. */
static bool holes_are_below(const sn_value *shape, size_t count) {
    if (shape->kind == SN_HOLE)
        return (size_t)shape->integer < count;
    for (size_t i = 0; i < item_count(shape); i++) {
        if (!holes_are_below(shape->items[i], count))
            return false;
    }
    return true;
}

sn_value *sn_flatten_as(sn_value *shape, sn_value *tree) {
    if (failed(shape))
        return retain(shape);
    if (failed(tree))
        return retain(tree);
    if (!holes_are_below(shape, shape_size(shape)))
        return sn_fail(SN_FAULT_VALUE, "%s is not a shape", SHOW(shape));

    sn_value *leaves = shape_leaves(shape, tree, NULL);
    return failure_prefixed(leaves, "tree");
}

sn_value *sn_unflatten(sn_value *shape, sn_value *leaves) {
    if (failed(shape))
        return retain(shape);
    if (failed(leaves))
        return retain(leaves);

    size_t hole_count = shape_size(shape);
    size_t leaf_count = item_count(leaves);
    if (leaf_count != hole_count || !holes_are_below(shape, leaf_count))
        return sn_fail(SN_FAULT_VALUE, "%s takes %zu leaves, not %zu", SHOW(shape), hole_count,
                       leaf_count);
    return shape_fill(shape, leaves->items);
}
