/* Reading the rows of CSV and TSV as records. */
#ifndef SN_DATASET_TABLE_INPUT_H
#define SN_DATASET_TABLE_INPUT_H

#include "dataset/table_cells.h"

typedef struct {
    cell_splitter splitter;
    sn_value *header; /* A record with the columns as its keys, which every row shares. */
    file_position first_row;
    /* For each column, the number_notation flags of its cells. The first pass gathers them. */
    uint8_t *notations;
    uint8_t all_notations; /* Those of all the columns together. */
    uint64_t totals_line;  /* That of the latest row, if it looks like one of totals. Else 0. */
    bool is_first_pass;
    bool told_of_repeated_header;
    bool told_of_short_rows;
    bool told_of_joined_lines;
} table_reader;

/* Finds the header, as table_header.h describes, and moves to the first row. The reader borrows
 * `input`. Returns NULL or a failure. */
sn_value *table_reader_start(table_reader *reader, input_file *input, const sn_value *likely_names,
                             bool unguard);

/* Goes back to the first row. From then on, a number such as 1.234 has MARK_DOUBTFUL_POINT if the
 * rows that were read before give reason to doubt it. */
void table_reader_rewind(table_reader *reader);

/* Reads the next row that is not blank into a zeroed `row`, which stays so after the last. A row
 * has none for each cell that it lacks. Returns NULL, or a failure after which nothing more can be
 * read. */
sn_value *table_reader_next(table_reader *reader, file_row *row);

/* Frees a reader, which may also be zeroed or have failed to start. */
void table_reader_free(table_reader *reader);

#endif
