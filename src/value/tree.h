/* Trees, and their shapes.
 *
 * In a tree, containers and none are structure, and every other value is a leaf. A shape is a tree
 * whose leaves are holes, numbered from 0 in the order of flattening. A path says where a part of a
 * tree lies, as Python would reach it: ["items"][0].name */
#ifndef SN_VALUE_TREE_H
#define SN_VALUE_TREE_H

#include "value/value.h"

/* ---- Shapes ---- */

/* Returns a hole. It takes `type`, which may be NULL, and fails only for memory. */
NEVER_NULL sn_value *hole_new(size_t number, sn_type *type);

/* Returns the shape of a tuple of `count` leaves. It fails only for memory. */
NEVER_NULL sn_value *flat_shape(size_t count);

/* Returns the number of holes in a shape. */
size_t shape_size(const sn_value *shape);

/* Returns the tree that has `leaves[n]` in place of each hole number n, or the failure of a leaf.
 */
NEVER_NULL sn_value *shape_fill(sn_value *shape, sn_value *const *leaves);

/* Returns the tree with each leaf replaced by what `change` gives for it. Failed rows stay as they
 * are. In a tree without any, a failure from `change` becomes the result. */
NEVER_NULL sn_value *tree_map(sn_value *tree, sn_value *(*change)(sn_value *leaf, void *data),
                              void *data);

/* A tree, taken apart. */
typedef struct {
    sn_value *shape;
    sn_value *leaves; /* A list. A record's leaves come in the order of its sorted keys. */
} flat_tree;

/* Takes a tree apart. Returns NULL after filling `flat`, whose two values the caller then owns, or
 * else a failure, which may be one of the tree's leaves. */
sn_value *tree_flatten(sn_value *tree, flat_tree *flat);

/* ---- Matching a tree with a shape ---- */

/* Says whether one value may stand in place of a whole subtree, and so for each leaf in it. */
typedef bool (*spread_rule)(const sn_value *value);

/* The spread rule of a prefix tree of bools. */
bool is_flag(const sn_value *value);

/* The spread rule of feedback: a note, a zero or none is about all that lies below it. Under this
 * rule a record may also leave out keys, which then get none. */
bool is_whole_feedback(const sn_value *value);

/* Stores in `leaves[n]`, borrowed, what `tree` has at each hole number n. `spreads` may be NULL.
 * Returns NULL, or a failure whose message starts with the path to the part that does not match. */
sn_value *shape_match(const sn_value *shape, sn_value *tree, sn_value **leaves,
                      spread_rule spreads);

/* Does what shape_match does, but returns the leaves as a list, or the failure. */
NEVER_NULL sn_value *shape_leaves(const sn_value *shape, sn_value *tree, spread_rule spreads);

/* ---- Paths ---- */

/* Returns the path to a hole as text, which is empty if there is no such hole. It fails only for
 * memory. */
NEVER_NULL sn_value *shape_path(const sn_value *shape, size_t hole);

/* Takes a failure, and puts the step to item `index` of `container` before its message. */
sn_value *failure_in_item(sn_value *failure, const sn_value *container, size_t index);

/* Takes a failure, and puts the whole path to a hole before its message. If the shape has no such
 * hole, it returns NULL and does not take the failure. */
sn_value *failure_at_hole(sn_value *failure, const sn_value *shape, size_t hole);

#endif
