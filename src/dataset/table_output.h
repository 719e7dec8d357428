/* Writing CSV and TSV, so that a spreadsheet shows each cell as the text that it is.
 *
 * Each function that appends values returns NULL, or the failure of one that has no text. */
#ifndef SN_DATASET_TABLE_OUTPUT_H
#define SN_DATASET_TABLE_OUTPUT_H

#include "base/buffer.h"
#include "dataset/row_store.h"
#include "value/pool.h"
#include <stdio.h>

typedef struct {
    char separator;
    bool guard; /* Put an apostrophe before what a spreadsheet would run as a formula. */
} table_style;

/* Appends a text as one cell, in quotes if it needs them. */
void table_encode_text(buffer *out, table_style style, const sn_value *text);

/* Appends the first part of a row: what the record `cells` has for each of the list `columns`. */
sn_value *table_encode_input(buffer *out, table_style style, const sn_value *columns,
                             sn_value *cells);

/* Appends the second part of a row, and ends its line. A NULL is an empty cell. */
sn_value *table_encode_added(buffer *out, table_style style, values added);

/* Appends the header's line, from the lists of the input's columns and of the added ones. */
sn_value *table_encode_header(buffer *out, table_style style, const sn_value *columns,
                              const sn_value *added_names);

/* Writes a row whose first part must have `column_count` cells. It gets an empty one for each
 * column that was first met in a later row. */
void table_write_row(FILE *out, table_style style, const encoded_row *row, size_t column_count);

#endif
