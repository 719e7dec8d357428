/* Recording equations. ir/builder.h says who owns what, and how failures are kept.
 *
 * Each emit function appends one equation, and returns a tracer for each of its results. It fails
 * the build if a rule of the primitive refuses the operands or the params. `params` is a record, or
 * NULL for none. Most callers want emit, emit_one or emit_copy. */
#ifndef SN_IR_EMIT_H
#define SN_IR_EMIT_H

#include "ir/equation.h"
#include "value/pool.h"

/* ---- New equations ---- */

/* Records `prim` on these operands. A primitive with a `shape` rule gets one for each hole. */
values emit(sn_builder *builder, sn_prim *prim, values in, sn_value *params);

/* Does what emit does, and returns the first result. */
static inline sn_value *emit_one(sn_builder *builder, sn_prim *prim, values in, sn_value *params) {
    return values_get(emit(builder, prim, in, params), 0);
}

/* Records `prim` on a tree of operands, as sn_bind takes them. */
values emit_tree(sn_builder *builder, sn_prim *prim, sn_value *tree, sn_value *params);

/* Records a switch that gives one of two sequences of values, by the bool `flag`. */
values emit_choice(sn_builder *builder, sn_value *flag, values if_false, values if_true);

/* Does what sn_bind does with a builder. Unlike the others it returns a tree for the caller to own,
 * and it returns a failure without keeping it, so that the trace can go on. */
sn_value *bind_traced(sn_builder *builder, sn_prim *prim, sn_value *tree, sn_value *params);

/* ---- Equations after the pattern of another ---- */

/* Records an equation of a finished program as it is, and runs none of its rules. `in` has a value
 * of the same type for each operand, the extras of its sub-programs included. */
values emit_copy(sn_builder *builder, const sn_eqn *eqn, values in);

/* Records an equation with the `prim`, `params`, `in_shape`, `overlaps` and `rowwise` of `like`,
 * which needs no other field. `in` has only its own operands: the extras of its sub-programs get
 * their defaults. `types` is the tree of the results' types, or NULL to ask the `type` rule. */
values emit_as(sn_builder *builder, const sn_eqn *like, values in, sn_value *types);

/* Records a control equation like `like`, with the programs `subs` in place of its sub-programs.
 * `in` has only its own operands. For a loop, `carries` is its new number of carries. Those that
 * a fixpoint gains are no part of its state. */
values emit_control(sn_builder *builder, const sn_eqn *like, values in, values subs,
                    size_t carries);

/* For the parser and the verifier: records an equation like `like` on a tree of operands, with the
 * tree `types` for its results, and fails unless the `type` rule agrees. It runs no host code, so
 * it believes the types of a host primitive.
 *
 * Without a `shape` rule, each leaf of `tree` is an operand. So to pass a container or none as one
 * constant, put a hole there that has it as its hole_constant. */
values emit_checked(sn_builder *builder, const sn_eqn *like, sn_value *tree, sn_value *types);

/* Returns a copy of `leaves` with the hole_constant of each hole in the hole's place. */
values builder_unwrap_constants(sn_builder *builder, values leaves);

/* ---- Locations ---- */

/* Gives the equations that follow the source line and the tags of `eqn`. */
void builder_locate_at(sn_builder *builder, const sn_eqn *eqn);

#endif
