/* The shapes of arrays, and broadcasting. */
#include "prim/array/number.h"
#include <stdio.h>

extent extent_of(const sn_type *type) {
    extent e = {.rank = type_rank(type), .is_array = type_is(type, SN_TYPE_ARRAY)};
    for (size_t axis = 0; axis < e.rank; axis++)
        e.dims[axis] = type_dim(type, axis);
    return e;
}

size_t extent_cells(const extent *e) {
    size_t count = 1;
    for (size_t axis = 0; axis < e->rank; axis++)
        if (__builtin_mul_overflow(count, e->dims[axis], &count))
            count = SIZE_MAX;
    return count;
}

sn_type *extent_type(const extent *e, sn_type *cell) {
    extent filled = *e; /* an empty axis must not hide a huge one */
    for (size_t axis = 0; axis < e->rank; axis++)
        filled.dims[axis] += !e->dims[axis];
    if (extent_cells(&filled) > MAX_CELLS)
        return sn_fail(SN_FAULT_VALUE, "the shape %s has more than %d cells", SHOW_EXTENT(*e),
                       MAX_CELLS);
    return e->is_array ? type_array(cell, e->dims, e->rank) : cell;
}

bool extent_broadcast(extent *e, extent other) {
    extent both = e->rank < other.rank ? other : *e;
    const extent *shorter = e->rank < other.rank ? e : &other;
    for (size_t axis = 0; axis < shorter->rank; axis++) {
        size_t *dim = &both.dims[both.rank - shorter->rank + axis], given = shorter->dims[axis];
        if (*dim == 1)
            *dim = given;
        else if (given != 1 && given != *dim)
            return false;
    }
    both.is_array = e->is_array || other.is_array;
    *e = both;
    return true;
}

short_repr extent_brief(extent e) {
    short_repr shown = {"("};
    size_t used = 1, room = sizeof shown.text;
    for (size_t axis = 0; axis < e.rank && used < room - 32; axis++)
        used +=
            (size_t)snprintf(shown.text + used, room - used, axis ? ", %zu" : "%zu", e.dims[axis]);
    snprintf(shown.text + used, room - used, e.rank == 1 ? ",)" : ")");
    return shown;
}

void sweep_add(sweep *s, extent array) {
    size_t *strides = s->strides[s->streams++] + s->space.rank - array.rank, stride = 1;
    for (size_t axis = array.rank; axis--; stride *= array.dims[axis])
        strides[axis] = array.dims[axis] == 1 ? 0 : stride;
}

void sweep_step(sweep *s) {
    for (size_t axis = s->space.rank; axis--;) {
        bool wraps = ++s->index[axis] == s->space.dims[axis];
        for (size_t i = 0; i < s->streams; i++)
            s->at[i] += s->strides[i][axis] * (wraps ? 1 - s->space.dims[axis] : 1);
        if (!wraps)
            return;
        s->index[axis] = 0;
    }
}

sn_type *number_type(sn_value *operand) {
    if (is_zero(operand))
        return type_is_number(type_cell(operand->aux)) ? operand->aux : TYPE_FLOAT;
    sn_type *type = sn_type_of(operand), *about = type_primal(type);
    /* A derivative with respect to an int is a float. */
    bool derivative = about != type && type_is_number(type_cell(about));
    return derivative ? type_with_cell(about, TYPE_FLOAT) : about;
}

sn_type *widest_cell(sn_type *least, sn_value *const *in, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sn_type *cell = type_cell(number_type(in[i]));
        least = type_is_number(cell) && cell->detail > least->detail ? cell : least;
    }
    return least;
}

sn_value *broadcast_all(extent *space, sn_value *const *in, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!extent_broadcast(space, number_extent(in[i])))
            return sn_fail(SN_FAULT_VALUE, "the shapes %s and %s do not broadcast together",
                           SHOW_EXTENT(*space), SHOW_EXTENT(number_extent(in[i])));
    return NULL;
}
