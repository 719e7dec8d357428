/* Dense arrays as values: making them, and taking them apart by rows. */
#include "value/repr.h"
#include "value/type.h"
#include <string.h>

sn_value *sn_array(sn_type *type, const sn_cell *cells) {
    if (failed(type))
        return retain(type);
    if (!type_is(type, SN_TYPE_ARRAY))
        return sn_fail(SN_FAULT_TYPE, "%s is no array type", SHOW(type));

    size_t cell_count = 1;
    for (size_t axis = 0; axis < type_rank(type); axis++) {
        if (__builtin_mul_overflow(cell_count, type_dim(type, axis), &cell_count))
            return out_of_memory();
    }
    size_t size;
    if (__builtin_mul_overflow(cell_count, sizeof(sn_cell), &size))
        return out_of_memory();

    sn_value *array = value_new(SN_ARRAY, size);
    if (array == NULL)
        return out_of_memory();
    array->length = cell_count;
    array->type = type;
    if (cells != NULL)
        memcpy(array->cells, cells, size);
    else
        memset(array->cells, 0, size);
    return array;
}

const sn_cell *sn_cells(const sn_value *array) {
    if (array == NULL || array->kind != SN_ARRAY)
        return NULL;
    return array->cells;
}

sn_value *array_row(sn_value *array, size_t index) {
    size_t cells_per_row = array->length / array_dim(array, 0);
    return sn_array(type_row(array->type), array->cells + index * cells_per_row);
}

/* ---- Filling an array from rows ---- */

/* The cells of an array that is being filled, which its axes from `axis` on span. */
typedef struct {
    sn_type *type; /* That of the whole array. */
    size_t axis;
    sn_cell *cells;
    size_t cell_count;
} array_part;

/* Copies cells of type `source_cell` into the part. Returns false if they would become narrower. */
static bool copy_cells(array_part part, const sn_type *source_cell, const sn_cell *source) {
    const sn_type *cell = type_cell(part.type);
    if (source_cell->tag > cell->tag)
        return false;

    bool becomes_float = cell == TYPE_FLOAT && source_cell != TYPE_FLOAT;
    for (size_t i = 0; i < part.cell_count; i++) {
        if (becomes_float)
            part.cells[i].real = (double)source[i].integer;
        else
            part.cells[i] = source[i];
    }
    return true;
}

static bool fill_from_array(array_part part, const sn_value *source) {
    size_t rank = type_rank(part.type) - part.axis;
    if (array_rank(source) != rank)
        return false;
    for (size_t axis = 0; axis < rank; axis++) {
        if (array_dim(source, axis) != type_dim(part.type, part.axis + axis))
            return false;
    }
    return copy_cells(part, array_cell_type(source), source->cells);
}

static bool fill_from_number(array_part part, sn_value *source) {
    if (!is_plain_number(source))
        return false;
    /* A float has the same bits in a value as in a cell, so this copies any number. */
    sn_cell cell = {.integer = source->integer};
    return copy_cells(part, sn_type_of(source), &cell);
}

/* Fills a part whose cells are all 0. Returns false if `source` does not suit it. */
static bool fill(array_part part, sn_value *source) {
    if (is_zero(source))
        return true;
    if (source->kind == SN_ARRAY)
        return fill_from_array(part, source);
    if (part.axis == type_rank(part.type))
        return fill_from_number(part, source);
    if (!is_container(source) || source->length != type_dim(part.type, part.axis))
        return false;

    for (size_t i = 0; i < source->length; i++) {
        size_t cells_per_row = part.cell_count / source->length;
        array_part row = {.type = part.type,
                          .axis = part.axis + 1,
                          .cells = part.cells + i * cells_per_row,
                          .cell_count = cells_per_row};
        if (!fill(row, source->items[i]))
            return false;
    }
    return true;
}

sn_value *array_from(sn_type *type, sn_value *rows) {
    if (failed(rows))
        return retain(rows);
    sn_value *array = sn_array(type, NULL);
    if (failed(array))
        return array;

    array_part whole = {.type = type, .cells = array->cells, .cell_count = array->length};
    if (fill(whole, rows))
        return array;

    release(array);
    const sn_value *shown = rows->kind == SN_ARRAY ? rows->type : rows;
    return sn_fail(SN_FAULT_TYPE, "expected %s, got %s", SHOW(type), SHOW(shown));
}
