/* A shape is a tree whose leaves are holes, numbered from 0 in the order of flattening. */
#ifndef SN_VALUE_TREE_H
#define SN_VALUE_TREE_H

#include "value/value.h"

sn_value *hole_new(size_t number, sn_type *type); /* takes `type`, which may be NULL */
sn_value *flat_shape(size_t count);               /* a tuple of holes */
size_t shape_size(const sn_value *shape);
sn_value *shape_fill(sn_value *shape, sn_value *const *leaves);
/* Stores at `leaves`, borrowed, what `tree` has at each hole. Where `spread` accepts a value that
 * stands in place of a whole subtree, it is stored at each hole in there, and none is stored for
 * a record's missing keys. `spread` may be NULL. Gives none, or a failure whose message starts
 * with the path. */
sn_value *shape_match(const sn_value *shape, sn_value *tree, sn_value **leaves,
                      bool (*spread)(const sn_value *value));
/* The same as a list of its own. */
sn_value *shape_leaves(const sn_value *shape, sn_value *tree, bool (*spread)(const sn_value *));
/* These take a failure, and put a step or a whole path before its message. */
sn_value *failure_in_item(sn_value *failure, const sn_value *container, size_t index);
sn_value *failure_at_hole(sn_value *failure, const sn_value *shape, size_t hole);
bool is_flag(const sn_value *value);                      /* spreads a prefix tree of bools */
bool is_whole_feedback(const sn_value *value);            /* spreads a note, a zero or none */
sn_value *shape_path(const sn_value *shape, size_t hole); /* text such as ["items"][0] */
/* The tree with `change` applied to each leaf. */
sn_value *tree_map(sn_value *tree, sn_value *(*change)(sn_value *leaf, void *data), void *data);

#endif
