/* Derivative rules for a selection: a primitive that takes some items out of a list, which is its
 * first operand. Its other operands say which, and only steer. */
#ifndef SN_PRIM_LIST_SELECTION_H
#define SN_PRIM_LIST_SELECTION_H

#include "prim/list/list.h"

/* Lets everything pass through the list, and only steering through the other operands. */
passage selection_passes(const sn_eqn *eqn, size_t operand);

/* Makes the same selection from the list's tangent. A selection from text gets a note. */
void selection_push(derivation *rule);

/* Sends the feedback on each chosen item back to that item's place. A text, and the operands that
 * steer, get all the feedback as a note. */
void selection_pull(derivation *rule);

/* All three, for the initialiser of an sn_prim. */
#define SELECTION_RULES .passes = selection_passes, .push = selection_push, .pull = selection_pull

#endif
