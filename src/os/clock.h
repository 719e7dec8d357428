/* The system's clocks. */
#ifndef SN_OS_CLOCK_H
#define SN_OS_CLOCK_H

#include <time.h>

/* Returns the seconds since some fixed moment, by a clock that never goes back. It is for measuring
 * how long something takes. */
double monotonic_seconds(void);

/* Returns the seconds since the start of 1970 in UTC. It is for saying when something happened. */
double unix_seconds(void);

/* Returns the moment that is `milliseconds` from now, as pthread_cond_timedwait wants it. */
struct timespec deadline_after(int milliseconds);

#endif
