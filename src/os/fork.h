/* What keeps a forked child from inheriting work that is half done.
 *
 * A child has only the thread that forked. A lock that another thread held at that moment stays
 * held for ever, and SQLite, libcurl and the TLS library have locks for the whole process. So they
 * are only called under a guarded mutex, and a fork waits until it has all of those. */
#ifndef SN_OS_FORK_H
#define SN_OS_FORK_H

#include <pthread.h>

/* Its owner sets the first three members. */
typedef struct fork_guard {
    /* Whoever holds it must not wait for another lock of ours, or for the host. */
    pthread_mutex_t *lock;

    /* Optional. A child calls it on its copy of `owner`, before it adds a guard of its own. That
     * copy must not be used or freed in any other way. */
    void (*disown)(void *owner);
    void *owner;

    struct fork_guard *next;
} fork_guard;

/* Makes each fork wait for the guard's lock, which the caller does not hold. */
void fork_guard_add(fork_guard *guard);

/* Ends that. The caller does not hold the guard's lock. */
void fork_guard_remove(fork_guard *guard);

/* Between these two, no thread forks. They are for rare work that has no guard, and the caller must
 * not add or remove one meanwhile. */
void forks_pause(void);
void forks_resume(void);

/* Returns a number that is higher in a forked child than it was in the parent. Unlike getpid, it
 * makes no system call. */
unsigned fork_generation(void);

/* Returns a number that each fork raises, in the parent and in the child. It does not change while
 * the caller holds a guarded lock. */
unsigned fork_count(void);

#endif
