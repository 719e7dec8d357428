/* Looking into feedback at run time. */
#include "derive/feedback.h"
#include "value/sparse.h"

bool says_nothing(const sn_value *feedback) {
    if (feedback->kind == SN_TEXT)
        return feedback->length == 0;
    if (!is_container(feedback))
        return is_no_feedback(feedback);

    for (size_t i = 0; i < feedback->length; i++) {
        if (!says_nothing(feedback->items[i]))
            return false;
    }
    return true;
}

bool says_the_same(const sn_value *left, const sn_value *right) {
    if (!is_container(left) || !is_container(right))
        return sn_equal(left, right) || (says_nothing(left) && says_nothing(right));
    if (left->length != right->length || !sn_equal(sn_keys(left), sn_keys(right)))
        return says_nothing(left) && says_nothing(right);

    for (size_t i = 0; i < left->length; i++) {
        if (!says_the_same(left->items[i], right->items[i]))
            return false;
    }
    return true;
}

bool holds_only_derivatives(const sn_value *feedback) {
    if (!is_container(feedback))
        return is_numeric(feedback) || is_zero(feedback);

    for (size_t i = 0; i < feedback->length; i++) {
        if (!holds_only_derivatives(feedback->items[i]))
            return false;
    }
    return true;
}

sn_value *feedback_part_for(sn_value *feedback, const sn_value *container, size_t index) {
    if (!is_container(feedback))
        return feedback;
    if (is_keyed(container) && is_keyed(feedback))
        return record_item_like(feedback, container, index);
    return sn_item(feedback, index);
}

sn_type *type_of_item_in(sn_type *about, const sn_value *container, size_t index) {
    sn_type *whole = type_present(about);
    sn_type *item;
    if (!type_is(whole, SN_TYPE_TREE))
        item = type_row(whole);
    else if (is_keyed(container))
        item = record_item_like(type_members(whole), container, index);
    else
        item = sn_item(type_members(whole), index);

    if (item == NULL || failed(item))
        return TYPE_ANY;
    return item;
}

sn_value *feedback_by_rows(sn_value *feedback) {
    sn_value *rows = retain(feedback);
    if (as_sparse(rows) != NULL)
        rows = made_dense(rows);
    if (rows->kind == SN_ARRAY)
        replace_value(&rows, type_admit(type_list(TYPE_ANY), rows));
    return rows;
}
