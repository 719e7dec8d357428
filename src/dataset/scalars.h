/* Reading a truth or a number out of a cell's text, as people and spreadsheets write them.
 *
 * A text that holds no such thing comes back as it is. The caller's check of its type then refuses
 * it, in the words that any other wrong value gets. */
#ifndef SN_DATASET_SCALARS_H
#define SN_DATASET_SCALARS_H

#include "value/layout.h"

/* Returns the bool for true, yes, y or 1, and for false, no, n or 0, in any case. */
NEVER_NULL sn_value *bool_in_cell(sn_value *text);

/* Returns an int or a float, for a cell that is wanted as `type`. It reads JSON's numbers, and also
 * +1, 007, .5, 2,5, 1,234.5 and inf. It fails for a number that could be read in two ways: 1,234
 * always, and 1.234 if an int is wanted or the text has MARK_DOUBTFUL_POINT. The message then
 * starts with ": ", for the caller to put the column's name before it. */
NEVER_NULL sn_value *number_in_cell(sn_value *text, const sn_type *type);

/* Whether a cell is the float NaN, or a text that spells it in any case. */
bool is_nan_cell(const sn_value *cell);

/* What a cell shows of how its column writes numbers. */
typedef enum {
    NOTATION_UNKNOWN = 0,        /* It is no number, or one such as 12 or 1,234. */
    NOTATION_DECIMAL_POINT = 1,  /* As in 2.5 and 1,234,567. */
    NOTATION_DECIMAL_COMMA = 2,  /* As in 2,5 and 1.234.567. */
    NOTATION_DOUBTFUL_POINT = 4, /* As in 1.234, which fits both. */
} number_notation;

/* Returns the notation of a text. The values are flags, so that those of a column can be joined. */
number_notation notation_of(const sn_value *text);

#endif
