/* The inside of a builder, for the files that implement builder.h. */
#ifndef SN_IR_DRAFT_H
#define SN_IR_DRAFT_H

#include "ir/builder.h"

static inline bool can_build(const sn_builder *b) { return b->c && !b->pool->failure; }
/* Makes room for element number `count` of an array, or fails the build. */
bool make_room(sn_builder *b, void *items, size_t *room, size_t count, size_t size);
sn_value *add_variable(sn_builder *b, sn_type *type);
atom atom_of(sn_builder *b, sn_value *value);

#endif
