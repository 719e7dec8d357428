/* What a primitive's derivative rules work with. A rule emits equations; it computes nothing.
 *
 * A tangent or a piece of feedback is, at run time, a zero, a note (text), or a value of the type
 * that it is about. Where it is known to be zero while building, it is a constant zero. */
#ifndef SN_TRANSFORM_RULE_H
#define SN_TRANSFORM_RULE_H

#include "ir/builder.h"

struct derivation {
    sn_builder *b; /* where the rule emits */
    const sn_eqn *eqn;
    /* The operands and the results. A `pull` rule just uses those it needs, and the forward pass
     * then saves them. A `push` or `save` rule starts with no results: see primal(). */
    values in, out;
    values given;       /* push: the operands' tangents. pull: feedback on the results. */
    values derived;     /* the other of the two, for the rule to overwrite; zeros at first */
    const bool *wanted; /* pull and save: the operands whose feedback leads anywhere */
    values saved;       /* from `save` to `pull` */
    const sn_pullback_options *options;
};

/* Emits the equation itself, and gives its first result. Most `push` rules start with this. */
sn_value *primal(derivation *d);
sn_value *zero_for(sn_value *value); /* the zero of a tracer's or a constant's type */
/* Joins feedback on one value of type `about`, in order. */
sn_value *emit_join(sn_builder *b, values feedback, sn_type *about, bool distinct);
/* Makes an equation's `type` rule give feedback about the type in its param "about". */
sn_value *feedback_type(const sn_eqn *eqn, sn_value *const *in);

/* Feedback as it should be on a value of type `about`: a list of rows' feedback may become an
 * array, and a zero gets that type. */
sn_value *retyped(sn_builder *b, sn_value *feedback, sn_type *about);

/* Feedback as a program gives it out: that on a list has the list's length. */
sn_value *presented(sn_builder *b, sn_value *feedback, sn_value *value);
sn_value *out_shape_of(sn_builder *b, const sn_eqn *eqn); /* never NULL */
values types_of(sn_builder *b, values v, bool feedback);
/* Takes feedback on a tree apart. `like` has a tracer or a constant for each hole of `shape`. */
values emit_unpack(sn_builder *b, sn_value *feedback, sn_value *shape, values like);

/* Ready rules. */
passage passes_nothing(const sn_eqn *eqn, size_t operand);
passage passes_steering(const sn_eqn *eqn, size_t operand);
passage passes_first(const sn_eqn *eqn, size_t operand);
void push_same(derivation *d);   /* the same equation, on the tangents */
void pull_each(derivation *d);   /* the one result's feedback goes to each operand unchanged */
void pull_across(derivation *d); /* result i's feedback goes to operand i */

/* Run time: feedback as prose. A note is itself; a derivative or a tree of them is written out. */
void buffer_feedback(buffer *b, const sn_value *feedback);
/* Run time: whether it is a zero, an empty note, or a container of nothing else. */
bool says_nothing(const sn_value *feedback);

/* Run time: joins feedback on one value. `about` is its type. */
sn_value *join_feedback(sn_value *const *feedback, size_t count, sn_type *about, bool distinct);

/* The primitives that transforms emit: feedback.c and rows.c. */
extern sn_prim join_prim, join_rows_prim, spread_prim, steer_prim;
extern sn_prim count_rows_prim, fill_rows_prim, last_row_prim;
sn_value *emit_join_rows(sn_builder *b, sn_value *rows, sn_type *about, bool reverse,
                         bool distinct);

#endif
