/* Run-time values against types: checking what comes in, and giving zeros a value. */
#include "value/repr.h"
#include "value/tree.h"
#include "value/type.h"

static sn_value *refusal(sn_type *type, sn_value *value) {
    return sn_fail(SN_FAULT_TYPE, ": expected %s, got %s", SHOW(type), SHOW(value));
}

/* Each item of `items` has the type `each`, or else its own among `types`. */
static sn_value *admit_items(sn_value *items, sn_type *each, const sn_value *types, bool feedback) {
    sn_value *copy = NULL; /* made when the first item changes */
    for (size_t i = 0; i < items->length; i++) {
        sn_value *item = items->items[i];
        sn_type *type = each ? each : types->items[i];
        if (item->kind == SN_TEXT && (type == TYPE_TEXT || feedback))
            continue;
        sn_value *admitted =
            failed(item) ? retain(item) : type_admit(feedback ? type_feedback(type) : type, item);
        if (failed(admitted) && admitted != item)
            return releasing(copy, failure_in_item(admitted, items, i));
        if (admitted != item && !copy && failed(copy = sn_with_items(items, items->items)))
            return releasing(admitted, copy);
        if (copy)
            copy->items[i] = releasing(copy->items[i], admitted);
        else
            release(admitted);
    }
    return copy ? container_seal(copy, true) : retain(items);
}

static sn_value *admit_array_rows(sn_type *type, sn_value *array) {
    sn_value *rows = empty_list();
    for (size_t i = 0; i < type_dim(array->aux, 0) && !failed(rows); i++)
        rows = list_append(rows, array_row(array, i));
    return releasing(rows, type_admit(type, rows));
}

static sn_value *admit_tree(sn_type *type, sn_value *value, bool feedback) {
    if (type->aux->kind == SN_NONE)
        return value->kind == SN_NONE ? value : refusal(type, value);
    /* What JSON has no form for may come as what it has. */
    sn_value view = {.kind = value->kind == SN_LIST && type->aux->kind == SN_TUPLE ? SN_LIST
                                                                                   : SN_RECORD,
                     .length = type->aux->length,
                     .aux = sn_keys(type->aux)};
    bool plain = value->kind != type->aux->kind && value->kind == view.kind &&
                 (view.aux || view.kind == SN_LIST);
    sn_value *aligned = NULL;
    if (feedback && value->kind == SN_RECORD && view.aux)
        aligned = record_padded(value, &view);
    else
        aligned = container_aligned(value, plain ? &view : type->aux);
    if (plain && aligned && !failed(aligned))
        aligned = releasing(aligned, sn_with_items(type->aux, aligned->items));
    if (!aligned || failed(aligned))
        return aligned ? aligned : refusal(type, value);
    return releasing(aligned, admit_items(aligned, NULL, type->aux, feedback));
}

static sn_value *admit_number(sn_type *type, sn_value *value) {
    sn_type *given = value->kind <= SN_ARRAY ? sn_type_of(value) : TYPE_TEXT;
    if (given == type)
        return retain(value);
    if (type_is(type, SN_TYPE_ARRAY))
        return failure_prefixed(array_from(type, value), ": ");
    if (!type_fits(type, given))
        return refusal(type, value);
    sn_cell cell = value->kind == SN_ARRAY ? value->cells[0] : (sn_cell){value->integer};
    if (type == TYPE_FLOAT)
        return sn_float(type_cell(given) == TYPE_FLOAT ? cell.real : (double)cell.integer);
    return type == TYPE_INT ? sn_int(cell.integer) : sn_bool(cell.integer);
}

static sn_value *admit(sn_type *type, sn_value *value, bool feedback) {
    if (feedback && value->kind == SN_NONE)
        return type->zero;
    if (is_zero(value) || (feedback && value->kind == SN_TEXT))
        return retain(value);
    switch (type->detail) {
    case SN_TYPE_ANY:
        return retain(value);
    case SN_TYPE_FEEDBACK:
        return admit(type->aux, value, true);
    case SN_TYPE_OPTIONAL:
        return value->kind == SN_NONE ? value : admit(type->aux, value, feedback);
    case SN_TYPE_LIST:
        if (value->kind == SN_ARRAY && type_rank(value->aux))
            return admit_array_rows(feedback ? type_feedback(type) : type, value);
        return is_container(value) ? admit_items(value, type->aux, NULL, feedback)
                                   : refusal(type, value);
    case SN_TYPE_TREE:
        return admit_tree(type, value, feedback);
    case SN_TYPE_HOST:
        if (value->kind == SN_HOST || is_container(value)) {
            sn_type *given = value->kind == SN_HOST ? sn_type_of(value) : TYPE_TEXT;
            /* Feedback on a host type may be of any host class. */
            if (failed(given) || feedback || (given != TYPE_ANY && type_fits(type, given)))
                return failed(given) ? given : retain(value);
        }
        return refusal(type, value);
    default:
        break;
    }
    if (!type_is_number(type_cell(type))) {
        /* A derivative may stand where a note would: it is written out when it meets one. */
        bool derivative = feedback && value->kind >= SN_BOOL && value->kind <= SN_FLOAT;
        bool same = value->kind == (type == TYPE_TEXT ? SN_TEXT : SN_BYTES);
        return same || derivative ? retain(value) : refusal(type, value);
    }
    if (!feedback)
        return admit_number(type, value);
    sn_value *exact = admit_number(type, value); /* else a float, as a derivative on an int is */
    if (!failed(exact) || type_cell(type) == TYPE_FLOAT)
        return exact;
    release(exact);
    return admit_number(type_with_cell(type, TYPE_FLOAT), value);
}

sn_value *type_admit(sn_type *type, sn_value *value) {
    if (failed(type) || failed(value))
        return retain(failed(type) ? type : value);
    if (value->kind == SN_TEXT && type == TYPE_TEXT)
        return retain(value);
    if (value->holds & HOLDS_TRACER)
        return sn_fail(SN_FAULT_TYPE, ": a traced value is used outside the trace that made it");
    return admit(type, value, false);
}

static sn_value *materialize_leaf(sn_value *leaf, void *unused);

static sn_value *materialize_type(sn_value *type, void *unused) {
    return materialize_leaf(sn_zero(type), unused);
}

static sn_value *materialize_leaf(sn_value *leaf, void *unused) {
    if (!is_zero(leaf))
        return retain(leaf);
    sn_type *type = leaf->aux;
    switch (type->detail) {
    case SN_TYPE_BOOL:
        return sn_bool(false);
    case SN_TYPE_INT:
        return sn_int(0);
    case SN_TYPE_FLOAT:
        return sn_float(0);
    case SN_TYPE_BYTES:
        return sn_bytes("", 0, NULL);
    case SN_TYPE_ARRAY:
        return sn_array(type, NULL);
    case SN_TYPE_LIST:
        return empty_list();
    case SN_TYPE_OPTIONAL:
        return sn_none();
    case SN_TYPE_TREE:
        return tree_map(type->aux, materialize_type, unused);
    case SN_TYPE_HOST: {
        sn_value *description = type->aux->items[1];
        if (description->kind == SN_HOST && class_of(description)->zero)
            return class_of(description)->zero(description->object);
        return sn_fail(SN_FAULT_TYPE, "%s has no zero", SHOW(type));
    }
    default:
        return sn_string("");
    }
}

sn_value *sn_materialize(sn_value *tree) { return tree_map(tree, materialize_leaf, NULL); }
