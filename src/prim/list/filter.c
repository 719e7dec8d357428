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

/* The same filter on the list 0, 1, ... tells where each item came from. */
static void filter_pull(derivation *rule) {
    values where = copy_of_values(rule->builder, rule->in);
    if (rule->wanted[LIST]) {
        sn_value *list = values_get(rule->in, LIST);
        sn_value *flags = values_get(rule->in, FLAGS);
        sn_value *places = emit_one(rule->builder, &places_prim, VALUES(list), NULL);
        sn_value *kept = emit_one(rule->builder, rule->eqn->prim, VALUES(places, flags), NULL);
        values_set(where, FLAGS, kept);
    }
    selection_pull(rule, &scatter_prim, where);
}

sn_prim filter_prim = {
    .name = "filter",
    .shape = two_operands,
    .type = filter_type,
    .eval = filter_eval,
    SELECTION_RULES,
    .pull = filter_pull,
};
