/* The derivative rules of the operations that only move the cells of their first operand about.
 *
 * The rules need not know what an operation does. With the flag `places` it tells where each cell
 * of its result comes from, and tangents and feedback follow those places. Its first operand is
 * then the zero of an array of ints, which only gives the shape. */
#ifndef SN_PRIM_ARRAY_MOVE_H
#define SN_PRIM_ARRAY_MOVE_H

#include "prim/array/op.h"

/* What such an operation reads: the cells of its first operand, or their numbers. */
typedef struct {
    cell_reader cells;
    bool gives_places;
} move_source;

/* Returns the source for a result of this type. */
move_source move_source_of(const sn_eqn *eqn, const sn_value *moved, sn_type *type);

static inline sn_cell read_moved(const move_source *source, size_t number) {
    if (source->gives_places)
        return (sn_cell){.integer = (int64_t)number};
    return read_cell(&source->cells, number);
}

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
