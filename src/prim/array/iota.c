/* iota () {shape}: an array of ints in which each cell has its own number, in row-major order. It
 * has no operands, and so needs no derivative rules. */
#include "prim/array/op.h"

static sn_type *iota_result(const sn_eqn *eqn, sn_value *const *in) {
    (void)in;
    extent shape;
    sn_value *failure = read_extent_param(eqn->params, "shape", &shape);
    if (failure != NULL)
        return failure;
    return extent_type(&shape, TYPE_INT);
}

static sn_value *iota_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    (void)eqn;
    (void)in;
    size_t count = type_cell_count(type);
    for (size_t i = 0; i < count; i++)
        out[i].integer = (int64_t)i;
    return NULL;
}

number_op iota_op = {
    .prim = {.name = "iota", OP_RULES},
    .arity = 0,
    .result = iota_result,
    .fill = iota_fill,
};
