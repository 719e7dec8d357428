/* The figures of a run, and lengths of time. */
#include "tally.h"
#include "records.h"
#include <stdio.h>
#include <time.h>

enum { SECONDS_PER_MINUTE = 60, SECONDS_PER_HOUR = 60 * 60 };

bool is_awaited_batch(const sn_value *batch) {
    return int_field(batch, "wanted") > 0 && *text_field(batch, "id") != '\0';
}

static void add_batches(tally *counts, const sn_value *batches) {
    for (size_t i = 0; i < sn_length(batches); i++) {
        const sn_value *batch = sn_item(batches, i);
        if (!is_awaited_batch(batch))
            continue;
        counts->batches++;
        counts->batched_requests += int_field(batch, "requests");
        counts->finished_requests += int_field(batch, "finished");
    }
}

tally tally_of(const sn_value *progress, const sn_value *stats) {
    tally counts = {
        .rows = int_field(progress, "rows"),
        .failed_rows = int_field(progress, "failed"),
        .total_rows = int_field(progress, "total"),
        .calls = int_field(stats, "calls"),
        .answered = int_field(stats, "answered"),
        .replayed = int_field(stats, "replayed"),
        .input_tokens = int_field(stats, "input_tokens"),
        .output_tokens = int_field(stats, "output_tokens"),
        .cost = sn_as_float(sn_field(stats, "cost")),
        .unpriced = int_field(stats, "unpriced"),
        .throttled = int_field(stats, "throttled") != 0,
        .saved = sn_as_float(sn_field(stats, "saved")),
    };
    add_batches(&counts, sn_field(stats, "batches"));
    return counts;
}

double seconds_now(void) {
    const double nanoseconds_per_second = 1e9;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / nanoseconds_per_second;
}

duration_text format_duration(double seconds) {
    const double tenths_matter_below = 10;
    const double nearly_a_minute = 59.95;
    long whole = (long)(seconds + 0.5);

    duration_text duration;
    char *text = duration.text;
    if (seconds < tenths_matter_below)
        snprintf(text, MAX_DURATION_SIZE, "%.1f s", seconds);
    else if (seconds < nearly_a_minute)
        snprintf(text, MAX_DURATION_SIZE, "%.0f s", seconds);
    else if (whole < SECONDS_PER_HOUR)
        snprintf(text, MAX_DURATION_SIZE, "%ld min %ld s", whole / SECONDS_PER_MINUTE,
                 whole % SECONDS_PER_MINUTE);
    else
        snprintf(text, MAX_DURATION_SIZE, "%ld h %ld min", whole / SECONDS_PER_HOUR,
                 whole % SECONDS_PER_HOUR / SECONDS_PER_MINUTE);
    return duration;
}
