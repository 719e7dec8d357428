/* What several transforms ask of an equation, and the control flow that several of them emit.
 *
 * Results are borrowed from the builder's pool, and a failure fails the build. */
#ifndef SN_TRANSFORM_EQUATION_H
#define SN_TRANSFORM_EQUATION_H

#include "ir/builder.h"

/* The first results of an `attempt`: whether its body succeeded, and if not, the message. */
enum { ATTEMPT_SUCCEEDED, ATTEMPT_MESSAGE };

/* Whether an equation is a while loop, the one construct that has a condition beside its body. */
static inline bool has_loop_condition(const sn_eqn *eqn) {
    return eqn->prim->control == CONTROL_WHILE;
}

/* Whether sub-program `sub` is the condition of a while loop. */
static inline bool is_loop_condition(const sn_eqn *eqn, size_t sub) {
    return has_loop_condition(eqn) && sub == WHILE_SUB_CONDITION;
}

/* Whether an equation is an `attempt`. */
static inline bool is_attempt_eqn(const sn_eqn *eqn) {
    return eqn->prim->control == CONTROL_ATTEMPT;
}

/* Whether an equation is a `fixpoint`. */
static inline bool is_fixpoint_eqn(const sn_eqn *eqn) {
    return eqn->prim->control == CONTROL_FIXPOINT;
}

/* Returns the index of an equation in its program. */
static inline size_t equation_index(const sn_eqn *eqn) { return (size_t)(eqn - eqn->code->eqns); }

/* Returns the values among all an equation's operands that are not for its sub-programs' extras. */
static inline values without_extras(const sn_eqn *eqn, values operands) {
    return values_slice(operands, 0, eqn->own_count);
}

/* Returns the values from index `from` to the end. */
static inline values values_from(values sequence, size_t from) {
    return values_slice(sequence, from, sequence.count);
}

/* Returns how many of a control equation's results there are up to the last one that its body
 * gives. Any after those come from the condition of a while loop. */
size_t body_result_count(const sn_eqn *eqn);

/* Returns what a derivative can pass through an operand of an equation that it does not enter. */
passage operand_passage(const sn_eqn *eqn, size_t operand);

/* Ends a builder, and returns a program whose arguments and results are flat tuples. */
sn_ir *end_flat_program(sn_builder *builder, values outputs);

/* Does what emit_control does, for sub-programs with other inputs or outputs than the old ones. The
 * rules of a custom function would not fit them, so it becomes a plain call of its body. */
values emit_reshaped_control(sn_builder *builder, const sn_eqn *eqn, values operands, values subs,
                             size_t carries);

#endif
