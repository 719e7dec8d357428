/* What the files of the model primitive share. */
#ifndef SN_PRIM_MODEL_H
#define SN_PRIM_MODEL_H

#include "prim/prim.h"

extern sn_prim lm_call_prim, critique_prim, read_notes_prim, changed_messages_prim;

size_t opening_count(const sn_value *messages); /* of the system messages that come first */

/* typed.c: the type of the answer that the params `schema` and `result` describe, and the answer */
sn_type *answer_type(const sn_eqn *eqn);
sn_value *typed_answer(const sn_eqn *eqn, sn_type *type, sn_value *text);

/* critique.c */
void model_push(derivation *d);
void model_pull(derivation *d);

#endif
