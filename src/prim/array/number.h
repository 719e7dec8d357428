/* The operands of the primitives on numbers. In a run each is a plain number, an array, or a zero,
 * all of whose cells are 0. Where only a type is asked for, it may also be a tracer. */
#ifndef SN_PRIM_ARRAY_NUMBER_H
#define SN_PRIM_ARRAY_NUMBER_H

#include "prim/array/extent.h"
#include "prim/prim.h"

/* ---- Types ---- */

/* Whether a value is a plain number or an array of rank 0. */
bool is_single_number(const sn_value *value);

/* Returns the type that an operand has as a number. Feedback on numbers counts as floats of their
 * extent. An operand that is no number has its own type. */
sn_type *number_type(sn_value *operand);

/* Returns the type of each cell of that type. */
static inline sn_type *number_cell_type(sn_value *operand) {
    return type_cell(number_type(operand));
}

/* Returns the extent of that type. */
static inline extent number_extent(sn_value *operand) { return extent_of(number_type(operand)); }

/* Returns the widest among the cell type `least` and those of `count` operands. From narrow to wide
 * they are bool, int and float. */
sn_type *widest_cell(sn_type *least, sn_value *const *in, size_t count);

/* Grows `space` so that `count` operands broadcast to it. Returns NULL or a failure. */
sn_value *broadcast_all(extent *space, sn_value *const *in, size_t count);

/* ---- Reading cells. These are inline, since kernels call them for each cell. ---- */

typedef enum {
    AS_STORED, /* Each cell as it is. A caller that reads `.integer` knows that it is no float. */
    AS_FLOATS  /* Ints and bools become floats. */
} cell_reading;

/* Returns the way to read operands for a computation in this cell type. */
static inline cell_reading reading_for(const sn_type *cell_type) {
    if (cell_type == TYPE_FLOAT)
        return AS_FLOATS;
    return AS_STORED;
}

/* Returns the one cell of a bool, an int or a float. */
static inline sn_cell plain_number_cell(const sn_value *number, cell_reading reading) {
    if (number->kind == SN_FLOAT)
        return (sn_cell){.real = number->real};
    if (reading == AS_FLOATS)
        return (sn_cell){.real = (double)number->integer};
    return (sn_cell){.integer = number->integer};
}

/* A view of one operand's cells, which borrows them. */
typedef struct {
    const sn_cell *cells; /* An array's, or NULL if each cell is `only`. */
    sn_cell only;
    bool makes_floats; /* Whether the array holds ints or bools that are to be read as floats. */
} cell_reader;

/* Returns a reader for a plain number, an array or a zero. */
static inline cell_reader cells_of(const sn_value *operand, cell_reading reading) {
    if (is_zero(operand))
        return (cell_reader){0}; /* The int 0 and the float 0 have the same bits. */
    if (operand->kind != SN_ARRAY)
        return (cell_reader){.only = plain_number_cell(operand, reading)};
    bool makes_floats = reading == AS_FLOATS && array_cell_type(operand) != TYPE_FLOAT;
    return (cell_reader){.cells = operand->cells, .makes_floats = makes_floats};
}

/* Returns the cell with this number, in row-major order. The operand must have it. */
static inline sn_cell read_cell(const cell_reader *reader, size_t number) {
    if (reader->cells == NULL)
        return reader->only;
    if (reader->makes_floats)
        return (sn_cell){.real = (double)reader->cells[number].integer};
    return reader->cells[number];
}

/* Returns the first cell of an operand that has one. */
static inline sn_cell first_cell(const sn_value *operand, cell_reading reading) {
    cell_reader reader = cells_of(operand, reading);
    return read_cell(&reader, 0);
}

/* Returns a cell as a plain number of this type. It fails only for memory. */
sn_value *number_from_cell(const sn_type *type, sn_cell cell);

#endif
