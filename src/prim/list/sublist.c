/* sublist (list or text, start, stop): the items or characters that Python's [start:stop] takes. */
#include "base/unicode.h"
#include "prim/list/selection.h"

enum { SEQUENCE, START, STOP };

static sn_value *sublist_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, START, TYPE_INT);
    if (failure != NULL)
        return failure;
    failure = wrong_type(in, STOP, TYPE_INT);
    if (failure != NULL)
        return failure;

    if (is_text_like(in[SEQUENCE]))
        return TYPE_TEXT;
    return list_like_type(in[SEQUENCE]);
}

/* Returns a bound as a place from 0 to `length`. A negative one counts from the end. */
static size_t clamp_bound(int64_t bound, size_t length) {
    if (bound >= 0)
        return min_size((size_t)bound, length);
    size_t from_end = -(size_t)bound;
    return length - min_size(from_end, length);
}

typedef struct {
    size_t start;
    size_t count;
} item_span;

/* Returns the part of a sequence of `length` items that the operands choose. */
static item_span chosen_span(sn_value *const *in, size_t length) {
    size_t start = clamp_bound(int_operand(in[START]), length);
    size_t stop = clamp_bound(int_operand(in[STOP]), length);
    return (item_span){.start = start, .count = max_size(start, stop) - start};
}

static sn_value *subtext(const sn_value *text, item_span characters) {
    size_t offset = character_offset(text->bytes, text->length, characters.start);
    size_t size = character_offset(text->bytes + offset, text->length - offset, characters.count);
    return text_trusted(text->bytes + offset, size);
}

static sn_value *sublist_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *sequence = in[SEQUENCE];
    if (is_container(sequence)) {
        item_span items = chosen_span(in, sequence->length);
        return sn_list(sequence->items + items.start, items.count);
    }
    if (sequence->kind != SN_TEXT || stands_for_each_item(eqn, sequence))
        return retain(sequence);

    size_t length = character_count(sequence->bytes, sequence->length);
    return subtext(sequence, chosen_span(in, length));
}

sn_prim sublist_prim = {
    .name = "sublist",
    .shape = three_operands,
    .type = sublist_type,
    .eval = sublist_eval,
    SELECTION_RULES,
};
