/* Starting a job's runs, and dealing with their results. A function here that cannot go on stops
 * the job. */
#ifndef SN_JOB_RUNS_H
#define SN_JOB_RUNS_H

#include "job/state.h"

/* The most rows in a chunk. */
enum { CHUNK_ROWS = 256 };

/* Starts the run of what depends on no row. */
void start_shared_run(sn_job *job);

/* Reads the next row or chunk, and starts its run. A row that needs none is finished at once. */
void start_next_rows(sn_job *job);

/* Whether a request says that a run from one of those two is done. The job's caller may start other
 * runs on the same session. */
bool is_own_run_done(const sn_request *request);

/* Deals with such a request, and replies to it. */
void finish_run(sn_job *job, sn_request *request);

#endif
