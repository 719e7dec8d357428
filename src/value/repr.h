/* Values and types as a program's text and error messages write them. */
#ifndef SN_VALUE_REPR_H
#define SN_VALUE_REPR_H

#include "value/value.h"

/* The names of the types that have no detail, by tag. */
extern const char *const type_names[SN_TYPE_BYTES + 1];

/* Appends a value, or a type, in full. */
void buffer_repr(buffer *out, const sn_value *value);

/* Append text with escapes for backslashes and for characters that cannot be seen. The second
 * escapes double quotes too. Neither adds quotes around the text. */
void buffer_escaped(buffer *out, const char *utf8, size_t size);
void buffer_escaped_for_quotes(buffer *out, const char *utf8, size_t size);

/* A value, cut to fit in a message. */
typedef struct {
    char text[160];
} short_repr;

/* Returns the start of what buffer_repr writes, or "nothing" for NULL. It never fails. */
short_repr short_repr_of(const sn_value *value);

/* That as a C string, which lasts to the end of the statement:
 *     sn_fail(SN_FAULT_KEY, "no branch %s", SHOW(key)) */
#define SHOW(value) (short_repr_of(value).text)

/* A writer of values, for a caller that needs more say than buffer_repr gives. It starts zeroed,
 * and the caller frees `out`. */
typedef struct repr repr;
struct repr {
    buffer out;
    size_t limit; /* Unless this is 0, writing stops soon after so many bytes. */
    /* Optional. It is asked first for each value, and returns true if it has written it. */
    bool (*intercept)(repr *writer, const sn_value *value);
    bool plain_nodes;           /* Write a node as the record of its fields. */
    const sn_value *unreadable; /* The first value written that could not be read back, or NULL. */
};

/* Writes a value. */
void repr_value(repr *writer, const sn_value *value);

/* Writes a type, or a tree of types, for a place where nothing else can stand. */
void repr_type(repr *writer, const sn_type *type);

#endif
