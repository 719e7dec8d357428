/* Writing rows as JSON objects.
 *
 * An added field must not take the name of any row's own, so the names are known only after the
 * last row. Until then a row is kept as its input's object without the closing brace, and then a
 * line for the value of each added field. Compact JSON has no line breaks of its own.
 *
 * Each function that appends values returns NULL, or the failure of one that JSON cannot hold. */
#ifndef SN_DATASET_JSON_OUTPUT_H
#define SN_DATASET_JSON_OUTPUT_H

#include "base/buffer.h"
#include "dataset/row_store.h"
#include "value/pool.h"
#include <stdio.h>

/* Appends the first part of a row, from the record of its cells. */
sn_value *json_encode_input(buffer *out, sn_value *cells);

/* Appends a line for each value. That of a NULL is empty, and the row will not have that field. */
sn_value *json_encode_lines(buffer *out, values added);

/* Writes a row as one object, with no line break. `name_lines` is what json_encode_lines makes of
 * the names of the added fields, as a C string. */
void json_write_row(FILE *out, const encoded_row *row, const char *name_lines);

#endif
