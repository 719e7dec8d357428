/* The primitives that turn a tree of values into one value, and back. An operand is one variable or
 * one constant, so the builder packs a container of tracers wherever one operand is wanted. */
#ifndef SN_IR_PACK_H
#define SN_IR_PACK_H

#include "ir/primitive.h"

/* pack (any tree) -> that tree, as one value */
extern sn_prim pack_prim;

/* unpack (one value) {types} -> a tree of results with these types
 * Without `types`, they are those of the operand's own type. */
extern sn_prim unpack_prim;

/* Returns a type as a tree of types, none of which is itself the type of a tree. */
NEVER_NULL sn_value *type_expanded(sn_type *type);

#endif
