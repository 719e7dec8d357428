/* Laying a journal's calls out in time. A journal may hold runs that are days apart, so the time
 * between them is left out. */
#include "report/timeline.h"
#include <math.h>
#include <stdlib.h>

enum { BIN_COUNT = 120, MAX_CALLS_DRAWN = 4 * BIN_COUNT, LONG_PAUSE_SECONDS = 30 };

typedef struct {
    double span;
    size_t pauses;
} working_time;

static double start_of(const surveyed_call *call) { return call->end - call->seconds; }

static int compare_starts(const void *first, const void *second) {
    double first_start = start_of(first);
    double second_start = start_of(second);
    if (first_start < second_start)
        return -1;
    if (first_start > second_start)
        return 1;
    return 0;
}

/* Sorts the calls, and moves them to a clock that starts at 0 and stands still in long pauses. */
static working_time close_pauses(surveyed_call *calls, size_t count) {
    working_time working = {0};
    if (count == 0)
        return working;
    qsort(calls, count, sizeof *calls, compare_starts);

    double time_left_out = start_of(&calls[0]);
    for (size_t i = 0; i < count; i++) {
        double gap = start_of(&calls[i]) - time_left_out - working.span;
        if (gap > LONG_PAUSE_SECONDS) {
            time_left_out += gap;
            working.pauses++;
        }
        calls[i].end -= time_left_out;
        working.span = fmax(working.span, calls[i].end);
    }
    return working;
}

static sn_value *list_each_call(const surveyed_call *calls, size_t count) {
    sn_value *list = empty_list();
    if (count > MAX_CALLS_DRAWN)
        return list;

    for (size_t i = 0; i < count; i++) {
        const surveyed_call *call = &calls[i];
        sn_value *bar = sn_build("(ffi)", start_of(call), call->seconds, (int64_t)call->kind);
        list = list_append(list, bar);
    }
    return list;
}

/* A span of 0 gives a NaN, which fmin turns into the last bin. */
static size_t bin_of(const surveyed_call *call, double span) {
    double place = call->end / span * BIN_COUNT;
    return (size_t)fmax(0, fmin(BIN_COUNT - 1, place));
}

static sn_value *list_bins(const surveyed_call *calls, size_t count, double span) {
    int64_t bins[BIN_COUNT][CALL_KIND_COUNT] = {{0}};
    for (size_t i = 0; i < count; i++)
        bins[bin_of(&calls[i], span)][calls[i].kind]++;

    sn_value *list = empty_list();
    for (size_t i = 0; i < BIN_COUNT; i++) {
        const int64_t *bin = bins[i];
        sn_value *counts =
            sn_build("(iii)", bin[CALL_ANSWERED], bin[CALL_FEEDBACK], bin[CALL_FAILED]);
        list = list_append(list, counts);
    }
    return list;
}

sn_value *timeline_of_calls(surveyed_call *calls, size_t count) {
    working_time working = close_pauses(calls, count);
    sn_value *each_call = list_each_call(calls, count);
    sn_value *bins = list_bins(calls, count, working.span);
    return sn_build("{s:f, s:i, s:o, s:o}", "span", working.span, "pauses", (int64_t)working.pauses,
                    "calls", each_call, "bins", bins);
}
