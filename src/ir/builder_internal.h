/* What the files that implement the builder share. Nothing outside this folder includes it. */
#ifndef SN_IR_BUILDER_INTERNAL_H
#define SN_IR_BUILDER_INTERNAL_H

#include "ir/builder.h"

/* Whether the builder has neither ended nor failed, so that `draft` may be used. */
static inline bool can_build(const sn_builder *builder) {
    return builder->draft != NULL && builder->pool->failure == NULL;
}

/* Fails the build for lack of memory, unless it has failed already. Returns the build's failure,
 * borrowed. It serves any step that cannot go on, since an earlier failure is the one reported. */
NEVER_NULL sn_value *builder_give_up(sn_builder *builder);

/* Makes room for element number `index` of an array, as mem_reserve does, or else fails the build.
 * Returns false if the build has failed, now or earlier. */
bool builder_reserve(sn_builder *builder, void *array_address, size_t *capacity, size_t index,
                     size_t element_size);

/* Adds a variable, and returns its tracer or the build's failure, borrowed. */
NEVER_NULL sn_value *builder_add_variable(sn_builder *builder, sn_type *type);

/* Returns the atom for a value that is used as an operand or an output. It adds a constant, closes
 * over another builder's tracer, or packs a container of tracers, as the value needs. If the build
 * fails, the atom means nothing. */
atom builder_atom_of(sn_builder *builder, sn_value *value);

/* Appends the extras to the inputs, when the builder ends. Returns their defaults. */
values builder_append_extras(sn_builder *builder);

/* Emits the equation that packs a container of tracers, and returns its one result. */
sn_value *builder_pack(sn_builder *builder, sn_value *container);

/* Records an equation of a finished program with these params, and checks it as emit_checked does.
 * `in` starts with its own operands. */
values builder_emit_again(sn_builder *builder, const sn_eqn *eqn, values in, sn_value *params);

/* Appends an equation that needs no more checks, with a new variable for each result, and returns
 * their tracers. It borrows the values of `pattern`, and sets the effects and the location itself.
 * `in` has all the operands, and `types` has a type, or a value of it, for each result. */
values builder_append_equation(sn_builder *builder, const sn_eqn *pattern, values in,
                               sn_value *const *types);

#endif
