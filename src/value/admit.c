/* Admitting a run-time value to a program: checking it against a type, and converting it where the
 * two mean the same. Each function returns the admitted value, or a failure whose message starts
 * with the path to the wrong part. */
#include "value/repr.h"
#include "value/tree.h"
#include "value/type.h"

/* Feedback on a value has more freedom than the value: any part may be a note, or be left out. */
typedef enum { AS_VALUE, AS_FEEDBACK } admission;

static sn_value *refusal(const sn_type *type, const sn_value *value) {
    return sn_fail(SN_FAULT_TYPE, ": expected %s, got %s", SHOW(type), SHOW(value));
}

/* Admits a part of a larger value. */
static sn_value *admit_part(sn_type *type, sn_value *part, admission mode) {
    if (mode == AS_FEEDBACK)
        type = type_feedback(type);
    return type_admit(type, part);
}

/* ---- Containers ---- */

/* Returns the type that a list or container type has for item `index`. */
static sn_type *item_type_at(const sn_type *type, size_t index) {
    if (type->tag == SN_TYPE_LIST)
        return type_inner(type);
    return type_members(type)->items[index];
}

/* Whether an item needs no closer look, as most rows of a batch do not. Failed rows pass. */
static bool plainly_fits(const sn_type *type, const sn_value *item, admission mode) {
    if (item->kind == SN_TEXT)
        return type == TYPE_TEXT || mode == AS_FEEDBACK;
    if (item->kind == SN_INT)
        return type == TYPE_INT;
    if (item->kind == SN_FLOAT)
        return type == TYPE_FLOAT;
    return item->kind == SN_FAILURE;
}

/* Admits each item of a container, which is already in the order of `type`. Most containers need no
 * change, so a copy is made only when the first item does. */
static sn_value *admit_items(const sn_type *type, sn_value *container, admission mode) {
    sn_value *copy = NULL;
    for (size_t i = 0; i < container->length; i++) {
        sn_value *item = container->items[i];
        sn_type *item_type = item_type_at(type, i);
        if (plainly_fits(item_type, item, mode))
            continue;

        sn_value *admitted = admit_part(item_type, item, mode);
        if (admitted == item) {
            release(admitted);
            continue;
        }
        if (failed(admitted)) {
            release(copy);
            return failure_in_item(admitted, container, i);
        }

        if (copy == NULL)
            copy = sn_with_items(container, container->items);
        if (failed(copy)) {
            release(admitted);
            return copy;
        }
        replace_value(&copy->items[i], admitted);
    }

    if (copy == NULL)
        return retain(container);
    return container_seal_rows(copy);
}

static sn_value *list_of_rows(sn_value *array) {
    sn_value *rows = empty_list();
    for (size_t i = 0; i < array_dim(array, 0); i++) {
        rows = list_append(rows, array_row(array, i));
        if (failed(rows))
            break;
    }
    return rows;
}

/* Any container will do as a list, and so will the rows of an array. */
static sn_value *admit_list(sn_type *type, sn_value *value, admission mode) {
    if (is_container(value))
        return admit_items(type, value, mode);
    if (!array_has_rows(value))
        return refusal(type, value);

    sn_value *rows = list_of_rows(value);
    sn_value *admitted = admit_part(type, rows, mode);
    release(rows);
    return admitted;
}

/* Returns a record, or a list, as a container of the same kind as `members` and in its order.
 * Returns NULL if they do not match. */
static sn_value *align_plain_data(const sn_value *members, sn_value *value, admission mode) {
    if (value->kind == SN_LIST) {
        if (value->length != members->length)
            return NULL;
        return sn_with_items((sn_value *)members, value->items);
    }

    sn_value fields = {.kind = SN_RECORD, .length = members->length, .keys = sn_keys(members)};
    sn_value *aligned;
    if (mode == AS_FEEDBACK)
        aligned = record_padded(value, &fields);
    else
        aligned = container_aligned(value, &fields);
    if (aligned == NULL || failed(aligned) || members->kind == SN_RECORD)
        return aligned;

    sn_value *node = sn_with_items((sn_value *)members, aligned->items);
    release(aligned);
    return node;
}

static sn_value *admit_tree(sn_type *type, sn_value *value, admission mode) {
    if (type_is_none(type)) {
        if (value->kind != SN_NONE)
            return refusal(type, value);
        return value;
    }

    /* JSON has no tuples and no nodes, so a list may stand for the one and a record for the other.
     */
    const sn_value *members = type_members(type);
    bool is_plain_data = (value->kind == SN_LIST && members->kind == SN_TUPLE) ||
                         (value->kind == SN_RECORD && is_keyed(members));
    sn_value *aligned;
    if (is_plain_data)
        aligned = align_plain_data(members, value, mode);
    else
        aligned = container_aligned(value, members);
    if (aligned == NULL)
        return refusal(type, value);
    if (failed(aligned))
        return aligned;

    sn_value *admitted = admit_items(type, aligned, mode);
    release(aligned);
    return admitted;
}

/* ---- Leaves ---- */

static sn_value *admit_host_value(sn_type *type, sn_value *value, admission mode) {
    if (is_container(value) && mode == AS_FEEDBACK)
        return retain(value);
    if (value->kind != SN_HOST)
        return refusal(type, value);

    sn_type *given = sn_type_of(value);
    if (failed(given))
        return given;
    /* Feedback on a host type may be of any host class. */
    if (mode == AS_VALUE && (given == TYPE_ANY || !type_fits(type, given)))
        return refusal(type, value);
    return retain(value);
}

/* Admits a value as a number or an array of exactly this type. */
static sn_value *convert_number(sn_type *type, sn_value *value) {
    bool is_numeric = is_plain_number(value) || value->kind == SN_ARRAY;
    if (is_numeric && sn_type_of(value) == type)
        return retain(value);
    if (type_is(type, SN_TYPE_ARRAY))
        return failure_prefixed(array_from(type, value), ": ");
    if (!is_numeric)
        return refusal(type, value);

    sn_type *given = sn_type_of(value);
    if (!type_fits(type, given))
        return refusal(type, value);

    /* What is left is an int for a float, or an array without axes for a number. */
    sn_cell cell = {.integer = value->integer};
    if (value->kind == SN_ARRAY)
        cell = value->cells[0];
    if (type == TYPE_BOOL)
        return sn_bool(cell.integer != 0);
    if (type == TYPE_INT)
        return sn_int(cell.integer);
    if (type_cell(given) == TYPE_FLOAT)
        return sn_float(cell.real);
    return sn_float((double)cell.integer);
}

static sn_value *admit_number(sn_type *type, sn_value *value, admission mode) {
    sn_value *exact = convert_number(type, value);
    if (!failed(exact) || mode == AS_VALUE || type_cell(type) == TYPE_FLOAT)
        return exact;

    /* The derivative with respect to an int is a float. */
    release(exact);
    sn_type *derivative_type = type_with_cell(type, TYPE_FLOAT);
    return convert_number(derivative_type, value);
}

static sn_value *admit_text_or_bytes(sn_type *type, sn_value *value, admission mode) {
    sn_kind wanted_kind = type == TYPE_TEXT ? SN_TEXT : SN_BYTES;
    if (value->kind == wanted_kind)
        return retain(value);
    /* A derivative may stand where a note would. It is written out when it meets one. */
    if (mode == AS_FEEDBACK && is_plain_number(value))
        return retain(value);
    return refusal(type, value);
}

static sn_value *admit(sn_type *type, sn_value *value, admission mode) {
    if (is_zero(value))
        return retain(value);
    if (mode == AS_FEEDBACK && value->kind == SN_NONE)
        return type->zero;
    if (mode == AS_FEEDBACK && value->kind == SN_TEXT)
        return retain(value);

    switch (type->tag) {
    case SN_TYPE_ANY:
        return retain(value);
    case SN_TYPE_FEEDBACK:
        return admit(type_inner(type), value, AS_FEEDBACK);
    case SN_TYPE_OPTIONAL:
        if (value->kind == SN_NONE)
            return value;
        return admit(type_inner(type), value, mode);
    case SN_TYPE_LIST:
        return admit_list(type, value, mode);
    case SN_TYPE_TREE:
        return admit_tree(type, value, mode);
    case SN_TYPE_HOST:
        return admit_host_value(type, value, mode);
    case SN_TYPE_TEXT:
    case SN_TYPE_BYTES:
        return admit_text_or_bytes(type, value, mode);
    default:
        return admit_number(type, value, mode);
    }
}

sn_value *type_admit(sn_type *type, sn_value *value) {
    if (failed(type))
        return retain(type);
    if (failed(value))
        return retain(value);
    /* This is by far the most common case. */
    if (value->kind == SN_TEXT && type == TYPE_TEXT)
        return retain(value);
    if (value->holds & HOLDS_TRACER)
        return sn_fail(SN_FAULT_TYPE, ": a traced value is used outside the trace that made it");
    return admit(type, value, AS_VALUE);
}
