/* A job's two ends: rows come from a source as a program's arguments, and results go to a sink. */
#ifndef SN_JOB_ROWS_H
#define SN_JOB_ROWS_H

#include "dataset/dataset.h"

typedef struct job_row {
    uint64_t index;
    size_t size;                  /* in its file */
    sn_value *cells;              /* a record; NULL after the last row */
    sn_value *args;               /* a tuple, or why the row cannot be run */
    sn_value *note;               /* its feedback, or NULL */
    const struct job_row *origin; /* the data set's row that it is run for, if that is another */
} job_row;
void job_row_clear(job_row *row);

/* A cell as a program takes it. `wanted` is a type, or a tree of typed holes and static values. */
sn_value *conformed(sn_value *wanted, sn_value *cell);
/* Whether `wanted` can do without a cell. */
bool needs_no_cell(sn_value *wanted);
/* The container of a tree's or a type's parts; NULL if it has none. */
sn_value *parts_of(sn_value *wanted);
bool is_blank(const sn_value *cell);

typedef struct {
    const sn_job_options *options;
    reader file;
    const job_row *given;     /* rows at hand, instead of a file or a caller */
    sn_value *inputs, *names; /* the program's arguments, and the column of each */
    sn_value *feedback;       /* the name of the column of notes, or NULL */
    sn_value *columns;        /* a list of those met so far, */
    table taken;              /* and the same as a set */
    uint64_t read, total;
    bool counted, ended;
} source;

sn_value *source_open(source *s, sn_ir *ir, const sn_job_options *options);
sn_value *source_next(source *s, job_row *row); /* fails only if the job cannot go on */
void source_close(source *s);
sn_value *column_of(const source *s, const sn_value *name); /* as it is spelt there, or a failure */

typedef struct {
    const sn_job_options *options;
    writer file;
    sn_value *keys;   /* of a result's fields; NULL if it is a lone value */
    sn_value **added; /* room for a row's fields and its error */
    sn_value *names;  /* their columns, once the last row is in */
    uint64_t rows, failures, first_failed;
    sn_value *first_failure;
} sink;

bool is_same_file(const char *a, const char *b);
sn_value *sink_open(sink *s, sn_ir *ir, const source *from);
sn_value *sink_put(sink *s, const source *from, const job_row *row, sn_value *result);
sn_value *sink_finish(sink *s, source *from);
void sink_close(sink *s);

/* A job over `options->count` rows at hand, whose results keep their zeros. */
sn_job *job_over(sn_runtime *runtime, sn_ir *ir, const sn_job_options *options,
                 const job_row *rows);
void job_work(sn_job *job); /* to its end, on this thread */

#endif
