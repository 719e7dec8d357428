/* Splitting JSON into rows: one object to a line, objects one after another, or arrays of them.
 *
 * Each row is parsed by itself. So a file of any size needs the memory of one row, and a malformed
 * row does not spoil the rest, as long as it is clear where that row ends. */
#ifndef SN_DATASET_JSON_INPUT_H
#define SN_DATASET_JSON_INPUT_H

#include "dataset/input.h"

typedef struct {
    input_file *input;
    file_position first_row;
    bool in_arrays;       /* The rows are within brackets. */
    bool rows_span_lines; /* A row ends with its last brace, and not with its line. */
    bool array_closed;    /* The last bracket that was read between rows was a closing one. */
    uint64_t rows_read;
} json_reader;

/* Looks at how a file that is not empty starts, and moves to its first row. The reader borrows
 * `input`, and has nothing to free. */
void json_reader_start(json_reader *reader, input_file *input);

/* Goes back to the first row. */
void json_reader_rewind(json_reader *reader);

/* Reads the next row into a zeroed `row`, which stays so after the last. A malformed row has no
 * cells. NaN in a cell becomes none. Returns NULL, or a failure after which nothing more can be
 * read. */
sn_value *json_reader_next(json_reader *reader, file_row *row);

#endif
