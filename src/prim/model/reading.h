/* Turning JSON into what a reading says that it stands for. See model/schema.h. */
#ifndef SN_PRIM_MODEL_READING_H
#define SN_PRIM_MODEL_READING_H

#include "value/layout.h"

/* Returns JSON that follows `reading` with its defaults filled in, its fields under their names in
 * the program, and its decimals, tuples, sets and classes made. A part that does not follow the
 * reading, as under "x-unchecked", stays as it is. */
NEVER_NULL sn_value *apply_reading(const sn_value *reading, sn_value *json);

#endif
