/* The families of built-in primitives. Each is a NULL-terminated list. */
#ifndef SN_PRIM_PRIM_H
#define SN_PRIM_PRIM_H

#include "derive/rule.h"

extern sn_prim *const text_prims[],
    *const number_prims[], *const list_prims[], *const model_prims[], *const marker_prims[];
extern sn_prim format_prim, parse_prim;

/* text/spec.c. Gives NULL or a failure. `conversion` is 0, 's', 'r' or 'a'. */
sn_value *buffer_formatted(buffer *b, sn_value *value, char conversion, const char *spec);

/* NULL if operand `i` may be of that type, as a tracer, or is, as a value; else a failure. */
sn_value *wrong_type(sn_value *const *in, size_t i, sn_type *type);

/* Rules for a primitive that feedback cannot be traced through part by part: it passes as prose. */
sn_value *emit_note(sn_builder *b, sn_value *feedback);
void push_as_note(derivation *d);
void pull_as_note(derivation *d);
#define NOTE_RULES .push = push_as_note, .pull = pull_as_note

#endif
