/* Reading a truth or a number out of a cell's text, as people and spreadsheets write them.
 *
 * A text that holds no such thing comes back as it is. The caller's check of its type then refuses
 * it, in the words that any other wrong value gets. */
#ifndef SN_DATASET_SCALARS_H
#define SN_DATASET_SCALARS_H

#include "value/layout.h"

/* Returns the bool for true, yes, y or 1, and for false, no, n or 0, in any case. */
NEVER_NULL sn_value *bool_in_cell(sn_value *text);

/* Returns an int or a float. It reads JSON's numbers, and also +1, 007, .5, 2,5 and 1,234.5. It
 * fails for a number that could be read in two ways, such as 1,234. The message then starts with
 * ": ", for the caller to put the column's name before it. */
NEVER_NULL sn_value *number_in_cell(sn_value *text);

#endif
