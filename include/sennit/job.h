/* Running a program over a data set: docs/long-runs.md. Include <sennit.h>, not this file. */

typedef struct sn_job sn_job;

/* Any field may be left zero. What the fields point to must outlive the job. */
typedef struct {
    const char *input;    /* a CSV, TSV, JSON Lines or JSON file, or "-" for standard input */
    const char *encoding; /* of that file, as iconv names it, where it cannot be told */
    /* Without `input`: gives the next row as a record, NULL after the last, or a failure that
     * ends the job. `count` is how many there will be, if that is known. */
    sn_value *(*read)(void *data);
    uint64_t count;
    uint64_t limit;    /* run only so many rows */
    sn_value *columns; /* a record that gives arguments other columns than those of their names */

    const char *output; /* a file, written in input order, whole or not at all */
    bool raw_cells;     /* do not mark as text what a spreadsheet would run as a formula */
    /* Hears of each row, numbered from 0, when it is finished: in any order. `result` may be a
     * failure. Gives none, or a failure that ends the job. */
    sn_value *(*finished)(void *data, uint64_t index, sn_value *row, sn_value *result);
    void (*notice)(void *data, const char *message); /* something that the user should know */
    void *data;

    /* A column of notes. The program is replayed from the journal, and a row's result is the
     * feedback on each param. */
    const char *feedback;
    bool dry_run;       /* send nothing and write nothing; count the calls instead */
    sn_run_options run; /* the flags, memo and parent of each run */
} sn_job_options;

/* Reads through the input file once. If it or anything else is amiss, the job is over at once. */
sn_job *sn_job_new(sn_runtime *runtime, sn_ir *ir, const sn_job_options *options);
void sn_job_free(sn_job *job); /* one that is not over leaves an older output as it was */
/* Works for a moment, and gives a request that is the caller's to answer, or NULL. Reply, and
 * wait after a NULL, through the job's session. */
sn_request *sn_job_next(sn_job *job);
sn_session *sn_job_session(sn_job *job); /* borrowed */
/* A record: the "rows" finished, how many of them "failed", the "first_error" in row order and the
 * "total" to do. Once it is over, also the names of the "columns" that it adds, of which the last
 * is for errors, and for a dry run the calls "expected": the least, and the most or none. What is
 * not known is none. */
sn_value *sn_job_progress(sn_job *job);
/* Borrowed. NULL until the job is over; then none, or the failure that stopped it. */
sn_value *sn_job_outcome(const sn_job *job);

/* Runs a job to its end on this thread, calling host functions as they come. Gives its final
 * progress, or the failure that stopped it. */
sn_value *sn_run_job(sn_runtime *runtime, sn_ir *ir, const sn_job_options *options);
