/* Sweeping over the cells of several arrays together. */
#include "prim/array/sweep.h"

sweep_cursor cursor_over(const extent *space, const extent *array) {
    sweep_cursor cursor = {0};
    /* The array's axes line up with the last of the space's. */
    size_t *strides = cursor.strides + (space->rank - array->rank);
    size_t stride = 1;
    for (size_t remaining = array->rank; remaining > 0; remaining--) {
        size_t axis = remaining - 1;
        if (array->dims[axis] != 1)
            strides[axis] = stride;
        stride *= array->dims[axis];
    }
    return cursor;
}

const sweep_cursor *sweep_add_cursor(sweep *cells, sweep_cursor cursor) {
    sweep_cursor *added = &cells->cursors[cells->cursor_count];
    cells->cursor_count++;
    *added = cursor;
    return added;
}

const sweep_cursor *sweep_add(sweep *cells, extent array) {
    return sweep_add_cursor(cells, cursor_over(&cells->space, &array));
}

/* Moves each cursor so many steps along an axis. `steps` wraps around to go backwards. */
static void move_cursors(sweep *cells, size_t axis, size_t steps) {
    for (size_t i = 0; i < cells->cursor_count; i++)
        cells->cursors[i].cell += cells->cursors[i].strides[axis] * steps;
}

/* It counts as an odometer does: an axis at its end starts again, and the one before it moves. */
void sweep_step(sweep *cells) {
    for (size_t remaining = cells->space.rank; remaining > 0; remaining--) {
        size_t axis = remaining - 1;
        size_t index = cells->index[axis];
        if (index + 1 < cells->space.dims[axis]) {
            cells->index[axis] = index + 1;
            move_cursors(cells, axis, 1);
            return;
        }
        cells->index[axis] = 0;
        move_cursors(cells, axis, -index);
    }
}
