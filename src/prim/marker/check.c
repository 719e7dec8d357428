/* check (condition, message): fails with the message unless the condition holds. It gives true, so
 * that other work can be made to wait for it. */
#include "prim/array/number.h"

enum { CONDITION, MESSAGE };

static sn_value *check_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, CONDITION, TYPE_BOOL);
    if (failure != NULL)
        return failure;
    failure = wrong_type(in, MESSAGE, TYPE_TEXT);
    if (failure != NULL)
        return failure;
    return TYPE_BOOL;
}

static sn_value *check_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *condition = in[CONDITION];
    if (is_single_number(condition) && first_cell(condition, AS_STORED).integer != 0)
        return sn_bool(true);
    return sn_fail_with(SN_FAULT_ASSERT, sn_as_text(in[MESSAGE]), NULL);
}

sn_prim check_prim = {
    .name = "check",
    .flags = SN_PRIM_KEPT,
    .shape = two_operands,
    .type = check_type,
    .eval = check_eval,
    .eval_column = eval_each_row,
    .passes = passes_nothing,
};
