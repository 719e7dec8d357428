/* most_common (list): the item that occurs most often. Of those that tie, it is the first. */
#include "prim/list/list.h"

enum { LIST };

static sn_value *most_common_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    return list_item_type(in[LIST]);
}

/* Counts each item in `counts`, which keeps a count in place of a pointer. It returns false when
 * memory runs out. */
static bool count_items(table *counts, const sn_value *list) {
    for (size_t i = 0; i < list->length; i++) {
        void **count = table_slot(counts, list->items[i]);
        if (count == NULL)
            return false;
        *count = (void *)((uintptr_t)*count + 1);
    }
    return true;
}

/* Returns the first item with the highest count, borrowed. */
static sn_value *first_with_highest_count(const table *counts, const sn_value *list) {
    sn_value *winner = NULL;
    uintptr_t highest = 0;
    for (size_t i = 0; i < list->length; i++) {
        uintptr_t count = (uintptr_t)table_get(counts, list->items[i]);
        if (winner == NULL || count > highest) {
            winner = list->items[i];
            highest = count;
        }
    }
    return winner;
}

static sn_value *most_common_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    const sn_value *list = in[LIST];
    if (item_count(list) == 0)
        return sn_fail(SN_FAULT_VALUE, "most_common: the list is empty");

    table counts = {0};
    if (!count_items(&counts, list)) {
        table_free(&counts, NULL);
        return out_of_memory();
    }
    sn_value *winner = first_with_highest_count(&counts, list);
    table_free(&counts, NULL);
    return retain(winner);
}

sn_prim most_common_prim = {
    .name = "most_common",
    .shape = one_operand,
    .type = most_common_type,
    .eval = most_common_eval,
    NOTE_RULES,
};
