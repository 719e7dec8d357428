/* A row of a data set. */
#include "job/row.h"

typedef enum { ALL_PARTS, UNSHARED_PARTS } part_selection;

static size_t size_in_memory(const sn_value *value, part_selection which) {
    if (value == NULL || (which == UNSHARED_PARTS && !is_unshared(value)))
        return 0;
    if (value->kind == SN_TEXT || value->kind == SN_BYTES)
        return sizeof *value + value->length;
    if (value->kind == SN_ARRAY)
        return sizeof *value + value->length * sizeof(sn_cell);

    size_t size = sizeof *value;
    if (!is_container(value))
        return size;
    for (size_t i = 0; i < value->length; i++)
        size += sizeof(sn_value *) + size_in_memory(value->items[i], which);
    return size;
}

size_t job_row_size(const job_row *row) {
    /* A row that was given is in memory whether it runs or not. */
    if (row->cells == NULL)
        return 0;
    /* An argument is often the very value of its cell, which must not count twice. */
    return size_in_memory(row->cells, ALL_PARTS) + size_in_memory(row->args, UNSHARED_PARTS);
}

void job_row_clear(job_row *row) {
    release(row->cells);
    release(row->args);
    release(row->note);
    *row = (job_row){0};
}
