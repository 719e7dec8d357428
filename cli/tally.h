/* The figures that the progress bar and the summaries show, and how they write a length of time. */
#ifndef SN_CLI_TALLY_H
#define SN_CLI_TALLY_H

#include <sennit.h>

typedef struct {
    /* From the job. */
    long long rows; /* Those that are finished. */
    long long failed_rows;
    long long total_rows;

    /* From the runtime. */
    long long calls;
    long long answered; /* By a provider. */
    long long replayed; /* From the journal. */
    long long input_tokens;
    long long output_tokens;
    double cost;
    long long unpriced; /* The replies whose cost is unknown, and so not in `cost`. */
    bool throttled;
    double saved; /* By batches. */

    /* Of the open batches that calls wait for. */
    long long batches;
    long long batched_requests;
    long long finished_requests;
} tally;

/* Reads the figures out of the records from sn_job_progress and sn_runtime_stats. */
tally tally_of(const sn_value *progress, const sn_value *stats);

/* Returns the seconds since some fixed moment, by a clock that never goes back. */
double seconds_now(void);

/* Whether one of the batches in the stats has been submitted, and calls wait for it. */
bool is_awaited_batch(const sn_value *batch);

enum { MAX_DURATION_SIZE = 48 };

typedef struct {
    char text[MAX_DURATION_SIZE];
} duration_text;

/* Returns a length of time as people write it: "2.5 s", "3 min 20 s" or "1 h 5 min". */
duration_text format_duration(double seconds);

#endif
