/* Derivative rules for a primitive that feedback cannot be traced through part by part. It passes
 * as a note, which is feedback in prose. */
#ifndef SN_PRIM_NOTE_H
#define SN_PRIM_NOTE_H

#include "derive/rule.h"

/* Returns `feedback` as a note, borrowed from the builder. A zero or a note comes back as it is,
 * and then nothing is emitted. */
sn_value *emit_note(sn_builder *builder, sn_value *feedback);

/* A `push` rule: each result gets one note that joins the operands' tangents. */
void push_as_note(derivation *rule);

/* A `pull` rule: each operand gets the feedback on all the results, as one note. */
void pull_as_note(derivation *rule);

/* Both rules, for the initialiser of an sn_prim. */
#define NOTE_RULES .push = push_as_note, .pull = pull_as_note

#endif
