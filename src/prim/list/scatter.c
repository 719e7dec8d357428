/* The primitives that send feedback on a selection back to the places in the list. selection.h
 * describes them. */
#include "prim/list/selection.h"
#include "value/list_view.h"
#include "value/sparse.h"

/* ---- places ---- */

static sn_value *places_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (type_is_open(sn_type_of(in[0])))
        return type_feedback(type_list(TYPE_INT));
    return type_list(TYPE_INT);
}

static sn_value *places_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (!is_container(in[0]))
        return sn_zero(type_list(TYPE_INT));
    return range_list((int64_t)in[0]->length);
}

sn_prim places_prim = {
    .name = "places",
    .shape = one_operand,
    .type = places_type,
    .eval = places_eval,
    .passes = passes_nothing,
};

/* ---- What both scatters share ---- */

/* Returns an unsealed container like `like` of `count` zeros, or NULL when memory runs out. */
static sn_value *zeros_like(const sn_value *like, size_t count) {
    sn_value *zeros = container_new(like, count);
    for (size_t i = 0; zeros != NULL && i < count; i++)
        zeros->items[i] = sn_zero(TYPE_ANY);
    return zeros;
}

/* Returns the feedback on one chosen item, borrowed. A note is about each item. */
static sn_value *feedback_on_item(sn_value *feedback, size_t index) {
    sn_value *part = feedback_part_for(feedback, empty_list(), index);
    if (part == NULL)
        return sn_zero(TYPE_ANY);
    return part;
}

/* Returns feedback on a container, from `feedback` on the items in a span of it. */
static sn_value *scatter_over_span(sn_value *feedback, item_span span, const sn_value *list) {
    if (list->kind != SN_LIST || !is_worth_keeping_sparse(span.count, list->length)) {
        sn_value *dense = zeros_like(list, list->length);
        for (size_t i = 0; dense != NULL && i < span.count; i++)
            dense->items[span.start + i] = retain(feedback_on_item(feedback, i));
        return container_seal(dense);
    }

    sparse_feedback *sparse = sparse_new(NULL, list->length, span.count);
    if (sparse == NULL)
        return out_of_memory();
    for (size_t i = 0; i < span.count; i++) {
        sn_value *item = retain(feedback_on_item(feedback, i));
        sparse_add(sparse, (sparse_entry){.place = span.start + i, .item = item});
    }
    return sparse_seal(sparse);
}

/* ---- scatter ---- */

enum { FEEDBACK, PLACES, LIST, OPERAND_COUNT };

static sn_value *scatter_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = check_operand_count(eqn, OPERAND_COUNT);
    if (failure != NULL)
        return failure;
    return feedback_type(eqn, in);
}

static sn_value *scatter_to_item(sn_value *feedback, const sn_value *index, const sn_value *list) {
    item_span span = {.start = place_of_index(index, list->length)};
    if (span.start < list->length)
        span.count = 1;
    sn_value on_span = {.kind = SN_LIST, .items = &feedback, .length = 1};
    return scatter_over_span(&on_span, span, list);
}

static sn_value *scatter_to_items(sn_value *feedback, const sn_value *places,
                                  const sn_value *list) {
    sn_value *on_items = made_dense(retain(feedback));
    if (failed(on_items))
        return on_items;

    sn_value *scattered = zeros_like(list, list->length);
    for (size_t i = 0; scattered != NULL && i < places->length; i++) {
        size_t place = place_of_index(places->items[i], list->length);
        if (place < list->length)
            replace_value(&scattered->items[place], retain(feedback_on_item(on_items, i)));
    }
    release(on_items);
    return container_seal(scattered);
}

static sn_value *scatter_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (is_zero(in[FEEDBACK]) || !is_container(in[LIST]))
        return retain(in[FEEDBACK]);
    if (is_container(in[PLACES]))
        return scatter_to_items(in[FEEDBACK], in[PLACES], in[LIST]);
    return scatter_to_item(in[FEEDBACK], in[PLACES], in[LIST]);
}

sn_prim scatter_prim = {
    .name = "scatter",
    .type = scatter_type,
    .eval = scatter_eval,
    .takes_sparse = true,
    .passes = passes_first,
    NOTE_RULES,
};

/* ---- scatter_span ---- */

enum { SPAN_FEEDBACK, SPAN_START, SPAN_STOP, SPAN_LIST, SPAN_OPERAND_COUNT };

static sn_value *scatter_span_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = check_operand_count(eqn, SPAN_OPERAND_COUNT);
    if (failure != NULL)
        return failure;
    return feedback_type(eqn, in);
}

/* Takes the list of feedback on a span, and returns it with a zero for each item around that. */
static sn_value *padded_with_zeros(sn_value *feedback, item_span span, size_t length) {
    sn_value *before = container_seal(zeros_like(NULL, span.start));
    sn_value *after = container_seal(zeros_like(NULL, length - span.start - span.count));
    sn_value *up_to_stop = list_concat(before, feedback);
    return list_concat(up_to_stop, after);
}

/* It owns the feedback. On most of a list, as a loop that drops one item in each step gives it,
 * that grows where it lies. */
static sn_value *scatter_span_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *feedback = in[SPAN_FEEDBACK];
    const sn_value *list = in[SPAN_LIST];
    if (is_zero(feedback) || !is_container(list))
        return feedback;

    item_span span = span_between(in[SPAN_START], in[SPAN_STOP], list->length);
    bool is_on_each_item = feedback->kind == SN_LIST && feedback->length == span.count;
    if (is_on_each_item && list->kind == SN_LIST && span.count > list->length / 2)
        return padded_with_zeros(feedback, span, list->length);

    sn_value *scattered = scatter_over_span(feedback, span, list);
    release(feedback);
    return scattered;
}

sn_prim scatter_span_prim = {
    .name = "scatter_span",
    .type = scatter_span_type,
    .eval = scatter_span_eval,
    .takes_first = true,
    .passes = passes_first,
    NOTE_RULES,
};
