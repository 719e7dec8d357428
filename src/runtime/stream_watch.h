/* Looks after the streams that are open, on the loop's thread.
 *
 * A long reply may stream for longer than any fixed time. So a route's `timeout` bounds the wait
 * for each event, and not the whole attempt. */
#ifndef SN_RUNTIME_STREAM_WATCH_H
#define SN_RUNTIME_STREAM_WATCH_H

#include "runtime/runtime_core.h"

/* Publishes the text that has come, and ends the attempts that have been silent for too long.
 * Returns the seconds until it should be called again, or INFINITY. */
double watch_streams(runtime_core *core, double now);

#endif
