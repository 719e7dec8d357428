/* gather (x, indices) {axis}: the parts of x at those indices along one axis. The axes of the
 * indices take the place of that one. A negative index counts from the end. */
#include "prim/array/move.h"
#include "prim/array/scale.h"

enum { X, INDICES, OPERAND_COUNT };

static int64_t axis_param(const sn_eqn *eqn) { return sn_as_int(sn_field(eqn->params, "axis")); }

static void append_dims(extent *shape, const size_t *dims, size_t count) {
    for (size_t i = 0; i < count; i++)
        shape->dims[shape->rank + i] = dims[i];
    shape->rank += count;
}

static sn_type *gather_result(const sn_eqn *eqn, sn_value *const *in) {
    extent from = number_extent(in[X]);
    extent indices = number_extent(in[INDICES]);
    sn_value *failure = missing_axis(&from, axis_param(eqn));
    if (failure != NULL)
        return failure;
    if (number_cell_type(in[INDICES]) != TYPE_INT)
        return sn_fail(SN_FAULT_TYPE, "an index must be an int, not %s",
                       SHOW(number_type(in[INDICES])));
    if (from.rank - 1 + indices.rank > MAX_RANK)
        return sn_fail(SN_FAULT_VALUE, "an array may have at most %d axes", MAX_RANK);

    size_t axis = (size_t)axis_param(eqn);
    extent shape = {.is_array = true};
    append_dims(&shape, from.dims, axis);
    append_dims(&shape, indices.dims, indices.rank);
    append_dims(&shape, from.dims + axis + 1, from.rank - axis - 1);
    return extent_type(&shape, number_cell_type(in[X]));
}

/* The axes before `axis` divide x into blocks. In each block, an index chooses one row: a run of
 * cells that spans the axes after it. */
static sn_value *gather_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    extent from = number_extent(in[X]);
    size_t axis = (size_t)axis_param(eqn);
    size_t block_count = extent_span(&from, 0, axis);
    size_t row_count = from.dims[axis];
    size_t row_size = extent_span(&from, axis + 1, from.rank);

    move_source source = move_source_of(eqn, in[X], type);
    cell_reader indices = cells_of(in[INDICES], AS_STORED);
    size_t index_count = type_cell_count(number_type(in[INDICES]));
    for (size_t i = 0; i < index_count; i++) {
        int64_t index = read_cell(&indices, i).integer;
        size_t row = (size_t)index;
        if (index < 0)
            row += row_count;
        if (row >= row_count)
            return sn_fail(SN_FAULT_INDEX,
                           "index %lld is out of range for axis %zu of the shape %s",
                           (long long)index, axis, SHOW_EXTENT(&from));

        for (size_t block = 0; block < block_count; block++) {
            size_t source_start = (block * row_count + row) * row_size;
            size_t out_start = (block * index_count + i) * row_size;
            for (size_t j = 0; j < row_size; j++)
                out[out_start + j] = read_moved(&source, source_start + j);
        }
    }
    return NULL;
}

static passage gather_passes(const sn_eqn *eqn, size_t operand) {
    (void)eqn;
    if (operand == INDICES)
        return PASSES_STEERING;
    return PASSES_ALL;
}

static void gather_pull(derivation *rule) {
    move_pull(rule);
    if (!rule->wanted[INDICES])
        return;

    /* The indices only steer, so a note reaches them and a derivative does not. */
    sn_value *feedback = values_get(rule->given, 0);
    sn_type *about = sn_type_of(values_get(rule->in, INDICES));
    values_set(rule->derived, INDICES,
               emit_scale(rule->builder, feedback, sn_zero(TYPE_FLOAT), about));
}

number_op gather_op = {
    .prim = {.name = "gather",
             OP_RULES,
             .passes = gather_passes,
             .push = move_push,
             .pull = gather_pull},
    .arity = OPERAND_COUNT,
    .result = gather_result,
    .fill = gather_fill,
};
