/* What a built-in primitive is written with. A primitive's file includes this header, or that of
 * its family, and registry.c says how to add one. */
#ifndef SN_PRIM_PRIM_H
#define SN_PRIM_PRIM_H

#include "derive/rule.h"
#include "prim/note.h"
#include "prim/operand.h"

/* The two primitives on text that code outside their own files emits or defines. */
extern sn_prim format_prim;
extern sn_prim parse_prim;

#endif
