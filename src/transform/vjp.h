/* A pullback as two programs, so that feedback may arrive long after the result. */
#ifndef SN_TRANSFORM_VJP_H
#define SN_TRANSFORM_VJP_H

#include "value/value.h"

/* The residuals are the values of the forward pass that the backward pass needs. */
typedef struct {
    sn_ir *forward;  /* args -> (result, residuals) */
    sn_ir *backward; /* (residuals, feedback on the result) -> feedback on the inputs */
} vjp_pair;

/* The places in the tuple that the forward program returns. */
enum { VJP_RESULT, VJP_RESIDUALS };

/* Does what sn_vjp does. `options` may be NULL. Returns NULL after filling `passes`, whose two
 * programs the caller then owns, or else a failure, and then `passes` is untouched. */
sn_value *vjp_split(sn_ir *ir, const sn_pullback_options *options, vjp_pair *passes);

/* Releases both programs, and zeroes the pair. It accepts a zeroed pair. */
void vjp_pair_free(vjp_pair *passes);

#endif
