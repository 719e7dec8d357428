/* Values that wrap an object from outside this folder: a host's object, or a program's code. */
#ifndef SN_VALUE_HOST_H
#define SN_VALUE_HOST_H

#include "value/layout.h"

/* The block of an SN_HOST or an SN_PROGRAM. */
typedef struct {
    sn_value value;
    const sn_host_class *host_class;
    _Atomic uint64_t content_hash; /* Of a program. It is 0 until exec/naming.c first needs it. */
} boxed_value;

/* Returns a value of `kind` that takes `object`, and in the end frees it through `host_class`. It
 * fails only for memory, and then frees the object at once. */
NEVER_NULL sn_value *boxed_new(sn_kind kind, const sn_host_class *host_class, void *object);

/* Returns the class of an SN_HOST or an SN_PROGRAM. */
static inline const sn_host_class *class_of(const sn_value *host) {
    return ((const boxed_value *)host)->host_class;
}

/* Whether a value is a host's function, which sn_host_call can call. */
static inline bool is_host_function(const sn_value *value) {
    return value->kind == SN_HOST && class_of(value)->call != NULL;
}

#endif
