/* Making a tree from a list of its leaves, for code that has no builder. */
#ifndef SN_IR_LIST_TREE_H
#define SN_IR_LIST_TREE_H

#include "value/tree.h"

/* Takes a list or a failure. Returns the tree that has the list's items at the holes of `shape`, or
 * that failure. As in an equation, a NULL `shape` stands for a flat tuple. */
static inline sn_value *list_to_tree(sn_value *leaves, sn_value *shape) {
    if (failed(leaves))
        return leaves;
    if (shape == NULL)
        return list_to_tuple(leaves);

    sn_value *tree = shape_fill(shape, leaves->items);
    release(leaves);
    return tree;
}

#endif
