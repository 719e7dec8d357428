/* The families of built-in primitives. Each is a NULL-terminated list. */
#ifndef SN_PRIM_PRIM_H
#define SN_PRIM_PRIM_H

#include "transform/rule.h"

extern sn_prim *const text_prims[], *const number_prims[], *const model_prims[],
    *const marker_prims[];

#endif
