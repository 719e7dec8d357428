/* Types are interned and never freed, so equal ones are one pointer and nobody releases them.
 * Where memory runs out, a function gives out_of_memory() for a type, which is never freed either.
 */
#ifndef SN_VALUE_TYPE_H
#define SN_VALUE_TYPE_H

#include "value/value.h"

extern sn_type scalar_types[SN_TYPE_BYTES + 1];
#define TYPE_ANY (&scalar_types[SN_TYPE_ANY])
#define TYPE_BOOL (&scalar_types[SN_TYPE_BOOL])
#define TYPE_INT (&scalar_types[SN_TYPE_INT])
#define TYPE_FLOAT (&scalar_types[SN_TYPE_FLOAT])
#define TYPE_TEXT (&scalar_types[SN_TYPE_TEXT])
#define TYPE_BYTES (&scalar_types[SN_TYPE_BYTES])

enum { MAX_RANK = 16 };

static inline bool type_is(const sn_type *type, sn_type_tag tag) {
    return type->kind == SN_TYPE && type->detail == tag;
}
/* Whether only the run can tell what a value of this type is. Feedback may be a zero, a note, or
 * a value of the type that it is about. */
static inline bool type_is_open(const sn_type *type) {
    return type_is(type, SN_TYPE_ANY) || type_is(type, SN_TYPE_FEEDBACK);
}

sn_type *type_list(sn_type *item);
sn_type *type_feedback(sn_type *about);
sn_type *type_primal(sn_type *type); /* what feedback is about; any other type as it is */
sn_type *type_array(sn_type *cell, const size_t *dims, size_t rank);
sn_type *type_row(sn_type *type); /* of a list's or an array's rows; NULL if it has none */
sn_type *type_unify(sn_type *a, sn_type *b);       /* one that both fit, or NULL */
sn_type *type_joined_list(sn_type *a, sn_type *b); /* of two lists, end to end; or NULL */
bool type_fits(sn_type *wanted, sn_type *given);
/* The value as a program of that type takes it (an int as a float, none as no feedback), or a
 * failure whose message starts with the path to the wrong part: "[2]: expected text, got 7". */
sn_value *type_admit(sn_type *type, sn_value *value);

/* Of an array type. Any other counts as rank 0, and as its own cell. */
size_t type_rank(const sn_type *type);
size_t type_dim(const sn_type *type, size_t axis);
sn_type *type_cell(sn_type *type);
sn_type *type_with_cell(sn_type *type, sn_type *cell);
bool type_is_number(const sn_type *type); /* bool, int or float */

sn_value *array_row(sn_value *array, size_t index);
/* An array of `type` from a container of its rows, or from a number. Zeros count as 0. */
sn_value *array_from(sn_type *type, sn_value *rows);

#endif
