/* Reading the operands of the primitives on lists. */
#include "prim/list/list.h"
#include "prim/array/number.h"

sn_value *not_a_list(const sn_value *operand) {
    const char *advice = "";
    if (operand->kind == SN_TRACER)
        advice = advice_for_type(carried_type(operand));
    return sn_fail(SN_FAULT_TYPE, "expected a list whose items are alike, got %s%s",
                   SHOW(shown_operand(operand)), advice);
}

sn_type *list_item_type(sn_value *list) {
    sn_type *type = sn_type_of(list);
    if (list->kind == SN_ARRAY || type_rank(type) > 0)
        return not_a_list(list);

    sn_type *item_type = type_row(type);
    if (item_type != NULL)
        return item_type;
    if (is_container(list))
        return TYPE_ANY; /* A list that is at hand may hold anything. */
    return not_a_list(list);
}

sn_type *list_like_type(sn_value *list) {
    sn_type *item_type = list_item_type(list);
    if (failed(item_type))
        return item_type;
    return type_list(item_type);
}

bool is_text_like(sn_value *operand) { return type_primal(sn_type_of(operand)) == TYPE_TEXT; }

bool stands_for_each_item(const sn_eqn *eqn, const sn_value *list) {
    if (is_container(list))
        return false;
    return is_zero(list) || works_on_feedback(eqn);
}

int64_t int_operand(const sn_value *operand) {
    if (operand->kind == SN_INT || operand->kind == SN_BOOL)
        return operand->integer;
    if (operand->kind == SN_ARRAY && operand->length > 0)
        return operand->cells[0].integer;
    return 0;
}

/* Returns a bound as a place from 0 to `length`. A negative one counts from the end. */
static size_t clamp_bound(int64_t bound, size_t length) {
    if (bound >= 0)
        return min_size((size_t)bound, length);
    size_t from_end = -(size_t)bound;
    return length - min_size(from_end, length);
}

item_span span_between(const sn_value *start, const sn_value *stop, size_t length) {
    size_t first = clamp_bound(int_operand(start), length);
    size_t end = clamp_bound(int_operand(stop), length);
    return (item_span){.start = first, .count = max_size(first, end) - first};
}

size_t place_of_index(const sn_value *index, size_t length) {
    int64_t number = int_operand(index);
    if (number < 0)
        return (size_t)number + length;
    return (size_t)number;
}

sn_value *range_list(int64_t count) {
    if (count > MAX_CELLS)
        return sn_fail(SN_FAULT_VALUE, "a range may have at most %d items", MAX_CELLS);

    sn_value *list = empty_list();
    for (int64_t i = 0; i < count && !failed(list); i++)
        list = list_append(list, sn_int(i));
    return list;
}
