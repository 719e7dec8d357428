/* The inside of a builder, for the files that implement builder.h. */
#ifndef SN_IR_DRAFT_H
#define SN_IR_DRAFT_H

#include "ir/builder.h"

static inline bool can_build(const sn_builder *b) { return b->c && !b->pool->failure; }
/* Makes room for element number `count` of an array, or fails the build. */
bool make_room(sn_builder *b, void *items, size_t *room, size_t count, size_t size);
sn_value *add_variable(sn_builder *b, sn_type *type);
atom atom_of(sn_builder *b, sn_value *value);
sn_value *source_text(const sn_value *file, int line); /* "file:line", or none */
/* A list of what the tuple `args` has for each input of the arguments. */
sn_value *argument_leaves(const code *c, sn_value *args);
/* NULL if `value` suits input `i`; else a failure whose message starts with the path. */
sn_value *misfit(const code *c, size_t i, sn_value *value);
/* Takes a failure whose message starts with the path into the arguments, and names the argument. */
sn_value *failure_in_arguments(sn_value *failure, const code *c);

#endif
