/* Where a job's rows come from. A source gives them one at a time, each with the program's
 * arguments made from its cells. */
#ifndef SN_JOB_SOURCE_H
#define SN_JOB_SOURCE_H

#include "dataset/columns.h"
#include "dataset/reader.h"
#include "job/binding.h"
#include "job/row.h"

typedef enum {
    SOURCE_FILE,     /* The file that the options name as `input`. */
    SOURCE_CALLBACK, /* The options' function `read`. */
    SOURCE_GIVEN     /* An array of rows whose arguments are made already. */
} source_kind;

/* It must not move while it is open. */
typedef struct {
    source_kind kind;
    const sn_job_options *options;
    dataset_reader reader; /* Only for SOURCE_FILE. */
    const job_row *given;  /* Only for SOURCE_GIVEN. */

    column_binding binding;
    sn_value *feedback_column; /* The name of the column of notes, or NULL. */
    sn_value *columns;         /* A list of the columns that have been met so far. */
    name_set used_names;       /* The same as a set. The sink adds its own columns to this. */

    uint64_t read;  /* The number of rows that it has given. */
    uint64_t total; /* The number that it will give, if `knows_total`. */
    bool knows_total;
    bool ended; /* The last call of source_next gave no row. */
} row_source;

/* Opens the rows that `options` name, which must outlive the source. It reads through a file once,
 * so that whatever is amiss with that is known before any request. Returns NULL or a failure.
 * Either way the caller closes the source. */
sn_value *source_open(row_source *from, sn_ir *ir, const sn_job_options *options);

/* Opens a source of `options->count` rows, which it borrows. It uses only their `args` and their
 * `origin`. */
void source_open_given(row_source *from, const job_row *rows, const sn_job_options *options);

/* Fills `row`, which the caller then clears, or else sets `ended`. A row that cannot be run has a
 * failure as its `args`. Returns NULL, or a failure after which the job cannot go on. */
sn_value *source_next(row_source *from, job_row *row);

/* Returns the name of a column as the rows spell it, or a failure that lists their columns. */
NEVER_NULL sn_value *source_column(const row_source *from, const sn_value *name);

/* Closes a source, which may also be zeroed. */
void source_close(row_source *from);

#endif
