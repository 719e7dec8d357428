/* Turning a cell into what a program takes.
 *
 * Each function here has a `wanted`, which says what that is. It is either a type, or a tree as
 * sn_ir_inputs gives one. In such a tree a typed hole stands for a value that the row must supply,
 * and any other leaf is static: it was fixed when the program was traced. */
#ifndef SN_DATASET_CONFORM_H
#define SN_DATASET_CONFORM_H

#include "value/layout.h"

/* Returns a cell as the program takes it. Numbers, truths and JSON are read out of text, and JSON's
 * lists and objects become the program's tuples and records. `cell` is NULL if the row has none.
 *
 * A failure's message starts with the path to the wrong part and a colon, as in "[2]: expected" or
 * ": the value is missing", for the caller to put the column's name before it. */
NEVER_NULL sn_value *conform_cell(sn_value *wanted, sn_value *cell);

/* Whether `wanted` is static or optional, and so can do without a cell. */
bool needs_no_cell(sn_value *wanted);

/* Whether `wanted` is a text, a number or a bool, or an optional one. */
bool wants_scalar(sn_value *wanted);

/* If `wanted` is a container with a fixed number of items, this returns a borrowed container of the
 * same kind and keys, with what is wanted of each item. Otherwise it returns NULL. */
sn_value *wanted_parts(sn_value *wanted);

#endif
