/* A descriptor by which one thread wakes another that waits in poll or in an event loop.
 *
 * It is readable from the first wake_signal until the next wake_clear. Neither of them blocks. */
#ifndef SN_OS_WAKE_H
#define SN_OS_WAKE_H

#include <stdbool.h>

/* The two ends of a pipe, which Linux and macOS both have. */
typedef struct {
    int read_fd; /* The one to watch. */
    int write_fd;
} wake_descriptor;

/* Opens a descriptor, which programs that this process starts do not inherit. On failure it returns
 * false with errno set, and there is nothing to close. */
bool wake_open(wake_descriptor *wake);

/* Makes `read_fd` readable. Any thread may call it, and so may a signal handler. */
void wake_signal(const wake_descriptor *wake);

/* Forgets all signals so far. Call it before looking for work, so that no later signal is lost. */
void wake_clear(const wake_descriptor *wake);

/* Closes an open descriptor, which nobody may signal any more. */
void wake_close(const wake_descriptor *wake);

#endif
