/* The primitives that transforms emit. Each is shown as its name, (operands) and {params}. */
#ifndef SN_DERIVE_PRIMITIVES_H
#define SN_DERIVE_PRIMITIVES_H

#include "ir/ir.h"

/* ---- On feedback: feedback_prims.c ---- */

/* The `type` rule of a primitive that gives feedback about the type in its param "about". It fails
 * unless that param is a type. */
sn_value *feedback_type(const sn_eqn *eqn, sn_value *const *operands);

/* join (feedback...) {about, distinct}: the pieces, joined as join_feedback does. */
extern sn_prim join_prim;

/* spread (feedback, value) {about, whole, shallow}: the feedback in the shape of the value, so that
 * a note on a list becomes that note for each of its items. With `whole`, such a note stays one
 * note. With `shallow`, a list of the right length stays as it is, whatever its items are. */
extern sn_prim spread_prim;

/* steer (decision, feedback...) {about, loop}: a note for the value that chose a branch or ended a
 * loop, from the feedback on what came of that decision. */
extern sn_prim steer_prim;

/* same_feedback (feedback..., feedback...) {shortcut}: whether the first half of the operands says
 * what the second does. With `shortcut` the answer only saves work, so false is always safe. */
extern sn_prim same_feedback_prim;

/* ---- On lists of rows: row_prims.c ---- */

/* count_rows (lists...): their length. They must have one length, and all have keys or none. */
extern sn_prim count_rows_prim;

/* fill_rows (value, list): a container like the list, with the value in each row. */
extern sn_prim fill_rows_prim;

/* last_row (list): its last row, or a zero if it has none. */
extern sn_prim last_row_prim;

/* join_rows (list) {about, reverse, distinct}: the join of the feedback in all the rows. */
extern sn_prim join_rows_prim;

#endif
