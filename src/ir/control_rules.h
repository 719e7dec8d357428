/* Checks that the rules of the control primitives share. Nothing outside this folder includes it.
 */
#ifndef SN_IR_CONTROL_RULES_H
#define SN_IR_CONTROL_RULES_H

#include "ir/control.h"

/* Returns the `in_shape` of a sub-program. If `sub` is NULL or no program, it returns a failure
 * that starts with `role`. */
NEVER_NULL sn_value *control_sub_in_shape(sn_value *sub, const char *role);

/* The `shape` rule of a primitive whose operands are the arguments of its param `body`. */
NEVER_NULL sn_value *control_body_shape(sn_value *params);

/* Returns NULL if the equation has `count` sub-programs, or else a failure. */
sn_value *control_check_sub_count(const sn_eqn *eqn, size_t count);

/* For control_check_operands: each argument gets a whole operand. */
#define ALL_OPERANDS_WHOLE SIZE_MAX

/* Returns NULL if the operands `in` suit the arguments of sub-program `sub`, or else a failure. The
 * first `whole_count` arguments get a whole operand, and the rest get one row of theirs. */
sn_value *control_check_operands(const sn_eqn *eqn, size_t sub, sn_value *const *in,
                                 size_t whole_count);

/* Returns a new list with the type of each output. It fails only for memory. */
NEVER_NULL sn_value *control_output_types(const code *program);

#endif
