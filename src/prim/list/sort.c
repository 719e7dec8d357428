/* sort (list, keys, descending): the items in the order of their keys, as Python's `sorted` gives
 * them. `keys` has a key for each item: a number, a text, or a tuple or a list of keys. Items whose
 * keys are equal keep their order, in both directions. */
#include "base/memory.h"
#include "prim/list/selection.h"
#include <math.h>
#include <string.h>

enum { LIST, KEYS, DESCENDING };

static sn_value *sort_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, DESCENDING, TYPE_BOOL);
    if (failure != NULL)
        return failure;
    sn_type *key_type = list_item_type(in[KEYS]);
    if (failed(key_type))
        return key_type;
    return list_like_type(in[LIST]);
}

/* ---- Comparing keys ---- */

typedef enum { BEFORE, SAME, AFTER, UNORDERED } order;

static order order_of_ints(int64_t a, int64_t b) {
    if (a == b)
        return SAME;
    return a < b ? BEFORE : AFTER;
}

static order order_of_floats(double a, double b) {
    if (isnan(a) || isnan(b))
        return UNORDERED;
    if (a < b)
        return BEFORE;
    if (a > b)
        return AFTER;
    return SAME;
}

static order reversed(order forward) {
    if (forward == BEFORE)
        return AFTER;
    if (forward == AFTER)
        return BEFORE;
    return forward;
}

/* A large int is rounded as a float, so a tie is decided again among ints. */
static order order_of_int_and_float(int64_t a, double b) {
    order rounded = order_of_floats((double)a, b);
    if (rounded != SAME)
        return rounded;
    if (b >= -(double)INT64_MIN)
        return BEFORE;
    return order_of_ints(a, (int64_t)b);
}

static bool is_whole_number(const sn_value *key) {
    return key->kind == SN_INT || key->kind == SN_BOOL;
}

/* The order of UTF-8's bytes is that of its characters. */
static order order_of_texts(const sn_value *a, const sn_value *b) {
    int difference = memcmp(a->bytes, b->bytes, min_size(a->length, b->length));
    if (difference != 0)
        return order_of_ints(difference, 0);
    return order_of_ints((int64_t)a->length, (int64_t)b->length);
}

static order order_of_keys(const sn_value *a, const sn_value *b);

/* Parts that are equal need no order, so both keys may have none in the same place. */
static order order_of_sequences(const sn_value *a, const sn_value *b) {
    for (size_t i = 0; i < min_size(a->length, b->length); i++) {
        order of_parts = order_of_keys(a->items[i], b->items[i]);
        if (of_parts != SAME && !sn_equal(a->items[i], b->items[i]))
            return of_parts;
    }
    return order_of_ints((int64_t)a->length, (int64_t)b->length);
}

static bool is_sequence(const sn_value *key) { return is_container(key) && !is_keyed(key); }

static order order_of_keys(const sn_value *a, const sn_value *b) {
    if (is_whole_number(a) && is_whole_number(b))
        return order_of_ints(a->integer, b->integer);
    if (is_whole_number(a) && b->kind == SN_FLOAT)
        return order_of_int_and_float(a->integer, sn_as_float(b));
    if (a->kind == SN_FLOAT && is_whole_number(b))
        return reversed(order_of_int_and_float(b->integer, sn_as_float(a)));
    if (a->kind == SN_FLOAT && b->kind == SN_FLOAT)
        return order_of_floats(sn_as_float(a), sn_as_float(b));
    if (a->kind == SN_TEXT && b->kind == SN_TEXT)
        return order_of_texts(a, b);
    if (is_sequence(a) && is_sequence(b))
        return order_of_sequences(a, b);
    return UNORDERED;
}

/* ---- Sorting. It is a merge sort, since qsort is not stable and cannot fail. ---- */

typedef struct {
    const sn_value *keys;
    bool is_descending;
    size_t *places; /* The items' places in the list, which are what is sorted. */
    size_t *merged; /* As much room again. */
} sorting;

NEVER_NULL static sn_value *unordered_keys(const sn_value *keys, size_t first, size_t second) {
    const sn_value *a = keys->items[first];
    const sn_value *b = keys->items[second];
    sn_fault fault = SN_FAULT_TYPE;
    if (a->kind == b->kind && a->kind == SN_FLOAT)
        fault = SN_FAULT_VALUE;
    return sn_fail(fault, "sort: the keys of items %zu and %zu have no order: %s and %s", first,
                   second, SHOW(a), SHOW(b));
}

/* Merges the sorted places before `middle` with those from there on. Returns NULL or a failure. */
static sn_value *merge(const sorting *self, size_t start, size_t middle, size_t end) {
    order overtaken = self->is_descending ? BEFORE : AFTER;
    size_t *places = self->places;
    size_t left = start;
    size_t right = middle;
    size_t count = 0;
    while (left < middle) {
        bool takes_right = false;
        if (right < end) {
            sn_value *const *keys = self->keys->items;
            order found = order_of_keys(keys[places[left]], keys[places[right]]);
            if (found == UNORDERED)
                return unordered_keys(self->keys, places[left], places[right]);
            takes_right = found == overtaken;
        }
        if (takes_right)
            self->merged[count++] = places[right++];
        else
            self->merged[count++] = places[left++];
    }

    /* What is left of the second half is in its place already. */
    memcpy(places + start, self->merged, count * sizeof *places);
    return NULL;
}

static sn_value *sort_places(const sorting *self, size_t start, size_t end) {
    if (end - start < 2)
        return NULL;
    size_t middle = start + (end - start) / 2;
    sn_value *failure = sort_places(self, start, middle);
    if (failure == NULL)
        failure = sort_places(self, middle, end);
    if (failure == NULL)
        failure = merge(self, start, middle, end);
    return failure;
}

static sn_value *items_at(const sn_value *list, const size_t *places) {
    sn_value *items = empty_list();
    for (size_t i = 0; i < list->length; i++)
        items = list_append(items, retain(list->items[places[i]]));
    return items;
}

static sn_value *sort_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *list = in[LIST];
    const sn_value *keys = in[KEYS];
    if (stands_for_each_item(eqn, list))
        return retain(list);
    if (!is_container(list) || !is_container(keys) || list->length != keys->length)
        return sn_fail(SN_FAULT_VALUE,
                       "sort: expected a list and a key for each item, got %s and %s", SHOW(list),
                       SHOW(keys));

    size_t *places = mem_zeroed(2 * list->length, sizeof *places);
    if (places == NULL)
        return out_of_memory();
    for (size_t i = 0; i < list->length; i++)
        places[i] = i;

    sorting all = {.keys = keys,
                   .is_descending = int_operand(in[DESCENDING]) != 0,
                   .places = places,
                   .merged = places + list->length};
    sn_value *result = sort_places(&all, 0, list->length);
    if (result == NULL)
        result = items_at(list, places);
    mem_free(places);
    return result;
}

/* The same sort of the list 0, 1, ... tells where each item came from. */
static void sort_pull(derivation *rule) {
    values where = {0};
    if (rule->wanted[LIST]) {
        sn_value *list = values_get(rule->in, LIST);
        sn_value *places = emit_one(rule->builder, &places_prim, VALUES(list), NULL);
        values operands = copy_of_values(rule->builder, rule->in);
        values_set(operands, LIST, places);
        sn_value *sorted = emit_one(rule->builder, rule->eqn->prim, operands, NULL);
        where = copy_of_values(rule->builder, VALUES(list, sorted));
    }
    selection_pull(rule, &scatter_prim, where);
}

sn_prim sort_prim = {
    .name = "sort",
    .shape = three_operands,
    .type = sort_type,
    .eval = sort_eval,
    SELECTION_RULES,
    .pull = sort_pull,
};
