/* A program in two parts, for running it over rows that come one at a time. */
#ifndef SN_TRANSFORM_HOIST_H
#define SN_TRANSFORM_HOIST_H

#include "ir/ir.h"

/* A tuple: a program of no arguments for what depends on no argument, and one for the rest. */
sn_value *split_shared(sn_ir *ir);
sn_ir *close_shared(sn_ir *rest, sn_value *shared); /* with the first program's result */
bool has_meeting(const code *c); /* whether a batch of it would call a batch rule */

#endif
