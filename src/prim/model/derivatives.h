/* The derivative rules of lm_call. */
#ifndef SN_PRIM_MODEL_DERIVATIVES_H
#define SN_PRIM_MODEL_DERIVATIVES_H

#include "derive/rule.h"

/* Only what the messages say takes tangents and feedback. Roles and settings take none. */
passage lm_call_passes(const sn_eqn *eqn, size_t operand);

/* Emits the call, and then the same call with the tangents of its messages in their place. */
void lm_call_push(derivation *rule);

/* Emits a critique, the call that answers it, and the reading of that answer. */
void lm_call_pull(derivation *rule);

#endif
