/* The derivative rules of selections. */
#include "prim/list/selection.h"

/* The first operand of a selection. */
enum { LIST };

passage selection_passes(const sn_eqn *eqn, size_t operand) {
    (void)eqn;
    if (operand == LIST)
        return PASSES_ALL;
    return PASSES_STEERING;
}

void selection_push(derivation *rule) {
    if (is_text_like(values_get(rule->in, LIST)))
        push_as_note(rule);
    else
        push_same(rule);
}

/* Gives the feedback as a note to each wanted operand from position `first` on. */
static void pull_note_from(derivation *rule, size_t first, sn_value *feedback) {
    sn_value *note = NULL;
    for (size_t i = first; i < rule->derived.count; i++) {
        if (!rule->wanted[i])
            continue;
        if (note == NULL)
            note = emit_note(rule->builder, feedback);
        rule->derived.items[i] = note;
    }
}

void selection_pull(derivation *rule, sn_prim *scatter, values where) {
    sn_value *list = values_get(rule->in, LIST);
    sn_value *feedback = values_get(rule->given, 0);
    if (is_text_like(list)) {
        pull_note_from(rule, LIST, feedback);
        return;
    }

    pull_note_from(rule, LIST + 1, feedback);
    if (!rule->wanted[LIST])
        return;

    values operands = copy_of_values(rule->builder, where);
    values_set(operands, LIST, feedback);
    operands = values_concat(rule->builder->pool, operands, VALUES(list));
    sn_value *params = about_params(rule->builder, sn_type_of(list));
    values_set(rule->derived, LIST, emit_one(rule->builder, scatter, operands, params));
}
