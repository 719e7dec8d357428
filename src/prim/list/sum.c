/* sum (list): the total of a list of numbers. It is a float if any of them is, and else an int. */
#include "prim/array/checked.h"
#include "prim/array/number.h"
#include "prim/list/list.h"

enum { TERMS };

static sn_value *sum_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_type *term_type = list_item_type(in[TERMS]);
    if (failed(term_type))
        return term_type;

    sn_type *primal_type = type_primal(term_type);
    bool is_number = type_is_number(type_cell(primal_type)) && type_rank(primal_type) == 0;
    if (!is_number && !type_is_open(term_type))
        return sn_fail(SN_FAULT_TYPE, "expected a list of numbers, got one of %s", SHOW(term_type));
    if (type_cell(primal_type) == TYPE_BOOL)
        return TYPE_INT;
    return type_cell(term_type);
}

static bool is_valid_term(sn_value *term) {
    return (is_numeric(term) || is_zero(term)) && type_rank(number_type(term)) == 0;
}

/* It keeps both totals, since any term may turn out to be a float. An overflow of the ints then
 * does not count. */
static sn_value *sum_eval(const sn_eqn *eqn, sn_value *const *in) {
    const sn_value *terms = in[TERMS];
    bool gives_float = eqn_result_type(eqn, 0) == TYPE_FLOAT;
    double float_total = 0;
    int64_t int_total = 0;
    arithmetic_fault fault = ARITHMETIC_OK;
    for (size_t i = 0; i < item_count(terms); i++) {
        sn_value *term = terms->items[i];
        if (!is_valid_term(term))
            return sn_fail(SN_FAULT_TYPE, "sum: %s is not a number", SHOW(term));
        if (number_cell_type(term) == TYPE_FLOAT)
            gives_float = true;
        float_total += first_cell(term, AS_FLOATS).real;
        if (!gives_float)
            int_total = checked_add(int_total, first_cell(term, AS_STORED).integer, &fault);
    }

    if (gives_float)
        return sn_float(float_total);
    if (fault != ARITHMETIC_OK)
        return arithmetic_failure(fault);
    return sn_int(int_total);
}

static void sum_push(derivation *rule) {
    sn_value *total = primal(rule);
    sn_value *tangents = values_get(rule->given, TERMS);
    values_set(rule->derived, 0,
               emit_join_rows(rule->builder, tangents, sn_type_of(total), false, false));
}

sn_prim sum_prim = {
    .name = "sum",
    .shape = one_operand,
    .type = sum_type,
    .eval = sum_eval,
    .eval_column = eval_each_row,
    .push = sum_push,
    .pull = pull_each,
};
