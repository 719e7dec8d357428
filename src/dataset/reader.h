/* Reading a file of rows as people save it: CSV, TSV, JSON Lines or JSON, one row at a time.
 *
 * A malformed row is not a failure of the reader. It comes as a row with a fault, and reading goes
 * on after it. */
#ifndef SN_DATASET_READER_H
#define SN_DATASET_READER_H

#include "dataset/input.h"
#include "dataset/json_input.h"
#include "dataset/table_input.h"

typedef struct {
    const char *path;     /* "-" is standard input. It must outlive the reader. */
    const char *encoding; /* As iconv names it, or NULL to go by the file's content. */
    /* A list of the columns that the caller hopes for, which helps to find a table's header. */
    const sn_value *likely_names;
    bool unguard; /* Take off the apostrophes that a writer put before formulas. */
    notice_listener listener;
} reader_options;

/* Its parts point at each other, so it must not move while it is open. */
typedef struct {
    input_file input;
    bool is_table; /* Says which of the next two is in use. */
    table_reader table;
    json_reader json;
} dataset_reader;

/* Opens a file, and moves to its first row. Returns NULL or a failure. Either way the caller closes
 * the reader. */
sn_value *reader_open(dataset_reader *reader, const reader_options *options);

/* Returns a table's columns as a borrowed tuple, or NULL for JSON, where each row has its own. */
sn_value *reader_columns(const dataset_reader *reader);

/* Reads the next row, whose `cells` are NULL after the last. Returns NULL, or else a failure after
 * which nothing more can be read, and then `row` holds nothing. */
sn_value *reader_next(dataset_reader *reader, file_row *row);

/* Goes back to the first row. */
void reader_rewind(dataset_reader *reader);

/* Closes a reader, which may also be zeroed. */
void reader_close(dataset_reader *reader);

#endif
