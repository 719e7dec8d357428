/* Turning a cell into what a program takes. */
#include "dataset/conform.h"
#include "base/decimal.h"
#include "dataset/cell.h"
#include "dataset/columns.h"
#include "dataset/scalars.h"
#include "value/json.h"
#include "value/tree.h"
#include "value/type.h"

/* ---- What is wanted ---- */

sn_value *wanted_parts(sn_value *wanted) {
    if (wanted->kind == SN_HOLE)
        wanted = sn_type_of(wanted);
    if (type_is(wanted, SN_TYPE_TREE))
        wanted = type_members(wanted);
    if (!is_container(wanted))
        return NULL;
    return wanted;
}

/* Whether all of `wanted` is fixed, so that a row has nothing to supply. */
static bool is_static(const sn_value *wanted) {
    if (!is_container(wanted))
        return wanted->kind != SN_HOLE && wanted->kind != SN_TYPE;
    for (size_t i = 0; i < wanted->length; i++) {
        if (!is_static(wanted->items[i]))
            return false;
    }
    return true;
}

bool needs_no_cell(sn_value *wanted) {
    return is_static(wanted) || type_is(sn_type_of(wanted), SN_TYPE_OPTIONAL);
}

static sn_value *missing_value(void) { return sn_fail(SN_FAULT_VALUE, ": the value is missing"); }

bool wants_scalar(sn_value *wanted) {
    if (is_static(wanted) || wanted_parts(wanted) != NULL)
        return false;
    sn_type *type = sn_type_of(wanted);
    if (type_is(type, SN_TYPE_OPTIONAL))
        return wants_scalar(type_inner(type));
    return type == TYPE_TEXT || type == TYPE_BOOL || type_is_number(type);
}

/* Whether a cell is NaN, and that stands for a missing value of `type`. "NaN" is a text like any
 * other, and the float NaN a float. */
static bool is_missing_as_nan(const sn_type *type, const sn_value *cell) {
    if (type_is_open(type) || (type == TYPE_TEXT && cell->kind == SN_TEXT))
        return false;
    if (type == TYPE_FLOAT && cell->kind == SN_FLOAT)
        return false;
    return is_nan_cell(cell);
}

/* ---- Scalars ---- */

/* Returns what a cell holds, read with an eye to `type`. It may yet be of another type. */
static sn_value *read_scalar(sn_type *type, sn_value *cell) {
    if (type == TYPE_TEXT && cell->kind != SN_BYTES)
        return cell_text(cell);
    if (cell->kind == SN_TEXT && type == TYPE_BOOL)
        return bool_in_cell(cell);
    if (cell->kind == SN_TEXT && type_is_number(type))
        return number_in_cell(cell, type);
    return retain(cell);
}

static sn_value *conform_scalar(sn_type *type, sn_value *cell) {
    /* A blank text is still a text. */
    bool is_wanted_text = type == TYPE_TEXT && cell != NULL && cell->kind == SN_TEXT;
    if (cell == NULL || (!is_wanted_text && is_blank_cell(cell)) || is_missing_as_nan(type, cell))
        return missing_value();

    /* Other programs write an int as 3.0, and a bool as 0 or 1. */
    sn_value *value = read_scalar(type, cell);
    if (type == TYPE_INT && value->kind == SN_FLOAT && is_exactly_whole(value->real))
        replace_value(&value, sn_int((int64_t)value->real));
    if (type == TYPE_BOOL && value->kind == SN_INT && (value->integer == 0 || value->integer == 1))
        replace_value(&value, sn_bool(value->integer == 1));

    sn_value *admitted = type_admit(type, value);
    release(value);
    return admitted;
}

/* ---- Containers ---- */

static sn_value *conform_list(sn_type *item_type, sn_value *given) {
    if (!is_container(given) || is_keyed(given))
        return sn_fail(SN_FAULT_TYPE, ": expected a list, got %s", SHOW(given));

    sn_value *list = container_new(NULL, given->length);
    if (list == NULL)
        return out_of_memory();
    for (size_t i = 0; i < given->length; i++) {
        sn_value *item = conform_cell(item_type, given->items[i]);
        if (failed(item)) {
            release(list);
            return failure_in_item(item, given, i);
        }
        list->items[i] = item;
    }
    return container_seal(list);
}

/* Whether `given` is a container in which each of `parts` can be looked for. */
static bool has_form_of(const sn_value *given, const sn_value *parts) {
    if (is_keyed(parts))
        return is_keyed(given);
    return is_container(given) && !is_keyed(given) && given->length == parts->length;
}

/* Fills the items of `container`, which is like `parts`. `keys` finds those of `given`, if that has
 * any. Returns NULL or a failure. */
static sn_value *fill_parts(sn_value *container, sn_value *parts, sn_value *given,
                            column_finder *keys) {
    for (size_t i = 0; i < parts->length; i++) {
        size_t index = i;
        if (is_keyed(parts))
            index = finder_index(keys, record_key(parts, i));
        sn_value *item = conform_cell(parts->items[i], sn_item(given, index));
        if (failed(item))
            return failure_in_item(item, parts, i);
        container->items[i] = item;
    }
    return NULL;
}

static sn_value *conform_parts(sn_value *parts, sn_value *given) {
    if (!has_form_of(given, parts))
        return sn_fail(SN_FAULT_TYPE, ": expected %s, got %s", SHOW(sn_type_of(parts)),
                       SHOW(given));

    sn_value *container = container_new(parts, parts->length);
    if (container == NULL)
        return out_of_memory();
    column_finder keys = {.names = sn_keys(given)};
    sn_value *failure = fill_parts(container, parts, given, &keys);
    finder_free(&keys);
    if (failure != NULL) {
        release(container);
        return failure;
    }
    return container_seal(container);
}

/* Returns what a cell holds where a container is wanted. A table's cell holds that as JSON. */
static sn_value *read_container(sn_value *cell) {
    if (cell == NULL || is_blank_cell(cell))
        return missing_value();
    if (cell->kind != SN_TEXT)
        return retain(cell);
    return failure_prefixed(json_read_any_number(cell->bytes, cell->length), ": ");
}

/* `wanted` has parts, or else it is a list or an array. */
static sn_value *conform_container(sn_value *wanted, sn_value *cell) {
    sn_value *given = read_container(cell);
    if (failed(given))
        return given;

    sn_value *parts = wanted_parts(wanted);
    sn_value *container;
    if (parts != NULL)
        container = conform_parts(parts, given);
    else if (given->kind == SN_ARRAY || type_is(sn_type_of(wanted), SN_TYPE_ARRAY))
        container = type_admit(sn_type_of(wanted), given);
    else
        container = conform_list(type_inner(sn_type_of(wanted)), given);
    release(given);
    return container;
}

/* ---- Any cell ---- */

sn_value *conform_cell(sn_value *wanted, sn_value *cell) {
    if (is_static(wanted))
        return retain(wanted);
    if (wanted_parts(wanted) != NULL)
        return conform_container(wanted, cell);

    sn_type *type = sn_type_of(wanted);
    if (type_is(type, SN_TYPE_OPTIONAL)) {
        if (is_blank_cell(cell) || is_missing_as_nan(type_inner(type), cell))
            return sn_none();
        return conform_cell(type_inner(type), cell);
    }
    if (type_is(type, SN_TYPE_LIST) || type_is(type, SN_TYPE_ARRAY))
        return conform_container(wanted, cell);
    if (type_is_open(type) || type_is_none(type))
        return type_admit(type, cell != NULL ? cell : sn_none());
    return conform_scalar(type, cell);
}
