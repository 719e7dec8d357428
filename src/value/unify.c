/* Relations between types: whether one fits another, and a type that two both fit.
 *
 * There are two ways to find such a type. Unifying keeps the structure that the two have. Widening
 * also lets it vary at run time: containers of two lengths become a list, and none beside another
 * type becomes an optional. Both give NULL where the types do not agree. */
#include "value/repr.h"
#include "value/type.h"

typedef sn_type *(*type_combiner)(sn_type *a, sn_type *b);

/* Combines two container types member by member. They must have the same structure. */
static sn_type *combine_members(sn_type *a, sn_type *b, type_combiner combine) {
    sn_value *a_members = type_members(a);
    sn_value *b_members = container_aligned(type_members(b), a_members);
    if (b_members == NULL || failed(b_members))
        return b_members;
    sn_value *members = container_new(a_members, a_members->length);
    if (members == NULL) {
        release(b_members);
        return out_of_memory();
    }

    for (size_t i = 0; i < a_members->length; i++) {
        members->items[i] = combine(a_members->items[i], b_members->items[i]);
        if (members->items[i] == NULL) {
            release(members);
            release(b_members);
            return NULL;
        }
    }
    release(b_members);
    return type_tree(members);
}

/* Host types are the same if their descriptions are. Without both, they go by name. */
static bool is_same_host_type(const sn_type *a, const sn_type *b) {
    const sn_value *a_description = host_type_description(a);
    const sn_value *b_description = host_type_description(b);
    if (a_description->kind == SN_NONE || b_description->kind == SN_NONE)
        return sn_equal(host_type_name(a), host_type_name(b));
    return sn_equal(a_description, b_description);
}

/* Returns the list or optional type around `inner`, or NULL if that is NULL. */
static sn_type *wrap_if_found(sn_type_tag tag, sn_type *inner) {
    if (inner == NULL)
        return NULL;
    return type_intern(tag, inner);
}

/* ---- Unifying ---- */

/* Feedback agrees with anything, since only the run can tell what it is. */
static sn_type *unify_with_feedback(sn_type *feedback, sn_type *other) {
    sn_type *about = type_primal(other);
    if (type_inner(feedback) != TYPE_ANY)
        about = type_unify(type_inner(feedback), about);
    if (about == NULL)
        return TYPE_ANY;
    return type_feedback(about);
}

static sn_type *unify_with_optional(sn_type *optional, sn_type *other) {
    if (type_is_none(other))
        return optional;
    sn_type *inner = type_unify(type_inner(optional), type_present(other));
    return wrap_if_found(SN_TYPE_OPTIONAL, inner);
}

static sn_type *unify_with_list(sn_type *list, sn_type *other) {
    if (!type_is(other, SN_TYPE_LIST) && !type_is_container(other))
        return NULL;
    sn_type *other_row = type_row(other);
    if (other_row == NULL)
        return NULL;
    sn_type *row = type_unify(type_inner(list), other_row);
    return wrap_if_found(SN_TYPE_LIST, row);
}

/* An array without axes takes in a number, or another such array, that fits its cell. */
static sn_type *unify_with_array(sn_type *array, sn_type *other) {
    if (type_rank(array) > 0 || type_rank(other) > 0 || !type_is_number(type_cell(other)))
        return NULL;
    if (!type_fits(type_cell(array), type_cell(other)))
        return NULL;
    return array;
}

/* Unifies two different types in the cases where the result is made from `wider`. */
static sn_type *unify_into(sn_type *wider, sn_type *other) {
    if (wider == TYPE_ANY)
        return other;
    if (wider == TYPE_FLOAT && other == TYPE_INT)
        return wider;
    if (type_is(wider, SN_TYPE_FEEDBACK) && other != TYPE_ANY)
        return unify_with_feedback(wider, other);
    if (type_is(wider, SN_TYPE_OPTIONAL))
        return unify_with_optional(wider, other);
    if (type_is(wider, SN_TYPE_LIST))
        return unify_with_list(wider, other);
    if (type_is(wider, SN_TYPE_ARRAY))
        return unify_with_array(wider, other);
    return NULL;
}

sn_type *type_unify(sn_type *a, sn_type *b) {
    if (failed(b))
        return b;
    if (failed(a) || a == b)
        return a;
    if (type_is_container(a) && type_is_container(b))
        return combine_members(a, b, type_unify);
    if (type_is(a, SN_TYPE_HOST) && type_is(b, SN_TYPE_HOST))
        return is_same_host_type(a, b) ? a : NULL;

    sn_type *both = unify_into(a, b);
    if (both != NULL)
        return both;
    return unify_into(b, a);
}

/* ---- Widening ---- */

static sn_type *widen(sn_type *a, sn_type *b);

/* Whether a type is that of a list, of fixed length or not. */
static bool is_any_list(const sn_type *type) {
    if (type_is_container(type))
        return type_members(type)->kind == SN_LIST;
    return type_is(type, SN_TYPE_LIST);
}

/* Widens `*row`, which is NULL before the first item, to take in one more. Returns false if they
 * do not agree. */
static bool widen_row_by_item(sn_type **row, sn_type *item) {
    if (*row == NULL) {
        *row = item;
        return true;
    }

    sn_type *both = widen(*row, item);
    if (both != NULL) {
        *row = both;
        return true;
    }

    /* Records with different fields may share a list, as the messages of a chat do. */
    if (!type_is_container(*row) || !type_is_container(item))
        return false;
    *row = TYPE_ANY;
    return true;
}

/* Does the same for all the items of `list`. Returns false too if that is no list. */
static bool widen_row_by_list(sn_type **row, sn_type *list) {
    if (list == TYPE_ANY)
        return widen_row_by_item(row, TYPE_ANY);
    if (type_is(list, SN_TYPE_LIST))
        return widen_row_by_item(row, type_inner(list));
    if (!type_is_container(list))
        return false;

    const sn_value *members = type_members(list);
    for (size_t i = 0; i < members->length; i++) {
        if (!widen_row_by_item(row, members->items[i]))
            return false;
    }
    return true;
}

sn_type *type_joined_list(sn_type *a, sn_type *b) {
    sn_type *row = NULL;
    if (!widen_row_by_list(&row, type_primal(a)))
        return NULL;
    if (!widen_row_by_list(&row, type_primal(b)))
        return NULL;
    if (row == NULL)
        return type_list(TYPE_ANY);
    return type_list(row);
}

static sn_type *widen(sn_type *a, sn_type *b) {
    if (a == b)
        return a;
    if (a == TYPE_ANY || b == TYPE_ANY)
        return TYPE_ANY;

    if (type_is_none(a))
        return type_intern(SN_TYPE_OPTIONAL, type_present(b));
    if (type_is_none(b))
        return type_intern(SN_TYPE_OPTIONAL, type_present(a));
    if (type_is(a, SN_TYPE_OPTIONAL) || type_is(b, SN_TYPE_OPTIONAL)) {
        sn_type *inner = widen(type_present(a), type_present(b));
        return wrap_if_found(SN_TYPE_OPTIONAL, inner);
    }

    if (type_is_container(a) && type_is_container(b)) {
        sn_type *both = combine_members(a, b, widen);
        if (both != NULL)
            return both;
    }
    if (is_any_list(a) && is_any_list(b))
        return type_joined_list(a, b);
    return type_unify(a, b);
}

sn_type *sn_type_unify(sn_type *a, sn_type *b) {
    if (failed(a))
        return retain(a);
    if (failed(b))
        return retain(b);

    /* Either may be a tree of types. */
    sn_type *a_type = sn_type_of(a);
    sn_type *b_type = sn_type_of(b);
    sn_type *both = widen(a_type, b_type);
    if (both == NULL)
        return sn_fail(SN_FAULT_TYPE, "%s and %s do not agree", SHOW(a_type), SHOW(b_type));
    return both;
}

/* ---- Fitting ---- */

static bool all_members_fit(sn_type *wanted_row, const sn_value *given_members) {
    for (size_t i = 0; i < given_members->length; i++) {
        if (!type_fits(wanted_row, given_members->items[i]))
            return false;
    }
    return true;
}

static bool fits_list(sn_type *wanted, sn_type *given) {
    if (type_is_container(given))
        return all_members_fit(type_inner(wanted), type_members(given));
    sn_type *given_row = type_row(given);
    return given_row != NULL && type_fits(type_inner(wanted), given_row);
}

static bool fits_member_by_member(sn_type *wanted, sn_type *given) {
    const sn_value *wanted_members = type_members(wanted);
    sn_value *given_members = container_aligned(type_members(given), wanted_members);
    if (given_members == NULL || failed(given_members))
        return false;

    bool fits = true;
    for (size_t i = 0; i < given_members->length && fits; i++)
        fits = type_fits(wanted_members->items[i], given_members->items[i]);
    release(given_members);
    return fits;
}

/* A number and an array without axes stand for each other, and an int may stand for a float. */
static bool fits_as_scalar(sn_type *wanted, sn_type *given) {
    if (type_rank(wanted) > 0 || type_rank(given) > 0)
        return false;
    sn_type *wanted_cell = type_cell(wanted);
    sn_type *given_cell = type_cell(given);
    return wanted_cell == given_cell || (wanted_cell == TYPE_FLOAT && given_cell == TYPE_INT);
}

bool type_fits(sn_type *wanted, sn_type *given) {
    if (wanted == given || type_is_open(wanted) || type_is_open(given))
        return true;
    /* The lack of memory is reported elsewhere, and should not pass for a wrong type. */
    if (failed(wanted) || failed(given))
        return true;
    if (type_is_container(wanted) && type_is_container(given))
        return fits_member_by_member(wanted, given);

    switch (wanted->tag) {
    case SN_TYPE_LIST:
        return fits_list(wanted, given);
    case SN_TYPE_OPTIONAL:
        return type_is_none(given) || type_fits(type_inner(wanted), type_present(given));
    case SN_TYPE_HOST:
        return type_is(given, SN_TYPE_HOST) && is_same_host_type(wanted, given);
    default:
        return fits_as_scalar(wanted, given);
    }
}
