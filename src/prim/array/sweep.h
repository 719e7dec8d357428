/* A sweep visits each cell of an extent in row-major order, and meanwhile keeps its place in some
 * arrays that are laid over that extent:
 *
 *     sweep cells = {.space = extent_of(type)};
 *     const sweep_cursor *place = sweep_add(&cells, number_extent(operand));
 *     for (size_t i = 0; i < count; i++) {
 *         out[i] = read_cell(&reader, place->cell);
 *         sweep_step(&cells);
 *     } */
#ifndef SN_PRIM_ARRAY_SWEEP_H
#define SN_PRIM_ARRAY_SWEEP_H

#include "prim/array/extent.h"

/* A place in one array. */
typedef struct {
    size_t cell; /* The number of the array's cell that the sweep is at. */
    /* How far a step along each axis of the space moves `cell`. It is 0 along an axis that the
     * array is broadcast over, and it wraps around to go backwards. */
    size_t strides[MAX_RANK];
} sweep_cursor;

enum { MAX_SWEEP_CURSORS = 4 };

/* It starts zeroed but for `space`. It must stay where it is once it has given out a cursor. */
typedef struct {
    extent space;
    size_t index[MAX_RANK]; /* Where it is along each axis of the space. */
    size_t cursor_count;
    sweep_cursor cursors[MAX_SWEEP_CURSORS];
} sweep;

/* Returns a cursor at the first cell of an array that broadcasts to `space`. */
sweep_cursor cursor_over(const extent *space, const extent *array);

/* Adds a copy of a cursor to a sweep that has not started, and returns the copy, which it moves. */
const sweep_cursor *sweep_add_cursor(sweep *cells, sweep_cursor cursor);

/* Does the same with a cursor for an array that broadcasts to the sweep's space. */
const sweep_cursor *sweep_add(sweep *cells, extent array);

/* Moves on to the next cell. After the last it returns to the first. */
void sweep_step(sweep *cells);

#endif
