/* Finished rows, which wait in two scratch files. */
#include "dataset/row_store.h"
#include "base/memory.h"
#include <errno.h>

enum { ROWS_PAGE_BITS = 16, INDEX_PAGE_BITS = 14 };

/* The index file is an array of these. */
typedef struct {
    uint64_t offset;
    uint64_t size;
    uint64_t input_size;
    uint64_t input_cells;
} index_entry;

int row_store_open(row_store *store, const char *neighbour) {
    *store = (row_store){0};
    store->rows = paged_file_new(ROWS_PAGE_BITS);
    store->index = paged_file_new(INDEX_PAGE_BITS);
    if (store->rows == NULL || store->index == NULL)
        return ENOMEM;

    int error = paged_file_place(store->rows, neighbour);
    if (error != 0)
        return error;
    return paged_file_place(store->index, neighbour);
}

int row_store_put(row_store *store, uint64_t index, const encoded_row *row) {
    index_entry entry = {
        .offset = store->rows_size,
        .size = row->size,
        .input_size = row->input_size,
        .input_cells = row->input_cells,
    };
    store->rows_size += row->size;
    int error = paged_file_write(store->rows, entry.offset, row->bytes, row->size);
    if (error != 0)
        return error;
    return paged_file_write(store->index, index * sizeof entry, &entry, sizeof entry);
}

int row_store_get(row_store *store, uint64_t index, encoded_row *row) {
    index_entry entry;
    int error = paged_file_read(store->index, index * sizeof entry, &entry, sizeof entry);
    if (error != 0)
        return error;
    if (!mem_reserve((void *)&store->last_read, &store->last_read_capacity, entry.size, 1))
        return ENOMEM;
    error = paged_file_read(store->rows, entry.offset, store->last_read, entry.size);
    if (error != 0)
        return error;
    store->last_read[entry.size] = '\0';

    *row = (encoded_row){
        .bytes = store->last_read,
        .size = entry.size,
        .input_size = entry.input_size,
        .input_cells = entry.input_cells,
    };
    return 0;
}

void row_store_close(row_store *store) {
    paged_file_free(store->rows);
    paged_file_free(store->index);
    mem_free(store->last_read);
    *store = (row_store){0};
}
