/* filter (list, flags): the items whose flag is true. `flags` has a bool for each item. */
#include "prim/list/selection.h"

enum { LIST, FLAGS };

static sn_value *filter_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, FLAGS, type_list(TYPE_BOOL));
    if (failure != NULL)
        return failure;
    return list_like_type(in[LIST]);
}

static sn_value *filter_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *list = in[LIST];
    const sn_value *flags = in[FLAGS];
    if (stands_for_each_item(eqn, list))
        return retain(list);
    if (!is_container(list) || !is_container(flags) || list->length != flags->length)
        return sn_fail(SN_FAULT_VALUE,
                       "filter: expected a list and a bool for each item, got %s and %s",
                       SHOW(list), SHOW(flags));

    sn_value *kept = empty_list();
    for (size_t i = 0; i < list->length; i++) {
        if (int_operand(flags->items[i]) != 0)
            kept = list_append(kept, retain(list->items[i]));
    }
    return kept;
}

sn_prim filter_prim = {
    .name = "filter",
    .shape = two_operands,
    .type = filter_type,
    .eval = filter_eval,
    SELECTION_RULES,
};
