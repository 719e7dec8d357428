/* Running a program over a data set. Include <sennit.h>, not this file.
 *
 * docs/long-runs.md describes what a job reads, writes and stores. */

/* One run of a program over a data set. */
typedef struct sn_job sn_job;

/* What a job is to do. Any field may be left zero. What the fields point to must outlive the job.
 */
typedef struct {
    /* A CSV, TSV, JSON Lines or JSON file, or "-" for standard input. */
    const char *input;
    /* The encoding of that file, as iconv names it. It is needed only where it cannot be told. */
    const char *encoding;
    /* The source of rows when there is no `input`. It returns the next row as a record, NULL after
     * the last row, or a failure that ends the job. */
    sn_value *(*read)(void *data);
    /* How many rows `read` will return, if that is known. */
    uint64_t count;
    /* The most rows to run. */
    uint64_t limit;
    /* A record from an argument's name to its column, where the two differ. */
    sn_value *columns;

    /* The file to write. Its rows are in input order, and it appears whole or not at all. */
    const char *output;
    /* Whether to leave unmarked the text that a spreadsheet would run as a formula. */
    bool raw_cells;
    /* Is told of each row when it is finished, in any order. Rows are numbered from 0, and `result`
     * may be a failure. It returns none, or a failure that ends the job. */
    sn_value *(*finished)(void *data, uint64_t index, sn_value *row, sn_value *result);
    /* Is told of anything that the user should know. */
    void (*notice)(void *data, const char *message);
    /* Is passed to `read`, `finished` and `notice`. */
    void *data;

    /* The name of a column of notes. The program is then replayed from the journal, and each row's
     * result is the feedback that reaches each param. */
    const char *feedback;
    /* Whether only to count the calls, and to send and write nothing. */
    bool dry_run;
    /* The flags, memo and parent of each row's run. */
    sn_run_options run;
} sn_job_options;

/* The paths of the files that a piece of work reads and writes. Any field may be left zero. */
typedef struct {
    const char *program;
    const char *input;
    const char *output;
    const char *journal;
} sn_files;

/* Checks that the output can be written, and that neither it nor the journal is another of the
 * files under any name. Returns none, or a failure. A job checks the files that it knows of by
 * itself, so call this for others, such as the file in which you will save a tuned program. */
sn_value *sn_check_files(const sn_files *files);

/* Makes a job, and reads through its input file once. If that file or anything else is amiss, the
 * job is over at once, and sn_job_outcome says why. */
sn_job *sn_job_new(sn_runtime *runtime, sn_ir *ir, const sn_job_options *options);

/* Tells a new job that its `read` can give the rows twice. If it has a journal, it then looks
 * through them at once, as it does with a file, and so knows which stored replies no row will want.
 * `rewind` is given the options' `data`. It makes `read` start again, and returns none, or a
 * failure that ends the job. */
void sn_job_preview(sn_job *job, sn_value *(*rewind)(void *data));

/* Frees a job. If it is not over, an older output file stays as it was. */
void sn_job_free(sn_job *job);

/* Works for a moment, and returns a request that the caller must answer, or NULL. Reply through the
 * job's session, and after a NULL wait through it. */
sn_request *sn_job_next(sn_job *job);

/* Returns the job's session, borrowed. */
sn_session *sn_job_session(sn_job *job);

/* Returns the runtime, borrowed, in which the job counts which stored replies have served its rows.
 * Use it for the tools and the calls that answer the job's requests. */
sn_runtime *sn_job_runtime(sn_job *job);

/* Returns a record of how far the job has come. A field that is not known yet is none.
 *
 *     "rows"         how many rows are finished
 *     "failed"       how many of those failed
 *     "first_error"  the error of the earliest row that failed
 *     "total"        how many rows there are to do
 *     "columns"      once it is over, the names of the columns that it adds; the last is for errors
 *     "expected"     after a dry run, the least calls to expect, and the most or none */
sn_value *sn_job_progress(sn_job *job);

/* Returns NULL until the job is over. It then returns none, or the failure that stopped the job.
 * The result is borrowed. */
sn_value *sn_job_outcome(const sn_job *job);

/* Runs a job to its end on this thread, and calls host functions as they come. Returns its final
 * progress, or the failure that stopped it. */
sn_value *sn_run_job(sn_runtime *runtime, sn_ir *ir, const sn_job_options *options);
