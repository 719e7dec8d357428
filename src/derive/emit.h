/* Emitting the equations that join feedback, or change its form. They serve for tangents too.
 *
 * Each function emits nothing where the answer is known while building. Results are borrowed from
 * the builder's pool, and a failure fails the build. */
#ifndef SN_DERIVE_EMIT_H
#define SN_DERIVE_EMIT_H

#include "ir/builder.h"

/* Returns the params {about} of an equation that gives feedback on a value of type `about`. Its
 * `type` rule reads the type of the result from them. */
sn_value *about_params(sn_builder *builder, sn_type *about);

/* Joins feedback on one value of type `about`, in order. `distinct` drops repeated notes. */
sn_value *emit_join(sn_builder *builder, values feedback, sn_type *about, bool distinct);

/* Joins a list of feedback on one value of type `about`. With `reverse` the last row goes first. */
sn_value *emit_join_rows(sn_builder *builder, sn_value *rows, sn_type *about, bool reverse,
                         bool distinct);

/* Returns feedback with the type that feedback on a value of type `about` should have. A list with
 * the feedback on each row may become an array, and a zero gets that type. */
sn_value *emit_retyped(sn_builder *builder, sn_value *feedback, sn_type *about);

/* Returns feedback on `value` in the form that a user sees. Inside a program one note or zero may
 * stand for a whole container, but in this form the feedback on a list has the list's length. */
sn_value *emit_presented(sn_builder *builder, sn_value *feedback, sn_value *value);

/* Does what emit_presented does, but takes no time over feedback that has the list's length. */
sn_value *emit_lined_up(sn_builder *builder, sn_value *feedback, sn_value *list);

/* Returns feedback on another value of the same type as feedback on `value`. Each list in it is
 * cut, or filled with zeros, to the length that `value` has there. */
sn_value *emit_fitted(sn_builder *builder, sn_value *feedback, sn_value *value);

/* Takes the feedback on a tree apart, and returns that on each leaf. `leaves` has a tracer or a
 * constant for each hole of the tree's `shape`. */
values emit_unpack(sn_builder *builder, sn_value *feedback, sn_value *shape, values leaves);

#endif
