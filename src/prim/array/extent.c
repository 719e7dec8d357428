/* Extents: measuring, broadcasting, reading and showing them. */
#include "prim/array/extent.h"
#include <stdio.h>

extent extent_of(const sn_type *type) {
    extent shape = {.rank = type_rank(type), .is_array = type_is(type, SN_TYPE_ARRAY)};
    for (size_t axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = type_dim(type, axis);
    return shape;
}

/* A later axis of size 0 still makes the count 0. */
size_t extent_cells(const extent *shape) {
    size_t count = 1;
    for (size_t axis = 0; axis < shape->rank; axis++) {
        if (__builtin_mul_overflow(count, shape->dims[axis], &count))
            count = SIZE_MAX;
    }
    return count;
}

size_t extent_span(const extent *shape, size_t from, size_t to) {
    size_t count = 1;
    for (size_t axis = from; axis < to; axis++)
        count *= shape->dims[axis];
    return count;
}

/* An empty axis counts as one of size 1 here, so that it cannot hide a huge one. */
static bool is_too_large(const extent *shape) {
    extent filled = *shape;
    for (size_t axis = 0; axis < filled.rank; axis++)
        filled.dims[axis] = max_size(filled.dims[axis], 1);
    return extent_cells(&filled) > MAX_CELLS;
}

sn_type *extent_type(const extent *shape, sn_type *cell) {
    if (is_too_large(shape))
        return sn_fail(SN_FAULT_VALUE, "the shape %s has more than %d cells", SHOW_EXTENT(shape),
                       MAX_CELLS);
    if (!shape->is_array)
        return cell;
    return type_array(cell, shape->dims, shape->rank);
}

bool same_dims(const extent *a, const extent *b) {
    if (a->rank != b->rank)
        return false;
    for (size_t axis = 0; axis < a->rank; axis++) {
        if (a->dims[axis] != b->dims[axis])
            return false;
    }
    return true;
}

/* The last axes line up, and an axis of size 1 stretches to the other's size. */
bool extent_broadcast(extent *shape, const extent *other) {
    const extent *longer = shape;
    const extent *shorter = other;
    if (shape->rank < other->rank) {
        longer = other;
        shorter = shape;
    }

    extent both = *longer;
    size_t *shared_dims = both.dims + (longer->rank - shorter->rank);
    for (size_t axis = 0; axis < shorter->rank; axis++) {
        size_t dim = shorter->dims[axis];
        if (shared_dims[axis] == 1)
            shared_dims[axis] = dim;
        else if (dim != 1 && dim != shared_dims[axis])
            return false;
    }
    both.is_array = shape->is_array || other->is_array;
    *shape = both;
    return true;
}

sn_value *missing_axis(const extent *shape, int64_t axis) {
    if (axis >= 0 && (size_t)axis < shape->rank)
        return NULL;
    return sn_fail(SN_FAULT_VALUE, "the shape %s has no axis %lld", SHOW_EXTENT(shape),
                   (long long)axis);
}

/* Returns false unless `dims` is a short enough container of ints that are not negative. */
static bool read_dims(const sn_value *dims, extent *shape) {
    if (dims == NULL || !is_container(dims) || dims->length > MAX_RANK)
        return false;
    for (size_t axis = 0; axis < dims->length; axis++) {
        const sn_value *dim = dims->items[axis];
        if (dim->kind != SN_INT || dim->integer < 0)
            return false;
        shape->dims[axis] = (size_t)dim->integer;
    }
    shape->rank = dims->length;
    return true;
}

sn_value *read_extent_param(const sn_value *params, const char *name, extent *shape) {
    *shape = (extent){.is_array = true};
    const sn_value *dims = sn_field(params, name);
    if (read_dims(dims, shape))
        return NULL;

    short_repr given = {.text = "missing"};
    if (dims != NULL)
        given = short_repr_of(dims);
    return sn_fail(SN_FAULT_VALUE, "%s must be at most %d ints, none negative, not %s", name,
                   MAX_RANK, given.text);
}

short_repr short_repr_of_extent(const extent *shape) {
    enum { ROOM_FOR_ONE_MORE = 32 }; /* For the longest size, and the end of the tuple. */
    short_repr shown = {.text = "("};
    size_t room = sizeof shown.text;
    size_t used = 1;
    for (size_t axis = 0; axis < shape->rank && used < room - ROOM_FOR_ONE_MORE; axis++) {
        const char *separator = axis > 0 ? ", " : "";
        used +=
            (size_t)snprintf(shown.text + used, room - used, "%s%zu", separator, shape->dims[axis]);
    }
    const char *closing = shape->rank == 1 ? ",)" : ")";
    snprintf(shown.text + used, room - used, "%s", closing);
    return shown;
}
