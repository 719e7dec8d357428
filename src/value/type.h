/* Types, and the relations between them.
 *
 * Types are interned and never freed, so equal types are one pointer and nobody releases them.
 * When memory runs out, a function gives out_of_memory() in place of a type. That is never freed
 * either, and each function here accepts it. */
#ifndef SN_VALUE_TYPE_H
#define SN_VALUE_TYPE_H

#include "value/value.h"

/* The types that have no detail, by tag. */
extern sn_type scalar_types[SN_TYPE_BYTES + 1];
#define TYPE_ANY (&scalar_types[SN_TYPE_ANY])
#define TYPE_BOOL (&scalar_types[SN_TYPE_BOOL])
#define TYPE_INT (&scalar_types[SN_TYPE_INT])
#define TYPE_FLOAT (&scalar_types[SN_TYPE_FLOAT])
#define TYPE_TEXT (&scalar_types[SN_TYPE_TEXT])
#define TYPE_BYTES (&scalar_types[SN_TYPE_BYTES])

/* The most axes that an array may have. */
enum { MAX_RANK = 16 };

/* ---- Making types ---- */

/* Returns the one type with this tag and this detail, which must suit it: see sn_type_tag. */
NEVER_NULL sn_type *type_intern(sn_type_tag tag, sn_value *detail);

/* Returns the type of a list of any number of items. */
NEVER_NULL sn_type *type_list(sn_type *item);

/* Returns the type of feedback on a value of type `about`. An open type is its own. */
NEVER_NULL sn_type *type_feedback(sn_type *about);

/* Returns the type of an array with `rank` axes of these sizes. */
NEVER_NULL sn_type *type_array(sn_type *cell, const size_t *dims, size_t rank);

/* Takes a container of types that is still to be sealed, or NULL, and returns the type of trees
 * like it. One that is too deep gives TYPE_ANY, and the run refuses its values. */
NEVER_NULL sn_type *type_tree(sn_value *unsealed);

/* ---- Reading types. Each result is borrowed. ---- */

/* Whether a value is a type with this tag. */
static inline bool type_is(const sn_type *type, sn_type_tag tag) {
    return type->kind == SN_TYPE && type->tag == tag;
}

/* Whether only the run can tell what a value of this type is. Feedback may be a zero, a note, or
 * a value of the type that it is about. */
static inline bool type_is_open(const sn_type *type) {
    return type_is(type, SN_TYPE_ANY) || type_is(type, SN_TYPE_FEEDBACK);
}

/* Whether a type is bool, int or float. Their tags are in that order, from narrow to wide. */
static inline bool type_is_number(const sn_type *type) {
    return type == TYPE_BOOL || type == TYPE_INT || type == TYPE_FLOAT;
}

/* Returns the type inside a list, optional or feedback type. */
static inline sn_type *type_inner(const sn_type *type) { return type->type_detail; }

/* Returns what a tree type is made of: none, or a container with the type of each item. */
static inline sn_value *type_members(const sn_type *tree_type) { return tree_type->type_detail; }

/* Whether a type is that of none. */
static inline bool type_is_none(const sn_type *type) {
    return type_is(type, SN_TYPE_TREE) && type_members(type)->kind == SN_NONE;
}

/* Whether a type is that of a container with a fixed number of items. */
static inline bool type_is_container(const sn_type *type) {
    return type_is(type, SN_TYPE_TREE) && is_container(type_members(type));
}

/* Returns the type that feedback is about. Any other type comes back as it is. */
NEVER_NULL sn_type *type_primal(sn_type *type);

/* Returns the type that an optional has when it is not none. Any other comes back as it is. */
NEVER_NULL sn_type *type_present(sn_type *type);

/* Returns the type of the rows of a list, an array or a container, or NULL if it has no rows of
 * one type. */
sn_type *type_row(sn_type *type);

/* Returns the name of a host type, as text. */
NEVER_NULL sn_value *host_type_name(const sn_type *type);

/* Returns the host value that describes a host type, or none. */
NEVER_NULL sn_value *host_type_description(const sn_type *type);

/* ---- Array types. Any other type counts as having no axes, and as its own cell. ---- */

/* Returns the number of axes. */
size_t type_rank(const sn_type *type);

/* Returns the size of an axis, or 1 for an axis that the type does not have. */
size_t type_dim(const sn_type *type, size_t axis);

/* Returns the type of each cell. */
NEVER_NULL sn_type *type_cell(sn_type *type);

/* Returns the type with the same axes and another cell. */
NEVER_NULL sn_type *type_with_cell(sn_type *type, sn_type *cell);

/* ---- Relations ---- */

/* Returns a type that values of both types fit, or NULL if there is none. It is stricter than
 * sn_type_unify: lists must have one length, and none does not make an optional. */
sn_type *type_unify(sn_type *a, sn_type *b);

/* Returns the type of two lists put end to end, or NULL if they are no lists or their rows differ.
 */
sn_type *type_joined_list(sn_type *a, sn_type *b);

/* Whether a value of type `given` may be passed where `wanted` is expected. An open type may, since
 * the run checks its value. */
bool type_fits(sn_type *wanted, sn_type *given);

/* Returns the value as a program takes it for this type: an int as a float, none as no feedback.
 * Otherwise it fails, and the message starts with the path to the wrong part, as in
 * "[2]: expected text, got 7". */
NEVER_NULL sn_value *type_admit(sn_type *type, sn_value *value);

/* ---- Arrays as values ---- */

/* Returns the number of axes of an array. */
static inline size_t array_rank(const sn_value *array) { return type_rank(array->type); }

/* Returns the size of one axis of an array. */
static inline size_t array_dim(const sn_value *array, size_t axis) {
    return type_dim(array->type, axis);
}

/* Returns the type of an array's cells. */
static inline sn_type *array_cell_type(const sn_value *array) { return type_cell(array->type); }

/* Whether a value is an array with at least one axis. */
static inline bool array_has_rows(const sn_value *value) {
    return value->kind == SN_ARRAY && array_rank(value) > 0;
}

/* Returns a copy of row `index`, which the array must have. It fails only for memory. */
NEVER_NULL sn_value *array_row(sn_value *array, size_t index);

/* Returns an array of `type` from a container of its rows, another array or a number. Zeros count
 * as 0. It fails if the sizes differ, or if a cell would have to become narrower. */
NEVER_NULL sn_value *array_from(sn_type *type, sn_value *rows);

#endif
