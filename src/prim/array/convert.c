/* convert (x) {dtype, scalar}: the same numbers with another cell type. A float loses its fraction
 * to become an int. With `scalar`, an array of one cell becomes a plain number. */
#include "prim/array/slope.h"

enum { X, OPERAND_COUNT };

typedef struct {
    sn_type *cell_type; /* NULL if `dtype` names none. */
    bool scalar;
} convert_params;

static sn_type *cell_type_named(const sn_value *dtype) {
    if (text_is(dtype, "float64"))
        return TYPE_FLOAT;
    if (text_is(dtype, "int64"))
        return TYPE_INT;
    if (text_is(dtype, "bool"))
        return TYPE_BOOL;
    return NULL;
}

static convert_params read_convert_params(const sn_value *params) {
    return (convert_params){
        .cell_type = cell_type_named(sn_field(params, "dtype")),
        .scalar = sn_as_int(sn_field(params, "scalar")) != 0,
    };
}

static sn_type *convert_result(const sn_eqn *eqn, sn_value *const *in) {
    convert_params params = read_convert_params(eqn->params);
    if (params.cell_type == NULL)
        return sn_fail(SN_FAULT_TYPE, "the dtype must be \"bool\", \"int64\" or \"float64\"");

    extent shape = number_extent(in[X]);
    if (!params.scalar)
        return extent_type(&shape, params.cell_type);
    if (extent_cells(&shape) != 1)
        return sn_fail(SN_FAULT_VALUE, "an array of shape %s is not one number",
                       SHOW_EXTENT(&shape));
    return params.cell_type;
}

/* It is false for a NaN. */
static bool fits_in_int(double number) {
    return number >= (double)INT64_MIN && number < -(double)INT64_MIN;
}

static sn_value *floats_to_ints(const sn_value *floats, sn_cell *out, size_t count) {
    cell_reader cells = cells_of(floats, AS_FLOATS);
    for (size_t i = 0; i < count; i++) {
        double number = read_cell(&cells, i).real;
        if (!fits_in_int(number))
            return sn_fail(SN_FAULT_ARITHMETIC, "%g does not fit in an int", number);
        out[i].integer = (int64_t)number;
    }
    return NULL;
}

static void numbers_to_bools(const sn_value *numbers, sn_cell *out, size_t count) {
    cell_reader cells = cells_of(numbers, AS_FLOATS);
    for (size_t i = 0; i < count; i++)
        out[i].integer = read_cell(&cells, i).real != 0;
}

static void widen(const sn_value *numbers, const sn_type *cell_type, sn_cell *out, size_t count) {
    cell_reader cells = cells_of(numbers, reading_for(cell_type));
    for (size_t i = 0; i < count; i++)
        out[i] = read_cell(&cells, i);
}

static sn_value *convert_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    (void)eqn;
    sn_type *cell_type = type_cell(type);
    size_t count = type_cell_count(type);
    if (cell_type == TYPE_INT && number_cell_type(in[X]) == TYPE_FLOAT)
        return floats_to_ints(in[X], out, count);

    if (cell_type == TYPE_BOOL)
        numbers_to_bools(in[X], out, count);
    else
        widen(in[X], cell_type, out, count);
    return NULL;
}

/* A conversion to ints or bools is a step function. */
static sn_value *convert_slope(const slope_point *at) {
    if (type_cell(sn_type_of(at->result)) == TYPE_FLOAT)
        return slope_constant(at, 1);
    return slope_flat(at);
}

number_op convert_op = {
    .prim = {.name = "convert", OP_RULES, SLOPE_RULES},
    .arity = OPERAND_COUNT,
    .result = convert_result,
    .fill = convert_fill,
    .slopes = {[X] = convert_slope},
};
