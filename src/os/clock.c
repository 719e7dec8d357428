/* The system's clocks. */
#include "os/clock.h"

enum {
    MILLISECONDS_PER_SECOND = 1000,
    NANOSECONDS_PER_MILLISECOND = 1000 * 1000,
    NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000
};

static double read_seconds(clockid_t clock_id) {
    struct timespec now;
    clock_gettime(clock_id, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NANOSECONDS_PER_SECOND;
}

double monotonic_seconds(void) { return read_seconds(CLOCK_MONOTONIC); }

double unix_seconds(void) { return read_seconds(CLOCK_REALTIME); }

struct timespec deadline_after(int milliseconds) {
    /* On macOS a condition variable can wait by no other clock than this one. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);

    deadline.tv_sec += milliseconds / MILLISECONDS_PER_SECOND;
    deadline.tv_nsec += (milliseconds % MILLISECONDS_PER_SECOND) * NANOSECONDS_PER_MILLISECOND;
    if (deadline.tv_nsec >= NANOSECONDS_PER_SECOND) {
        deadline.tv_sec++;
        deadline.tv_nsec -= NANOSECONDS_PER_SECOND;
    }
    return deadline;
}
