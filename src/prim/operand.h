/* Checking the operands of a primitive. A `type` rule sees tracers and constants, and an `eval`
 * rule sees values. What is here works for both. */
#ifndef SN_PRIM_OPERAND_H
#define SN_PRIM_OPERAND_H

#include "ir/ir.h"

/* Returns NULL if the operand at `position` is of this type or, as a tracer, may be. Otherwise it
 * returns a failure that names the operand. */
sn_value *wrong_type(sn_value *const *in, size_t position, sn_type *type);

/* Returns what a message shows for an operand, borrowed: a tracer's type, or else the value. */
const sn_value *shown_operand(const sn_value *operand);

/* Returns the advice that ends a message about an operand of the wrong type. It is "" unless that
 * type is an optional. */
const char *advice_for_type(const sn_type *type);

/* Whether an equation's first result has an open type. It has when a derivative applies the
 * primitive to tangents or feedback, and then any operand may be a zero or a note. It is not for
 * `type` rules, since the equation must be part of a program. */
static inline bool works_on_feedback(const sn_eqn *eqn) {
    return type_is_open(eqn_result_type(eqn, 0));
}

#endif
