/* item (list, index): one item. A negative index counts from the end. */
#include "prim/list/selection.h"

enum { LIST, INDEX };

static sn_value *item_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, INDEX, TYPE_INT);
    if (failure != NULL)
        return failure;
    return list_item_type(in[LIST]);
}

static sn_value *item_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *list = in[LIST];
    if (!is_container(list) && works_on_feedback(eqn)) {
        /* A zero or a note stands for each item. */
        if (is_zero(list))
            return sn_zero(eqn_result_type(eqn, 0));
        return retain(list);
    }

    sn_value *item = sn_item(list, place_of_index(in[INDEX], sn_length(list)));
    if (item == NULL)
        return sn_fail(SN_FAULT_INDEX, "a list of %zu items has no item %lld", sn_length(list),
                       (long long)int_operand(in[INDEX]));
    return retain(item);
}

static void item_pull(derivation *rule) { selection_pull(rule, &scatter_prim, rule->in); }

sn_prim item_prim = {
    .name = "item",
    .shape = two_operands,
    .type = item_type,
    .eval = item_eval,
    .eval_column = eval_each_row,
    SELECTION_RULES,
    .pull = item_pull,
};
