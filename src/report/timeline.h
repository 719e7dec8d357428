/* The data of the report's timeline. */
#ifndef SN_REPORT_TIMELINE_H
#define SN_REPORT_TIMELINE_H

#include "report/survey.h"

/* Returns a record for the page, on a clock that starts at 0 and stands still in long pauses:
 *   span    the seconds until the last call ends
 *   pauses  the number of pauses left out
 *   calls   (start, seconds, kind) for each call, if there are few enough to draw
 *   bins    for each equal part of the span, the number of calls of each kind that end in it
 *
 * It reads the journal's index, and fails if it cannot. */
sn_value *timeline_of_calls(journal *source);

#endif
