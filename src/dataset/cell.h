/* Cells as text: what counts as blank, how a value is written in one, and what a spreadsheet would
 * run as a formula. */
#ifndef SN_DATASET_CELL_H
#define SN_DATASET_CELL_H

#include "value/layout.h"

/* Returns the rest of a C string after its leading spaces, tabs, line breaks and no-break spaces.
 */
NEVER_NULL const char *after_spaces(const char *text);

/* Whether a cell holds nothing: it is NULL, none, or a text of spaces alone. */
bool is_blank_cell(const sn_value *cell);

/* Whether a value is the float NaN, which pandas and Python write for a missing value. */
bool is_nan(const sn_value *value);

/* Returns a value as JSON text for an output file. A host value is written as it prints, and a
 * number as json_write_any_number writes it. It fails if JSON cannot hold the value. */
NEVER_NULL sn_value *cell_json(sn_value *value);

/* Returns the text of a cell that holds `value`: a text as it is, a float or a host value as it
 * prints, and anything else as sn_to_json writes it, since the text may go into a request whose
 * digest must not change. It fails as cell_json does. */
NEVER_NULL sn_value *cell_text(sn_value *value);

/* Whether a spreadsheet would run a text as a formula. An apostrophe before such a text guards it.
 *
 * A formula that has apostrophes before it already counts too, and so gets one more. That way,
 * taking one off whatever counts always gives back the text that was written. */
bool is_formula(const sn_value *text);

#endif
