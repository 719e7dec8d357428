/* Feedback at run time: writing it out, and joining several pieces into one.
 *
 * A piece of feedback is a zero or none, a note (text), a derivative (a number or an array), a
 * host's object, or a container with feedback on each item. What is not a container applies to all
 * the items of the value that it is about. Only the joins take sparse feedback as well. */
#ifndef SN_DERIVE_FEEDBACK_H
#define SN_DERIVE_FEEDBACK_H

#include "value/type.h"

/* ---- Kinds of feedback: feedback.c ---- */

/* Whether feedback is a zero or none. */
static inline bool is_no_feedback(const sn_value *feedback) {
    return is_zero(feedback) || feedback->kind == SN_NONE;
}

/* Whether feedback is a zero, none, an empty note, or a container of nothing else. */
bool says_nothing(const sn_value *feedback);

/* Whether two pieces of feedback are equal, if all the ways to say nothing count as one. */
bool says_the_same(const sn_value *left, const sn_value *right);

/* Whether feedback is a number, an array, a zero, or a container of nothing else. */
bool holds_only_derivatives(const sn_value *feedback);

/* Returns the part of `feedback`, borrowed, that is about item `index` of `container`, or NULL if
 * it has no such part. Records are matched by key, and other containers by position. */
sn_value *feedback_part_for(sn_value *feedback, const sn_value *container, size_t index);

/* Returns the type of item `index` of a container of type `about`, or TYPE_ANY if it has none. */
sn_type *type_of_item_in(sn_type *about, const sn_value *container, size_t index);

/* Returns feedback with an array turned into the list of its rows, and any other as it is. Sparse
 * feedback counts as its dense form. It fails as type_admit does. */
sn_value *feedback_by_rows(sn_value *feedback);

/* ---- Feedback as words: notes.c. Models read this text, so it is part of their requests. ---- */

/* Appends feedback as prose. A note is itself, a derivative becomes a sentence, and a container
 * becomes a line for each leaf that says something. */
void buffer_feedback(buffer *out, const sn_value *feedback);

/* Returns one note with the prose of all the pieces, end to end. It fails only for memory. */
sn_value *join_all_notes(sn_value *const *pieces, size_t count);

/* Does the same, but drops repeats and puts a blank line between the others. The result remembers
 * its parts, so that a later join can drop their repeats too. */
sn_value *join_distinct_notes(sn_value *const *pieces, size_t count);

/* ---- Joining feedback of any kind: join.c and sum.c ---- */

/* Returns the pieces of feedback on one value of type `about`, joined into one. Derivatives are
 * added, containers are joined item by item, and all else becomes one note, which with `distinct`
 * has no repeats. It fails if a piece is a failure, or if the pieces cannot be joined. */
sn_value *join_feedback(sn_value *const *pieces, size_t count, sn_type *about, bool distinct);

/* Does the same, but takes the pieces, and so may make the result out of one of them. */
sn_value *join_taken_feedback(sn_value *const *pieces, size_t count, sn_type *about, bool distinct);

/* Returns the feedback on a note that stood for a whole tree, from the feedback on that tree: the
 * join of all its leaves. It fails as join_feedback does. */
sn_value *join_feedback_leaves(sn_value *tree, bool distinct);

/* Returns the sum of numbers, arrays and zeros. It is an int if they all are and it fits one, and
 * else a float or an array of floats. It fails if two arrays with axes differ in shape. */
sn_value *sum_derivatives(sn_value *const *terms, size_t count);

#endif
