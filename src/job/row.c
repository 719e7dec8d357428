/* A row of a data set. */
#include "job/row.h"

void job_row_clear(job_row *row) {
    release(row->cells);
    release(row->args);
    release(row->note);
    *row = (job_row){0};
}
