/* Joining feedback some of which is sparse. It is the other half of join.c. */
#ifndef SN_DERIVE_JOIN_SPARSE_H
#define SN_DERIVE_JOIN_SPARSE_H

#include "value/type.h"

/* One join. */
typedef struct {
    sn_value *const *pieces;
    size_t count;
    sn_type *about;
    bool distinct;
    bool owns_pieces; /* The caller will release them, so one that only it holds may be changed. */
} joining;

/* Returns what the join of the pieces' dense forms would stand for, in time that follows the number
 * of their entries. No piece may be a failure. It returns NULL if no piece is itself sparse, and
 * join.c can go through their items as they are. */
sn_value *join_sparse(const joining *join);

#endif
