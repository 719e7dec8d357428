/* What a run shows: a bar while it works, and a line when it is done. */
#include "command.h"
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR = 20 };

static bool drawn;

double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static long long number(const sn_value *record, const char *name) {
    return sn_as_int(sn_field(record, name));
}
static const char *plural(long long count) { return count == 1 ? "" : "s"; }

typedef struct {
    char text[32];
} duration;

static duration duration_of(double length) {
    duration d;
    long whole = (long)(length + 0.5);
    if (length < 59.95)
        snprintf(d.text, sizeof d.text, "%.*f s", length < 10, length);
    else if (whole < 3600)
        snprintf(d.text, sizeof d.text, "%ld min %ld s", whole / 60, whole % 60);
    else
        snprintf(d.text, sizeof d.text, "%ld h %ld min", whole / 3600, whole % 3600 / 60);
    return d;
}

void clear_progress(void) {
    if (drawn)
        fputs("\r\033[K", stderr);
    drawn = false;
}

void draw_progress(const char *doing, const sn_value *progress, const sn_value *stats,
                   double elapsed) {
    static long long replayed, skipped; /* rows from the journal say nothing about the time left */
    static double since;
    struct winsize terminal;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal))
        return;
    long long rows = number(progress, "rows"), total = number(progress, "total");
    if (number(stats, "replayed") > replayed && !number(stats, "answered")) {
        replayed = number(stats, "replayed");
        skipped = rows;
        since = elapsed;
    }
    double rate = rows > skipped ? (double)(rows - skipped) / (elapsed - since) : 0;
    char bar[BAR + 1] = "", line[256];
    for (long long i = 0; i < BAR; i++)
        bar[i] = i * total < rows * BAR ? '#' : '.';
    snprintf(
        line, sizeof line, "%s%s[%s] %lld/%lld rows  %.1f/s  %s left  %lld failed  %lld tokens%s",
        doing ? doing : "", doing ? " " : "", bar, rows, total, rate,
        rate > 0 ? duration_of((double)(total - rows) / rate).text : "?",
        number(progress, "failed"), number(stats, "input_tokens") + number(stats, "output_tokens"),
        number(stats, "throttled") ? "  throttled" : "");
    fprintf(stderr, "\r%.*s\033[K", terminal.ws_col ? terminal.ws_col - 1 : 79, line);
    drawn = true;
}

void print_summary(const sn_value *progress, const sn_value *stats, double elapsed,
                   const char *output) {
    long long rows = number(progress, "rows"), failed = number(progress, "failed"),
              calls = number(stats, "calls");
    if (failed)
        say("the first row that failed: %s", text_of(progress, "first_error"));
    clear_progress();
    fprintf(stderr, "%lld row%s in %s", rows, plural(rows), duration_of(elapsed).text);
    if (failed)
        fprintf(stderr, ", %lld failed", failed);
    fprintf(stderr, "; %lld call%s", calls, plural(calls));
    if (number(stats, "replayed"))
        fprintf(stderr, ", %lld answered from the journal", number(stats, "replayed"));
    fprintf(stderr, "; %lld tokens in, %lld out", number(stats, "input_tokens"),
            number(stats, "output_tokens"));
    if (sn_as_float(sn_field(stats, "cost")) > 0)
        fprintf(stderr, "; cost %.4g", sn_as_float(sn_field(stats, "cost")));
    fprintf(stderr, "; wrote %s\n", output ? output : "nothing");
}

void print_dry_run(const sn_value *progress, const sn_value *stats) {
    const sn_value *first = sn_field(stats, "first_request"),
                   *expected = sn_field(progress, "expected");
    long long least = sn_as_int(sn_item(expected, 0)), most = sn_as_int(sn_item(expected, 1)),
              rows = number(progress, "rows");
    clear_progress();
    if (sn_length(first))
        printf("The first request would be:\n\nPOST %s\n%s\n\n", text_of(first, "url"),
               text_of(first, "body"));
    printf("%lld row%s; expect ", rows, plural(rows));
    if (sn_kind_of(sn_item(expected, 1)) == SN_NONE)
        printf("at least %lld call%s, with no upper bound", least, plural(least));
    else if (least < most)
        printf("%lld to %lld calls", least, most);
    else
        printf("%lld call%s", least, plural(least));
    if (number(stats, "replayed"))
        printf(", beyond the %lld that the journal holds", number(stats, "replayed"));
    puts(". Nothing was sent.");
}
