/* Finished rows, which wait in two scratch files. */
#include "dataset/row_store.h"
#include "base/memory.h"
#include "os/scratch.h"
#include <errno.h>
#include <unistd.h>

/* The index file is an array of these. */
typedef struct {
    uint64_t offset;
    uint64_t size;
    uint64_t input_size;
    uint64_t input_cells;
} index_entry;

int row_store_open(row_store *store, const char *neighbour) {
    int rows_fd = scratch_file(neighbour);
    if (rows_fd < 0)
        return errno;
    int index_fd = scratch_file(neighbour);
    if (index_fd < 0) {
        int error = errno;
        close(rows_fd);
        return error;
    }
    *store = (row_store){.is_open = true, .rows_fd = rows_fd, .index_fd = index_fd};
    return 0;
}

int row_store_put(row_store *store, uint64_t index, const encoded_row *row) {
    index_entry entry = {
        .offset = store->rows_size,
        .size = row->size,
        .input_size = row->input_size,
        .input_cells = row->input_cells,
    };
    store->rows_size += row->size;
    if (!scratch_write(store->rows_fd, row->bytes, row->size, entry.offset))
        return errno;
    if (!scratch_write(store->index_fd, &entry, sizeof entry, index * sizeof entry))
        return errno;
    return 0;
}

int row_store_get(row_store *store, uint64_t index, encoded_row *row) {
    index_entry entry;
    if (!scratch_read(store->index_fd, &entry, sizeof entry, index * sizeof entry))
        return errno;
    if (!mem_reserve((void *)&store->last_read, &store->last_read_capacity, entry.size, 1))
        return ENOMEM;
    if (!scratch_read(store->rows_fd, store->last_read, entry.size, entry.offset))
        return errno;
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
    if (store->is_open) {
        close(store->rows_fd);
        close(store->index_fd);
    }
    mem_free(store->last_read);
    *store = (row_store){0};
}
