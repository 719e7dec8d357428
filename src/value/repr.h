/* Values and types as a program's text and error messages write them. */
#ifndef SN_VALUE_REPR_H
#define SN_VALUE_REPR_H

#include "value/buffer.h"

extern const char base64_digits[];
extern const char *const type_names[SN_TYPE_BYTES + 1];

void buffer_int(buffer *b, int64_t number);
void buffer_float(buffer *b, double number); /* as Python's repr does, in any locale */
void buffer_base64(buffer *b, const void *bytes, size_t size);
/* Text with escapes for backslashes, for what cannot be seen, and perhaps for quotes. */
void buffer_escaped(buffer *b, const char *utf8, size_t size, bool quotes);
void buffer_repr(buffer *b, const sn_value *value);

/* A value or type, cut to fit a message: sn_fail(SN_FAULT_KEY, "no branch %s", SHOW(key)) */
typedef struct {
    char text[160];
} brief;
brief brief_of(const sn_value *value);
#define SHOW(value) (brief_of(value).text)

/* What buffer_repr works with, for a caller that writes some values in its own way. */
typedef struct repr repr;
struct repr {
    buffer out;
    size_t limit; /* if not 0, it stops soon after this many bytes */
    bool (*intercept)(repr *r, const sn_value *value); /* optional; true if it wrote the value */
    bool plain_nodes;           /* write a node as the record of its fields */
    const sn_value *unreadable; /* the first value written that could not be read back */
};
void repr_value(repr *r, const sn_value *value);
void repr_type(repr *r, const sn_type *type); /* where only a type can stand */

#endif
