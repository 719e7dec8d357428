/* The progress bar. */
#include "progress.h"
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, DEFAULT_TERMINAL_WIDTH = 80, MAX_LINE_SIZE = 256 };

#define ERASE_REST_OF_LINE "\033[K"

static bool is_drawn;

/* The last moment at which all of this job's answers had come from the journal. Rows that were
 * finished by then say nothing about the time that is left. */
static struct {
    long long answered; /* The runtime's two counts include the jobs before this one. */
    long long replayed;
    long long rows;
    double elapsed;
} end_of_replay;

void start_progress(const tally *counts) {
    end_of_replay.answered = counts->answered;
    end_of_replay.replayed = counts->replayed;
    end_of_replay.rows = 0;
    end_of_replay.elapsed = 0;
}

/* Returns the rows a second, or 0 if that is not known yet. */
static double measure_rate(const tally *counts, double elapsed) {
    if (counts->answered == end_of_replay.answered && counts->replayed > end_of_replay.replayed) {
        end_of_replay.replayed = counts->replayed;
        end_of_replay.rows = counts->rows;
        end_of_replay.elapsed = elapsed;
    }
    if (counts->rows <= end_of_replay.rows)
        return 0;
    return (double)(counts->rows - end_of_replay.rows) / (elapsed - end_of_replay.elapsed);
}

static duration_text time_left(const tally *counts, double rate) {
    if (rate <= 0)
        return (duration_text){"?"};
    return format_duration((double)(counts->total_rows - counts->rows) / rate);
}

static void format_line(char line[static MAX_LINE_SIZE], const char *doing, const tally *counts,
                        double rate) {
    char bar[BAR_WIDTH + 1] = "";
    for (long long i = 0; i < BAR_WIDTH; i++) {
        bool is_done = i * counts->total_rows < counts->rows * BAR_WIDTH;
        bar[i] = is_done ? '#' : '.';
    }

    const char *gap = " ";
    if (doing == NULL) {
        doing = "";
        gap = "";
    }
    const char *warning = "";
    if (counts->throttled)
        warning = "  throttled";

    if (counts->batches > 0) {
        snprintf(line, MAX_LINE_SIZE,
                 "%s%s%lld/%lld rows  in batches: %lld/%lld calls  Ctrl-C is safe", doing, gap,
                 counts->rows, counts->total_rows, counts->finished_requests,
                 counts->batched_requests);
        return;
    }

    duration_text left = time_left(counts, rate);
    snprintf(line, MAX_LINE_SIZE,
             "%s%s[%s] %lld/%lld rows  %.1f/s  %s left  %lld failed  %lld tokens%s", doing, gap,
             bar, counts->rows, counts->total_rows, rate, left.text, counts->failed_rows,
             counts->input_tokens + counts->output_tokens, warning);
}

void draw_progress(const char *doing, const tally *counts, double elapsed) {
    struct winsize terminal;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0)
        return;
    int width = terminal.ws_col;
    if (width == 0)
        width = DEFAULT_TERMINAL_WIDTH;

    char line[MAX_LINE_SIZE];
    format_line(line, doing, counts, measure_rate(counts, elapsed));
    /* A line that reached the last column could wrap, and could then not be drawn over. */
    fprintf(stderr, "\r%.*s" ERASE_REST_OF_LINE, width - 1, line);
    is_drawn = true;
}

void clear_progress(void) {
    if (is_drawn)
        fputs("\r" ERASE_REST_OF_LINE, stderr);
    is_drawn = false;
}
