/* Splitting CSV and TSV into cells, once the separator is known.
 *
 * Cells are quoted as RFC 4180 says. A quote that does not fit that is taken as a person meant it,
 * or else costs only the row that it is in. */
#ifndef SN_DATASET_TABLE_CELLS_H
#define SN_DATASET_TABLE_CELLS_H

#include "dataset/input.h"

/* How a table is written. */
typedef struct {
    char separator;
    bool padded; /* A space follows each separator, and is no part of the cell. */
} table_dialect;

typedef struct {
    input_file *input;
    table_dialect dialect;
    bool unguard; /* Take off the apostrophes that a writer put before formulas. */
    /* The offset at which the search for a closing quote last gave up. No cell before it spans
     * lines. Knowing that keeps the time linear in a file with many unclosed quotes. */
    int64_t single_lines_until;
} cell_splitter;

/* One row of a table, before its cells have names. */
typedef struct {
    sn_value *cells; /* A list of texts. In a malformed row, they are those before the fault. */
    sn_value *fault; /* A failure that says why the row is malformed, or NULL. */
    bool starts_with_quote;
    uint64_t last_line; /* That on which its last cell ends. */
} split_row;

/* Moves to the start of a row. */
void splitter_seek(cell_splitter *splitter, file_position position);

/* Reads a row. A malformed one ends with its line. Returns NULL after filling `row`, which the
 * caller then frees, or else a failure after which nothing more can be read. */
sn_value *splitter_read_row(cell_splitter *splitter, split_row *row);

/* Releases what a row holds. */
void split_row_free(split_row *row);

/* Returns how many of a row's cells, from index `from` on, are not blank. */
size_t count_filled_cells(const split_row *row, size_t from);

#endif
