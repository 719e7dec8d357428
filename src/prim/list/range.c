/* range (count): the list 0, 1, ... of so many ints. */
#include "prim/list/list.h"

enum { COUNT };

static sn_value *range_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, COUNT, TYPE_INT);
    if (failure != NULL)
        return failure;
    return type_list(TYPE_INT);
}

static sn_value *range_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    return range_list(int_operand(in[COUNT]));
}

sn_prim range_prim = {
    .name = "range",
    .shape = one_operand,
    .type = range_type,
    .eval = range_eval,
    .passes = passes_nothing,
};
