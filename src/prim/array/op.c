/* The `type` and `eval` rules of all operations on numbers. */
#include "prim/array/op.h"

size_t type_cell_count(const sn_type *type) {
    extent shape = extent_of(type);
    return extent_cells(&shape);
}

static sn_value *not_a_number(sn_value *operand) {
    sn_type *type = number_type(operand);
    const sn_value *shown = operand;
    if (operand->kind == SN_TRACER)
        shown = type;
    return sn_fail(SN_FAULT_TYPE, "expected a number or an array, got %s%s", SHOW(shown),
                   advice_for_type(type));
}

static bool takes_operand_count(const number_op *op, size_t count) {
    if (op->arity == VARIADIC)
        return count > 0;
    return count == (size_t)op->arity;
}

sn_value *wrong_arity(const sn_eqn *eqn) {
    if (takes_operand_count(op_of(eqn), eqn->in_count))
        return NULL;
    return sn_fail(SN_FAULT_TYPE, "cannot take %u operands", eqn->in_count);
}

sn_value *op_type(const sn_eqn *eqn, sn_value *const *in) {
    const number_op *op = op_of(eqn);
    sn_value *failure = wrong_arity(eqn);
    if (failure != NULL)
        return failure;

    bool has_unknown_type = false;
    for (size_t i = 0; i < eqn->in_count; i++) {
        sn_value *operand = in[i];
        sn_type *type = number_type(operand);
        if (failed(type))
            return type;
        if (op->takes_unknown_types && operand->kind == SN_TRACER && type == TYPE_ANY)
            has_unknown_type = true;
        else if (!type_is_number(type_cell(type)) || operand->kind == SN_TYPE)
            return not_a_number(operand);
    }

    if (has_unknown_type)
        return TYPE_ANY;
    return op->result(eqn, in);
}

static sn_value *compute_plain_number(const sn_eqn *eqn, sn_value *const *in, sn_type *type) {
    sn_cell cell = {0};
    sn_value *failure = op_of(eqn)->fill(eqn, in, type, &cell);
    if (failure != NULL)
        return failure;
    return number_from_cell(type, cell);
}

static sn_value *compute_array(const sn_eqn *eqn, sn_value *const *in, sn_type *type) {
    sn_value *array = sn_array(type, NULL);
    if (failed(array))
        return array;
    sn_value *failure = op_of(eqn)->fill(eqn, in, type, array->cells);
    if (failure != NULL) {
        release(array);
        return failure;
    }
    return array;
}

sn_value *op_compute(const sn_eqn *eqn, sn_value *const *in) {
    sn_type *type = op_of(eqn)->result(eqn, in);
    if (failed(type))
        return type;
    if (type_is_number(type))
        return compute_plain_number(eqn, in, type);
    return compute_array(eqn, in, type);
}

sn_value *op_eval(const sn_eqn *eqn, sn_value *const *in) {
    for (size_t i = 0; i < eqn->in_count; i++) {
        if (!is_numeric(in[i]) && !is_zero(in[i]))
            return not_a_number(in[i]);
    }
    return op_compute(eqn, in);
}
