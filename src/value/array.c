/* Dense arrays as values: making them, and taking them apart by rows. */
#include "value/repr.h"
#include "value/type.h"
#include <string.h>

sn_value *sn_array(sn_type *type, const sn_cell *cells) {
    if (!type_is(type, SN_TYPE_ARRAY))
        return failed(type) ? retain(type)
                            : sn_fail(SN_FAULT_TYPE, "%s is no array type", SHOW(type));
    size_t count = 1, size = sizeof(sn_cell);
    bool huge = false;
    for (size_t axis = 0; axis < type_rank(type); axis++)
        huge |= __builtin_mul_overflow(count, type_dim(type, axis), &count);
    sn_value *array =
        huge || __builtin_mul_overflow(count, size, &size) ? NULL : value_new(SN_ARRAY, size);
    if (!array)
        return out_of_memory();
    array->length = count;
    array->aux = type;
    if (cells)
        memcpy(array->cells, cells, size);
    else
        memset(array->cells, 0, size);
    return array;
}

const sn_cell *sn_cells(const sn_value *array) {
    return array && array->kind == SN_ARRAY ? array->cells : NULL;
}

sn_type *type_with_cell(sn_type *type, sn_type *cell) {
    size_t dims[MAX_RANK];
    for (size_t axis = 0; axis < type_rank(type); axis++)
        dims[axis] = type_dim(type, axis);
    return type_is(type, SN_TYPE_ARRAY) ? type_array(cell, dims, type_rank(type)) : cell;
}

sn_value *array_row(sn_value *array, size_t index) {
    size_t step = array->length / type_dim(array->aux, 0);
    return sn_array(type_row(array->aux), array->cells + index * step);
}

static bool copy_cells(sn_type *to, sn_cell *out, sn_type *from, const sn_cell *in, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = to == TYPE_FLOAT && from != TYPE_FLOAT ? (sn_cell){.real = (double)in[i].integer}
                                                        : in[i];
    return from->detail <= to->detail; /* bool, int, float: never narrows */
}

/* Fills the `count` cells that the axes from `axis` on span. */
static bool fill(sn_type *type, size_t axis, sn_value *rows, sn_cell *out, size_t count) {
    size_t rank = type_rank(type) - axis;
    if (is_zero(rows))
        return true;
    if (rows->kind == SN_ARRAY) {
        for (size_t i = 0; i < rank; i++)
            if (type_dim(rows->aux, i) != type_dim(type, axis + i))
                return false;
        return type_rank(rows->aux) == rank &&
               copy_cells(type_cell(type), out, type_cell(rows->aux), rows->cells, count);
    }
    if (!rank)
        return rows->kind >= SN_BOOL && rows->kind <= SN_FLOAT &&
               copy_cells(type_cell(type), out, sn_type_of(rows), &(sn_cell){rows->integer}, 1);
    if (!is_container(rows) || rows->length != type_dim(type, axis))
        return false;
    for (size_t i = 0; i < rows->length; i++)
        if (!fill(type, axis + 1, rows->items[i], out + i * (count / rows->length),
                  count / rows->length))
            return false;
    return true;
}

sn_value *array_from(sn_type *type, sn_value *rows) {
    sn_value *array = failed(rows) ? retain(rows) : sn_array(type, NULL);
    if (failed(array) || fill(type, 0, rows, array->cells, array->length))
        return array;
    release(array);
    return sn_fail(SN_FAULT_TYPE, "expected %s, got %s", SHOW(type),
                   SHOW(rows->kind == SN_ARRAY ? rows->aux : rows));
}
