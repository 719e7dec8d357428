/* Scaling feedback, and what it shares with the other operations that only derivatives emit.
 *
 * Each of those has feedback for its first operand, and gives feedback on a value whose type is its
 * param `about`. The feedback may be a derivative, a zero or a note. */
#ifndef SN_PRIM_ARRAY_SCALE_H
#define SN_PRIM_ARRAY_SCALE_H

#include "prim/array/op.h"

/* Returns `feedback` times `factor`, as feedback about a type, borrowed from the builder. A note
 * passes unless the factor is false. A factor that is a zero lets only notes pass. */
sn_value *emit_scale(sn_builder *builder, sn_value *feedback, sn_value *factor, sn_type *about);

/* The `type` rule of such an operation. It only counts the operands, and the run checks them. */
sn_value *feedback_op_type(const sn_eqn *eqn, sn_value *const *in);

/* Returns the type of the derivative that such an equation gives: `about`, with float cells. */
sn_type *derivative_type(const sn_eqn *eqn);

/* Returns the result of such an equation for feedback that is not numeric. A zero gives a zero, and
 * a note passes as it is. */
sn_value *pass_feedback(const sn_eqn *eqn, sn_value *feedback);

#endif
