/* Python's format specifications:
 *     [[fill]align][sign][z][#][0][width][grouping][.precision][type] */
#ifndef SN_PRIM_TEXT_FORMAT_SPEC_H
#define SN_PRIM_TEXT_FORMAT_SPEC_H

#include "value/value.h"

/* Appends a bool, an int, a float or a text as `spec`, which is not empty, says. It returns false,
 * and appends nothing, if the spec is invalid or does not suit the value. */
bool buffer_with_spec(buffer *out, const sn_value *value, const char *spec);

/* ---- For the files that write each kind of value ---- */

enum { SPEC_ABSENT = -1 };

/* A parsed spec. Each char is 0 if the spec leaves that part out. */
typedef struct {
    uint32_t fill;         /* The character to pad with. */
    char align;            /* '<', '>', '^', or '=' to pad between the sign and the digits. */
    char sign;             /* '+', '-' or ' '. */
    bool no_negative_zero; /* z: a negative float that rounds to zero loses its sign. */
    bool alternate;        /* #: an int shows its base, and a float always has a point. */
    bool zero_padded;      /* 0: a number is aligned as '=' does, unless `align` says otherwise. */
    long width;            /* The least number of characters, or SPEC_ABSENT. */
    char grouping;         /* ',' or '_', to put between groups of digits. */
    long precision;        /* A number of digits or of characters, or SPEC_ABSENT. */
    char type;
} format_spec;

/* Whether a spec has one of these types. One without a type has none of them. */
bool spec_type_is_one_of(const format_spec *spec, const char *types);

/* Returns a spec's alignment, or `otherwise` if it has none. */
char spec_alignment(const format_spec *spec, char otherwise);

/* Appends an ASCII prefix, such as a sign, and `size` bytes of UTF-8, padded as the spec says. */
void buffer_padded(buffer *out, const format_spec *spec, char align, const char *prefix,
                   const char *body, size_t size);

/* Appends an int for a spec with an integer type, or with none. It returns false, and appends
 * nothing, if the rest of the spec does not suit. */
bool buffer_int_with_spec(buffer *out, const format_spec *spec, int64_t number);

/* Appends a float for a spec with a float type, or with none. */
void buffer_float_with_spec(buffer *out, const format_spec *spec, double number);

#endif
