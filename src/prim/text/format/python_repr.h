/* Values as Python's str, repr and ascii write them. */
#ifndef SN_PRIM_TEXT_FORMAT_PYTHON_REPR_H
#define SN_PRIM_TEXT_FORMAT_PYTHON_REPR_H

#include "value/type.h"

/* Appends a value as a field's conversion has it: 'r' for repr, 'a' for ascii, and 's' or 0 for
 * str. A zero gives nothing. Returns NULL, or a failure if some part cannot be written as text. */
sn_value *buffer_converted(buffer *out, sn_value *value, char conversion);

/* Appends the text that a host gives for a field with this path, conversion and spec. Returns NULL,
 * or a failure, as it does if `host` is no host value that can be formatted. */
sn_value *buffer_host_field(buffer *out, const sn_value *host, const char *path, char conversion,
                            const char *spec);

/* Whether a value is an array without axes, which is written as the number that it holds. */
static inline bool is_rank_zero_array(const sn_value *value) {
    return value->kind == SN_ARRAY && array_rank(value) == 0;
}

/* Returns that number, as a value for the stack, which nobody releases. */
sn_value number_in_array(const sn_value *array);

#endif
