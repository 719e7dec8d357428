/* Values and types as a program's text and error messages write them. */
#ifndef SN_VALUE_REPR_H
#define SN_VALUE_REPR_H

#include "value/buffer.h"

void buffer_float(buffer *b, double number); /* as Python's repr does, in any locale */
void buffer_repr(buffer *b, const sn_value *value);

/* A value or type, cut to fit a message: sn_fail(SN_FAULT_KEY, "no branch %s", SHOW(key)) */
typedef struct {
    char text[160];
} brief;
brief brief_of(const sn_value *value);
#define SHOW(value) (brief_of(value).text)

#endif
