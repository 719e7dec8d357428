/* Primitives on lists and optionals. Any container will do as a list, and a zero or a note in a
 * list's place stands for each of its items. */
#include "base/unicode.h"
#include "prim/array/number.h"
#include <string.h>

static bool stands_for_all(const sn_eqn *eqn, const sn_value *list) {
    return is_zero(list) || (!is_container(list) && type_is_open(eqn->code->types[eqn->out]));
}

static sn_value *not_a_list(const sn_value *value) {
    bool optional = value->kind == SN_TRACER && type_is(value->aux, SN_TYPE_OPTIONAL);
    return sn_fail(SN_FAULT_TYPE, "expected a list whose items are alike, got %s%s",
                   SHOW(value->kind == SN_TRACER ? value->aux : value),
                   optional ? "; give it a default with or_default" : "");
}

static sn_type *row_type(sn_value *list) {
    sn_type *row =
        list->kind == SN_ARRAY || type_rank(sn_type_of(list)) ? NULL : type_row(sn_type_of(list));
    if (!row && is_container(list)) /* a list that is at hand may hold anything */
        return TYPE_ANY;
    return row ? row : not_a_list(list);
}

static sn_type *list_of(sn_type *row) { return failed(row) ? row : type_list(row); }
static int64_t int_of(const sn_value *value) {
    return is_numeric(value) && value->kind != SN_FLOAT &&
                   (value->kind != SN_ARRAY || value->length)
               ? cell_at(value, 0, false).integer
               : 0;
}

/* ---- length, range and contains ---- */

static bool is_text_like(sn_value *value) { return type_primal(sn_type_of(value)) == TYPE_TEXT; }

static sn_value *length_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_type *row = is_text_like(in[0]) ? TYPE_TEXT : row_type(in[0]);
    return failed(row) ? row : TYPE_INT;
}

static sn_value *length_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    return sn_int((int64_t)(in[0]->kind == SN_TEXT ? character_count(in[0]->bytes, in[0]->length)
                                                   : sn_length(in[0])));
}

static sn_prim length_prim = {"length",
                              .shape = one_operand,
                              .type = length_type,
                              .eval = length_eval,
                              .passes = passes_steering,
                              .pull = pull_as_note};

static sn_value *range_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, 0, TYPE_INT);
    return failure ? failure : type_list(TYPE_INT);
}

static sn_value *range_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (int_of(in[0]) > MAX_CELLS)
        return sn_fail(SN_FAULT_VALUE, "a range may have at most %d items", MAX_CELLS);
    sn_value *list = empty_list();
    for (int64_t i = 0; i < int_of(in[0]) && !failed(list); i++)
        list = list_append(list, sn_int(i));
    return list;
}

static sn_prim range_prim = {"range", .shape = one_operand, .type = range_type, .eval = range_eval,
                             .passes = passes_nothing};

static sn_value *contains_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = is_text_like(in[0]) ? wrong_type(in, 1, TYPE_TEXT) : length_type(eqn, in);
    return failed(failure) ? failure : TYPE_BOOL;
}

static sn_value *contains_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    bool found = in[0]->kind == SN_TEXT &&
                 memmem(in[0]->bytes, in[0]->length, sn_as_text(in[1]), sn_length(in[1]));
    for (size_t i = 0; !found && sn_item(in[0], i); i++)
        found = sn_equal(in[0]->items[i], in[1]);
    return sn_bool(found);
}

static sn_prim contains_prim = {"contains",
                                .shape = two_operands,
                                .type = contains_type,
                                .eval = contains_eval,
                                .passes = passes_steering,
                                .pull = pull_as_note};

/* ---- scatter (feedback, places, list) {about}: feedback goes back to where items came from ----
 */

static sn_value *scatter_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_count(eqn, 3);
    return failure ? failure : feedback_type(eqn, in);
}

static sn_value *scatter_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (is_zero(in[0]) || !is_container(in[2]))
        return retain(in[0]);
    sn_value *result = container_new(in[2], in[2]->length), *places = in[1];
    for (size_t i = 0; result && i < result->length; i++)
        result->items[i] = sn_zero(TYPE_ANY);
    for (size_t i = 0; result && i < (is_container(places) ? places->length : 1); i++) {
        size_t place = (size_t)sn_as_int(is_container(places) ? places->items[i] : places);
        sn_value *each = is_container(places) && is_container(in[0]) ? sn_item(in[0], i) : in[0];
        if (each && place < result->length)
            result->items[place] = releasing(result->items[place], retain(each));
    }
    return container_seal(result);
}

static sn_prim scatter_prim = {"scatter", .type = scatter_type, .eval = scatter_eval,
                               .passes = passes_first, NOTE_RULES};

/* places (list): 0, 1, ... for its items. A note in a list's place has none. */
static sn_value *places_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    return type_is_open(sn_type_of(in[0])) ? type_feedback(type_list(TYPE_INT))
                                           : type_list(TYPE_INT);
}

static sn_value *places_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value count = {.kind = SN_INT, .integer = (int64_t)sn_length(in[0])};
    return is_container(in[0]) ? range_eval(eqn, (sn_value *[]){&count})
                               : sn_zero(type_list(TYPE_INT));
}

static sn_prim places_prim = {"places", .shape = one_operand, .type = places_type,
                              .eval = places_eval, .passes = passes_nothing};

/* The same selection from the list's places tells where each item came from. */
static void selection_pull(derivation *d) {
    sn_builder *b = d->b;
    sn_value *list = values_get(d->in, 0), *note = NULL;
    for (size_t i = 0; i < d->derived.count; i++)
        if (d->wanted[i] && (i || is_text_like(list)))
            d->derived.items[i] = note = note ? note : emit_note(b, values_get(d->given, 0));
    if (!d->wanted[0] || is_text_like(list))
        return;
    sn_value *all = emit1(b, &places_prim, VALUES(list), NULL);
    sn_value *places = emit1(
        b, d->eqn->prim, values_concat(b->pool, VALUES(all), values_slice(d->in, 1, d->in.count)),
        d->eqn->params);
    values_set(d->derived, 0,
               emit1(b, &scatter_prim, VALUES(values_get(d->given, 0), places, list),
                     about_params(b, sn_type_of(list))));
}

static void selection_push(derivation *d) {
    is_text_like(values_get(d->in, 0)) ? push_as_note(d) : push_same(d);
}

static passage selection_passes(const sn_eqn *eqn, size_t operand) {
    (void)eqn;
    return operand ? PASSES_STEERING : PASSES_ALL;
}

#define SELECTION_RULES .passes = selection_passes, .push = selection_push, .pull = selection_pull

/* ---- item (list, index): a negative one counts from the end ---- */

static sn_value *item_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, 1, TYPE_INT);
    return failure ? failure : row_type(in[0]);
}

static sn_value *item_eval(const sn_eqn *eqn, sn_value *const *in) {
    if (stands_for_all(eqn, in[0]) && type_is_open(eqn->code->types[eqn->out]))
        return is_zero(in[0]) ? sn_zero(eqn->code->types[eqn->out]) : retain(in[0]);
    int64_t index = int_of(in[1]);
    sn_value *item = sn_item(in[0], (size_t)index + (index < 0 ? sn_length(in[0]) : 0));
    return item ? retain(item)
                : sn_fail(SN_FAULT_INDEX, "a list of %zu items has no item %lld", sn_length(in[0]),
                          (long long)index);
}

static sn_prim item_prim = {"item", .shape = two_operands, .type = item_type, .eval = item_eval,
                            SELECTION_RULES};

/* ---- sublist (list or text, start, stop), as Python slices ---- */

static sn_value *sublist_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, 1, TYPE_INT);
    if (failure || (failure = wrong_type(in, 2, TYPE_INT)))
        return failure;
    return is_text_like(in[0]) ? TYPE_TEXT : list_of(row_type(in[0]));
}

static size_t clamped(int64_t index, size_t count) {
    size_t size = index < 0 ? -(size_t)index : (size_t)index;
    size = size < count ? size : count;
    return index < 0 ? count - size : size;
}

static sn_value *sublist_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *whole = in[0];
    if (stands_for_all(eqn, whole) || (!is_container(whole) && whole->kind != SN_TEXT))
        return retain(whole);
    size_t count =
        whole->kind == SN_TEXT ? character_count(whole->bytes, whole->length) : whole->length;
    size_t start = clamped(int_of(in[1]), count), stop = clamped(int_of(in[2]), count);
    count = stop > start ? stop - start : 0;
    if (whole->kind != SN_TEXT)
        return sn_list(whole->items + start, count);
    start = character_offset(whole->bytes, whole->length, start);
    return text_trusted(whole->bytes + start,
                        character_offset(whole->bytes + start, whole->length - start, count));
}

static sn_prim sublist_prim = {"sublist", .shape = three_operands, .type = sublist_type,
                               .eval = sublist_eval, SELECTION_RULES};

/* ---- filter (list, a bool for each item) ---- */

static sn_value *filter_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, 1, type_list(TYPE_BOOL));
    return failure ? failure : list_of(row_type(in[0]));
}

static sn_value *filter_eval(const sn_eqn *eqn, sn_value *const *in) {
    if (stands_for_all(eqn, in[0]))
        return retain(in[0]);
    if (!is_container(in[0]) || !is_container(in[1]) || in[0]->length != in[1]->length)
        return sn_fail(SN_FAULT_VALUE,
                       "filter: expected a list and a bool for each item, got %s and %s",
                       SHOW(in[0]), SHOW(in[1]));
    sn_value *kept = empty_list();
    for (size_t i = 0; i < in[0]->length; i++)
        if (int_of(in[1]->items[i]))
            kept = list_append(kept, retain(in[0]->items[i]));
    return kept;
}

static sn_prim filter_prim = {"filter", .shape = two_operands, .type = filter_type,
                              .eval = filter_eval, SELECTION_RULES};

/* ---- extend (list, list) ---- */

static sn_value *extend_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_type *both = type_joined_list(sn_type_of(in[0]), sn_type_of(in[1]));
    return both ? both
                : sn_fail(SN_FAULT_TYPE, "expected two lists of like items, got %s and %s",
                          SHOW(sn_type_of(in[0])), SHOW(sn_type_of(in[1])));
}

static sn_value *extend_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    for (size_t i = 0; i < 2; i++)
        if (!is_container(in[i]) && !is_zero(in[i]))
            return releasing(in[0], not_a_list(in[i]));
    sn_value *list =
        in[0]->kind == SN_LIST ? in[0] : releasing(in[0], sn_list(in[0]->items, sn_length(in[0])));
    for (size_t i = 0; i < sn_length(in[1]); i++)
        list = list_append(list, retain(in[1]->items[i]));
    return list;
}

static void extend_push(derivation *d) {
    for (size_t i = 0; i < d->given.count; i++)
        d->given.items[i] = presented(d->b, d->given.items[i], values_get(d->in, i));
    push_same(d);
}

static void extend_pull(derivation *d) {
    sn_builder *b = d->b;
    sn_value *bounds[] = {builder_take(b, sn_int(0)),
                          emit1(b, &length_prim, VALUES(values_get(d->in, 0)), NULL),
                          builder_take(b, sn_int(INT64_MAX))};
    for (size_t i = 0; i < d->derived.count; i++)
        if (d->wanted[i])
            d->derived.items[i] =
                values_get(emit_as(b, &(sn_eqn){&sublist_prim},
                                   VALUES(values_get(d->given, 0), bounds[i], bounds[i + 1]),
                                   type_feedback(sn_type_of(values_get(d->out, 0)))),
                           0);
}

static sn_prim extend_prim = {"extend",
                              .shape = two_operands,
                              .type = extend_type,
                              .eval = extend_eval,
                              .takes_first = true,
                              .push = extend_push,
                              .pull = extend_pull};

/* ---- sum (list of numbers) ---- */

static sn_value *sum_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_type *row = row_type(in[0]), *number = failed(row) ? row : type_primal(row);
    if (failed(row) || type_is_open(row) ||
        (type_is_number(type_cell(number)) && !type_rank(number)))
        return type_cell(number) == TYPE_BOOL ? TYPE_INT : type_cell(row);
    return sn_fail(SN_FAULT_TYPE, "expected a list of numbers, got one of %s", SHOW(row));
}

static sn_value *sum_eval(const sn_eqn *eqn, sn_value *const *in) {
    bool real = eqn->code->types[eqn->out] == TYPE_FLOAT;
    const char *fault = NULL;
    int64_t whole = 0;
    double total = 0;
    for (size_t i = 0; sn_item(in[0], i); i++) {
        sn_value *term = in[0]->items[i];
        if ((!is_numeric(term) && !is_zero(term)) || type_rank(number_type(term)))
            return sn_fail(SN_FAULT_TYPE, "sum: %s is not a number", SHOW(term));
        real |= type_cell(number_type(term)) == TYPE_FLOAT;
        total += cell_at(term, 0, true).real;
        whole = real ? 0 : checked_add(whole, cell_at(term, 0, false).integer, &fault);
    }
    return real ? sn_float(total) : fault ? arithmetic_failure(fault) : sn_int(whole);
}

static void sum_push(derivation *d) {
    sn_value *total = primal(d);
    values_set(d->derived, 0,
               emit_join_rows(d->b, values_get(d->given, 0), sn_type_of(total), false, false));
}

static sn_prim sum_prim = {"sum",
                           .shape = one_operand,
                           .type = sum_type,
                           .eval = sum_eval,
                           .push = sum_push,
                           .pull = pull_each};

/* ---- most_common (list): of those that tie, the first ---- */

static sn_value *most_common_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    return row_type(in[0]);
}

static sn_value *most_common_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    table votes = {0};
    sn_value *winner = NULL;
    uintptr_t most = 0;
    for (size_t i = 0; sn_item(in[0], i) && !failed(winner); i++) {
        void **count = table_slot(&votes, in[0]->items[i]);
        uintptr_t now = count ? (uintptr_t)*count + 1 : 0;
        count ? (void)(*count = (void *)now) : (void)(winner = out_of_memory());
        most = now > most ? now : most;
    }
    for (size_t i = 0; !winner && sn_item(in[0], i); i++)
        if ((uintptr_t)table_get(&votes, in[0]->items[i]) == most)
            winner = retain(in[0]->items[i]);
    table_free(&votes, NULL);
    return winner ? winner : sn_fail(SN_FAULT_VALUE, "most_common: the list is empty");
}

static sn_prim most_common_prim = {"most_common", .shape = one_operand, .type = most_common_type,
                                   .eval = most_common_eval, NOTE_RULES};

/* ---- or_default (optional, default) ---- */

static sn_value *default_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_type *type = sn_type_of(in[0]);
    if (in[0]->kind == SN_NONE || (type_is(type, SN_TYPE_TREE) && type->aux->kind == SN_NONE))
        return sn_type_of(in[1]);
    return sn_type_unify(type_is(type, SN_TYPE_OPTIONAL) ? type->aux : type, in[1]);
}

static sn_value *default_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    return retain(in[in[0]->kind == SN_NONE]);
}

static sn_value *is_missing(derivation *d) {
    return emit1(d->b, sn_prim_find("match"), VALUES(values_get(d->in, 0), sn_none()), NULL);
}

static void default_push(derivation *d) {
    sn_type *type = sn_type_of(primal(d));
    d->derived =
        emit_choice(d->b, is_missing(d), VALUES(retyped(d->b, values_get(d->given, 0), type)),
                    VALUES(retyped(d->b, values_get(d->given, 1), type)));
}

static void default_pull(derivation *d) {
    sn_value *feedback = values_get(d->given, 0), *zero = zero_for(feedback);
    d->derived = emit_choice(d->b, is_missing(d), VALUES(feedback, zero), VALUES(zero, feedback));
}

static sn_prim or_default_prim = {"or_default",         .shape = two_operands,
                                  .type = default_type, .eval = default_eval,
                                  .push = default_push, .pull = default_pull};

sn_prim *const list_prims[] = {&length_prim, &range_prim, &contains_prim,    &scatter_prim,
                               &places_prim, &item_prim,  &sublist_prim,     &filter_prim,
                               &extend_prim, &sum_prim,   &most_common_prim, &or_default_prim,
                               NULL};
