/* Writing a file of rows, whole or not at all.
 *
 * Each row is the input's cells, followed by those that the job adds. Rows come in any order, and
 * the file gets them in the order of their indexes. */
#ifndef SN_DATASET_WRITER_H
#define SN_DATASET_WRITER_H

#include "dataset/format.h"
#include "dataset/row_store.h"
#include "dataset/table_output.h"

typedef struct {
    const char *path; /* Its extension names the format. */
    /* The next two are only for tables. */
    bool guard;     /* Put an apostrophe before what a spreadsheet would run as a formula. */
    bool utf8_mark; /* Start with a byte-order mark. */
} writer_options;

typedef struct {
    char *path; /* With links followed. */
    file_format format;
    table_style style;
    bool utf8_mark;
    row_store rows;
    buffer encoded;      /* The row that is being put, and at the end the names of the columns. */
    char *stream_buffer; /* For writing the file. */
} dataset_writer;

/* Makes sure that the file can be written, and does not touch it yet. Returns NULL or a failure.
 * Either way the caller closes the writer. */
sn_value *writer_open(dataset_writer *writer, const writer_options *options);

/* Stores a row. `columns` is a list of the input's columns so far, which may only grow from one
 * call to the next. `cells` is a record. `added` has a value for each column that the job adds, or
 * NULL where the row has none. Returns NULL or a failure. */
sn_value *writer_put(dataset_writer *writer, uint64_t index, const sn_value *columns,
                     sn_value *cells, values added);

/* Writes the file, once all `row_count` rows are stored. `added_names` is a list of the names of
 * the added columns. Returns NULL, or a failure after which an older file is as it was. */
sn_value *writer_finish(dataset_writer *writer, uint64_t row_count, const sn_value *columns,
                        const sn_value *added_names);

/* Frees a writer, which may also be zeroed. */
void writer_close(dataset_writer *writer);

#endif
