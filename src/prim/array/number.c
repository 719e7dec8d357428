/* The types of operands as numbers. */
#include "prim/array/number.h"

bool is_single_number(const sn_value *value) {
    if (value->kind == SN_ARRAY)
        return array_rank(value) == 0;
    return is_plain_number(value);
}

sn_type *number_type(sn_value *operand) {
    if (is_zero(operand)) {
        sn_type *about = carried_type(operand);
        if (type_is_number(type_cell(about)))
            return about;
        return TYPE_FLOAT;
    }

    sn_type *type = sn_type_of(operand);
    sn_type *about = type_primal(type);
    /* A derivative is a float, even with respect to an int. */
    if (about != type && type_is_number(type_cell(about)))
        return type_with_cell(about, TYPE_FLOAT);
    return about;
}

sn_type *widest_cell(sn_type *least, sn_value *const *in, size_t count) {
    sn_type *widest = least;
    for (size_t i = 0; i < count; i++) {
        sn_type *cell = number_cell_type(in[i]);
        if (type_is_number(cell) && cell->tag > widest->tag)
            widest = cell;
    }
    return widest;
}

sn_value *broadcast_all(extent *space, sn_value *const *in, size_t count) {
    for (size_t i = 0; i < count; i++) {
        extent operand = number_extent(in[i]);
        if (!extent_broadcast(space, &operand))
            return sn_fail(SN_FAULT_VALUE, "the shapes %s and %s do not broadcast together",
                           SHOW_EXTENT(space), SHOW_EXTENT(&operand));
    }
    return NULL;
}

sn_value *number_from_cell(const sn_type *type, sn_cell cell) {
    if (type == TYPE_FLOAT)
        return sn_float(cell.real);
    if (type == TYPE_INT)
        return sn_int(cell.integer);
    return sn_bool(cell.integer != 0);
}
