/* What a built-in primitive is written with. A primitive's file includes this header, or that of
 * its family, and registry.c says how to add one. */
#ifndef SN_PRIM_PRIM_H
#define SN_PRIM_PRIM_H

#include "derive/rule.h"
#include "ir/column.h"
#include "prim/note.h"
#include "prim/operand.h"

#endif
