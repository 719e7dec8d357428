/* Finished rows, which wait on the disk until the last is there. They go in in any order, and come
 * out by their index, so a job's memory does not grow with its rows. */
#ifndef SN_DATASET_ROW_STORE_H
#define SN_DATASET_ROW_STORE_H

#include "os/paged_file.h"

/* A row in the output's format: first the cells that it came with, and then those that the job has
 * added. What goes between the two parts is known only after the last row. */
typedef struct {
    const char *bytes; /* Borrowed. A NUL follows them. */
    size_t size;
    size_t input_size;  /* The number of bytes in the first part. */
    size_t input_cells; /* The number of cells in it. */
} encoded_row;

/* It is closed while it is zeroed. */
typedef struct {
    paged_file *rows;  /* The rows' bytes, in the order in which they came. */
    paged_file *index; /* It says for each index where the row is. */
    uint64_t rows_size;
    char *last_read; /* The bytes of the row that was read last. */
    size_t last_read_capacity;
} row_store;

/* The next three return 0, or else an errno. */

/* Opens an empty store beside the file `neighbour`, on the disk that must have room for that. The
 * caller closes it in any case. */
int row_store_open(row_store *store, const char *neighbour);

/* Stores a copy of a row. */
int row_store_put(row_store *store, uint64_t index, const encoded_row *row);

/* Reads a row that was stored. Its bytes last until the next call. */
int row_store_get(row_store *store, uint64_t index, encoded_row *row);

/* Frees a store, which need not be open, and all its rows. */
void row_store_close(row_store *store);

#endif
