/* The types, zeros and shapes that go with the values of a program that is being built.
 *
 * A value here may be a tracer, a constant, or a type that stands for its values. Each result is
 * borrowed. One that needs memory comes from the builder's pool, and fails the build if there is
 * none. */
#ifndef SN_DERIVE_TYPES_H
#define SN_DERIVE_TYPES_H

#include "ir/builder.h"

/* Returns the zero of a value's type. A failure comes back as it is. */
sn_value *zero_for(sn_value *value);

/* Returns the zero for each value. */
values zeros_for(sn_builder *builder, values primals);

/* Whether each of these tangents or pieces of feedback is known to be zero. */
bool are_all_zero(values feedback);

/* Returns the type of feedback on a value, which is the type of its tangent too. */
sn_type *feedback_type_of(sn_value *value);

/* Returns that type for each value. */
values feedback_types_of(sn_builder *builder, values primals);

/* Returns the types of the results of an equation of a finished program. They must not be set. */
static inline values result_types(const sn_eqn *eqn) {
    return (values){.items = eqn->code->types + eqn->out, .count = eqn->out_count};
}

/* Returns the same values in an array of their own, which the caller may change. */
static inline values copy_of_values(sn_builder *builder, values original) {
    return values_concat(builder->pool, original, (values){0});
}

/* These return the shape of an equation's own operands, and that of its results. Unlike the fields
 * of the equation, they are never NULL. */
sn_value *in_shape_of(sn_builder *builder, const sn_eqn *eqn);
sn_value *out_shape_of(sn_builder *builder, const sn_eqn *eqn);

/* Returns the shape of a tuple of two trees, with its holes numbered anew. */
sn_value *pair_shape(sn_builder *builder, sn_value *first, sn_value *second);

/* Returns a tree that is a single leaf, for pair_shape. Which leaf it is does not matter. */
static inline sn_value *lone_leaf(void) { return sn_bool(true); }

#endif
