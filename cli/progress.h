/* The progress bar: one line on standard error, which is drawn again and again in its place. */
#ifndef SN_CLI_PROGRESS_H
#define SN_CLI_PROGRESS_H

#include "tally.h"

/* Starts to measure the rate of a new job. `counts` are those before its first row. */
void start_progress(const tally *counts);

/* Draws the bar, if standard error is a terminal. `doing` is a few words to put before it, or NULL.
 * `elapsed` is the seconds since the job started. */
void draw_progress(const char *doing, const tally *counts, double elapsed);

/* Takes the bar away, if it is there. Call it before printing anything else. */
void clear_progress(void);

#endif
