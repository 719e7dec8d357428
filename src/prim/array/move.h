/* The derivative rules of the operations that only move the cells of their first operand about.
 *
 * The rules need not know what an operation does. Applied to an array of the cells' numbers, it
 * tells where each cell of its result comes from, and tangents and feedback follow those places. */
#ifndef SN_PRIM_ARRAY_MOVE_H
#define SN_PRIM_ARRAY_MOVE_H

#include "prim/array/op.h"

/* Moves the first operand's tangent as the operation moves its cells. */
void move_push(derivation *rule);

/* Gives each cell of the first operand the sum of the feedback on its copies. */
void move_pull(derivation *rule);

/* Both rules, for the initialiser of an sn_prim. */
#define MOVE_RULES .push = move_push, .pull = move_pull

/* ---- What such rules emit. Each result is borrowed from the builder. ---- */

extern number_op iota_op;
extern number_op slice_op;

/* Returns an array with the extent of `like`, whose cells are 0, 1, ... */
sn_value *emit_cell_numbers(sn_builder *builder, sn_value *like);

/* Returns feedback on `about`, whose cell i is cell `places[i]` of `feedback`. */
sn_value *emit_pick(sn_builder *builder, sn_value *feedback, sn_value *places, sn_value *about);

/* Returns feedback on `about`, in which cell i of `feedback` is added to cell `places[i]`. */
sn_value *emit_scatter_add(sn_builder *builder, sn_value *feedback, sn_value *places,
                           sn_value *about);

#endif
