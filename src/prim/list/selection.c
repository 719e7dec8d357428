/* The derivative rules of selections, and the two primitives that they emit.
 *
 * The rules need not know what a selection does. The same selection from the list 0, 1, ... tells
 * where each chosen item came from, and feedback goes back to those places. */
#include "prim/list/selection.h"
#include "derive/emit.h"
#include "prim/array/scale.h"

/* The first operand of a selection, and the only one of `places`. */
enum { LIST };

/* ---- places (list): 0, 1, ... for its items. A note in a list's place has none. ---- */

static sn_value *places_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (type_is_open(sn_type_of(in[LIST])))
        return type_feedback(type_list(TYPE_INT));
    return type_list(TYPE_INT);
}

static sn_value *places_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (!is_container(in[LIST]))
        return sn_zero(type_list(TYPE_INT));
    return range_list((int64_t)in[LIST]->length);
}

sn_prim places_prim = {
    .name = "places",
    .shape = one_operand,
    .type = places_type,
    .eval = places_eval,
    .passes = passes_nothing,
};

/* ---- scatter (feedback, places, list) {about}: feedback on the list, from that on some of its
 * items. `places` is a list of indexes, or one index. ---- */

enum { SCATTER_FEEDBACK, SCATTER_PLACES, SCATTER_LIST, SCATTER_OPERAND_COUNT };

static sn_value *scatter_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = check_operand_count(eqn, SCATTER_OPERAND_COUNT);
    if (failure != NULL)
        return failure;
    return feedback_type(eqn, in);
}

/* Puts `feedback` in an unsealed list, unless it is NULL or the list has no such place. */
static void put_at_place(sn_value *list, const sn_value *place, sn_value *feedback) {
    size_t index = (size_t)sn_as_int(place);
    if (feedback != NULL && index < list->length)
        replace_value(&list->items[index], retain(feedback));
}

/* Returns the feedback on one chosen item, borrowed, or NULL if there is none. */
static sn_value *feedback_on_item(sn_value *feedback, size_t index) {
    if (is_container(feedback))
        return sn_item(feedback, index);
    return feedback; /* A note is about each item. */
}

static sn_value *scatter_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *feedback = in[SCATTER_FEEDBACK];
    const sn_value *places = in[SCATTER_PLACES];
    const sn_value *list = in[SCATTER_LIST];
    if (is_zero(feedback) || !is_container(list))
        return retain(feedback);

    sn_value *scattered = container_new(list, list->length);
    if (scattered == NULL)
        return out_of_memory();
    for (size_t i = 0; i < scattered->length; i++)
        scattered->items[i] = sn_zero(TYPE_ANY);

    if (is_container(places)) {
        for (size_t i = 0; i < places->length; i++)
            put_at_place(scattered, places->items[i], feedback_on_item(feedback, i));
    } else {
        put_at_place(scattered, places, feedback);
    }
    return container_seal(scattered);
}

sn_prim scatter_prim = {
    .name = "scatter",
    .type = scatter_type,
    .eval = scatter_eval,
    .passes = passes_first,
    NOTE_RULES,
};

/* ---- The rules ---- */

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

/* Returns the places in the list that the chosen items came from. */
static sn_value *emit_chosen_places(derivation *rule, sn_value *list) {
    sn_value *all_places = emit_one(rule->builder, &places_prim, VALUES(list), NULL);
    values steering = values_slice(rule->in, LIST + 1, rule->in.count);
    values operands = values_concat(rule->builder->pool, VALUES(all_places), steering);
    return emit_one(rule->builder, rule->eqn->prim, operands, rule->eqn->params);
}

void selection_pull(derivation *rule) {
    sn_value *list = values_get(rule->in, LIST);
    sn_value *feedback = values_get(rule->given, 0);
    if (is_text_like(list)) {
        pull_note_from(rule, LIST, feedback);
        return;
    }

    pull_note_from(rule, LIST + 1, feedback);
    if (!rule->wanted[LIST])
        return;

    sn_value *places = emit_chosen_places(rule, list);
    sn_value *params = about_params(rule->builder, sn_type_of(list));
    sn_value *scattered =
        emit_one(rule->builder, &scatter_prim, VALUES(feedback, places, list), params);
    values_set(rule->derived, LIST, scattered);
}
