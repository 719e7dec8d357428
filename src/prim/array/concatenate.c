/* concatenate (arrays...) {axis}: arrays joined along one axis, which alone may differ in size. */
#include "prim/array/move.h"

enum { FIRST, SECOND };

static int64_t axis_param(const sn_eqn *eqn) { return sn_as_int(sn_field(eqn->params, "axis")); }

/* Lengthens an axis of `whole` by that of `part`. Returns false if their other axes differ. */
static bool join_extent(extent *whole, extent part, size_t axis) {
    size_t length = part.dims[axis];
    part.dims[axis] = whole->dims[axis];
    if (!same_dims(whole, &part))
        return false;
    return !__builtin_add_overflow(whole->dims[axis], length, &whole->dims[axis]);
}

static sn_type *concatenate_result(const sn_eqn *eqn, sn_value *const *in) {
    extent first = number_extent(in[FIRST]);
    sn_value *failure = missing_axis(&first, axis_param(eqn));
    if (failure != NULL)
        return failure;

    size_t axis = (size_t)axis_param(eqn);
    extent whole = first;
    for (size_t i = SECOND; i < eqn->in_count; i++) {
        extent part = number_extent(in[i]);
        if (!join_extent(&whole, part, axis))
            return sn_fail(SN_FAULT_VALUE, "the shapes %s and %s do not join along axis %zu",
                           SHOW_EXTENT(&first), SHOW_EXTENT(&part), axis);
    }
    return extent_type(&whole, widest_cell(TYPE_BOOL, in, eqn->in_count));
}

/* The axes before `axis` divide each array into blocks. A block of the result is that block of each
 * operand in turn. */
static sn_value *concatenate_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type,
                                  sn_cell *out) {
    extent whole = extent_of(type);
    size_t axis = (size_t)axis_param(eqn);
    size_t block_count = extent_span(&whole, 0, axis);
    size_t row_size = extent_span(&whole, axis + 1, whole.rank);
    size_t whole_block_size = whole.dims[axis] * row_size;

    size_t offset = 0;
    for (size_t i = 0; i < eqn->in_count; i++) {
        cell_reader part = cells_of(in[i], reading_for(type_cell(type)));
        size_t block_size = type_dim(number_type(in[i]), axis) * row_size;
        for (size_t block = 0; block < block_count; block++) {
            sn_cell *target = out + block * whole_block_size + offset;
            for (size_t j = 0; j < block_size; j++)
                target[j] = read_cell(&part, block * block_size + j);
        }
        offset += block_size;
    }
    return NULL;
}

/* Returns, for each operand, the places in the result that its cells go to. */
static values emit_targets(derivation *rule) {
    sn_value *numbers = emit_cell_numbers(rule->builder, values_get(rule->out, 0));
    int64_t axis = axis_param(rule->eqn);
    values targets = {0};
    int64_t start = 0;
    for (size_t i = 0; i < rule->in.count; i++) {
        int64_t count = (int64_t)type_dim(number_type(values_get(rule->in, i)), (size_t)axis);
        sn_value *params = sn_build("{s:i, s:i, s:i, s:i}", "axis", axis, "start", start, "count",
                                    count, "step", (int64_t)1);
        sn_value *places = emit_one(rule->builder, &slice_op.prim, VALUES(numbers),
                                    builder_take(rule->builder, params));
        values_push(rule->builder->pool, &targets, places);
        start += count;
    }
    return targets;
}

static void concatenate_push(derivation *rule) {
    sn_value *result = primal(rule);
    values targets = emit_targets(rule);
    values terms = {0};
    for (size_t i = 0; i < rule->in.count; i++) {
        sn_value *tangent = values_get(rule->given, i);
        if (is_zero(tangent))
            continue;
        sn_value *term = emit_scatter_add(rule->builder, tangent, values_get(targets, i), result);
        values_push(rule->builder->pool, &terms, term);
    }
    values_set(rule->derived, 0, emit_join(rule->builder, terms, sn_type_of(result), false));
}

static void concatenate_pull(derivation *rule) {
    values targets = emit_targets(rule);
    sn_value *feedback = values_get(rule->given, 0);
    for (size_t i = 0; i < rule->in.count; i++) {
        if (!rule->wanted[i])
            continue;
        sn_value *picked =
            emit_pick(rule->builder, feedback, values_get(targets, i), values_get(rule->in, i));
        values_set(rule->derived, i, picked);
    }
}

number_op concatenate_op = {
    .prim = {.name = "concatenate", OP_RULES, .push = concatenate_push, .pull = concatenate_pull},
    .arity = VARIADIC,
    .result = concatenate_result,
    .fill = concatenate_fill,
};
