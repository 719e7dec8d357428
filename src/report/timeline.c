/* Laying a journal's calls out in time. A journal may hold runs that are days apart, so the time
 * between them is left out. */
#include "report/timeline.h"
#include <math.h>

enum { BIN_COUNT = 120, MAX_CALLS_DRAWN = 4 * BIN_COUNT, LONG_PAUSE_SECONDS = 30 };

/* A clock that starts at 0 with the first call, and stands still in long pauses. */
typedef struct {
    size_t call_count;
    double time_left_out;
    double span; /* Until the end of the calls so far. */
    size_t pauses;
} working_clock;

/* Moves the clock on to the next call, and returns when that ends by it. */
static double end_by_clock(working_clock *clock, const timed_call *call) {
    double start = call->end - call->seconds;
    if (clock->call_count == 0)
        clock->time_left_out = start;
    clock->call_count++;

    double gap = start - clock->time_left_out - clock->span;
    if (gap > LONG_PAUSE_SECONDS) {
        clock->time_left_out += gap;
        clock->pauses++;
    }
    double end = call->end - clock->time_left_out;
    clock->span = fmax(clock->span, end);
    return end;
}

/* The bins depend on the whole span, so a first pass over the calls only measures that. */
static sn_value *measure_call(void *clock, const timed_call *call) {
    end_by_clock(clock, call);
    return NULL;
}

typedef struct {
    working_clock whole; /* As the first pass left it. */
    working_clock clock;
    sn_value *bars;
    int64_t bins[BIN_COUNT][CALL_KIND_COUNT];
} timeline_drawing;

/* A span of 0 gives a NaN, which fmin turns into the last bin. */
static size_t bin_of(double end, double span) {
    double place = end / span * BIN_COUNT;
    return (size_t)fmax(0, fmin(BIN_COUNT - 1, place));
}

static sn_value *draw_call(void *data, const timed_call *call) {
    timeline_drawing *drawing = data;
    double end = end_by_clock(&drawing->clock, call);
    drawing->bins[bin_of(end, drawing->whole.span)][call->kind]++;

    if (drawing->whole.call_count <= MAX_CALLS_DRAWN) {
        sn_value *bar = sn_build("(ffi)", end - call->seconds, call->seconds, (int64_t)call->kind);
        drawing->bars = list_append(drawing->bars, bar);
    }
    return NULL;
}

static sn_value *list_bins(const timeline_drawing *drawing) {
    sn_value *list = empty_list();
    for (size_t i = 0; i < BIN_COUNT; i++) {
        const int64_t *bin = drawing->bins[i];
        sn_value *counts =
            sn_build("(iii)", bin[CALL_ANSWERED], bin[CALL_FEEDBACK], bin[CALL_FAILED]);
        list = list_append(list, counts);
    }
    return list;
}

sn_value *timeline_of_calls(journal *source) {
    timeline_drawing drawing = {.bars = empty_list()};
    sn_value *failure = journal_visit_times(source, measure_call, &drawing.whole);
    if (failure == NULL)
        failure = journal_visit_times(source, draw_call, &drawing);
    if (failure != NULL) {
        release(drawing.bars);
        return failure;
    }

    sn_value *bins = list_bins(&drawing);
    return sn_build("{s:f, s:i, s:o, s:o}", "span", drawing.whole.span, "pauses",
                    (int64_t)drawing.whole.pauses, "calls", drawing.bars, "bins", bins);
}
