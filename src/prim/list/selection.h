/* Derivative rules for a selection: a primitive that takes some items out of a list, which is its
 * first operand. Its other operands say which, and only steer. */
#ifndef SN_PRIM_LIST_SELECTION_H
#define SN_PRIM_LIST_SELECTION_H

#include "prim/list/list.h"

/* Lets everything pass through the list, and only steering through the other operands. */
passage selection_passes(const sn_eqn *eqn, size_t operand);

/* Makes the same selection from the list's tangent. A selection from text gets a note. */
void selection_push(derivation *rule);

/* Those two, for the initialiser of an sn_prim. */
#define SELECTION_RULES .passes = selection_passes, .push = selection_push

/* Sends the feedback on each chosen item back to that item's place, by an equation of `scatter`.
 * `where` is like the selection's operands, and those after the list tell `scatter` the places. A
 * text, and the operands that steer, get all the feedback as a note. */
void selection_pull(derivation *rule, sn_prim *scatter, values where);

/* ---- What those rules emit: scatter.c ---- */

/* places (list): 0, 1, ... for its items. A note in a list's place has none. */
extern sn_prim places_prim;

/* scatter (feedback, places, list) {about}: feedback on the list, from that on some of its items.
 * `places` is a list of indexes, or one index. */
extern sn_prim scatter_prim;

/* scatter_span (feedback, start, stop, list) {about}: the same, from that on list[start:stop]. */
extern sn_prim scatter_span_prim;

#endif
