/* The guards of a process, and the handlers that run around each fork. */
#include "os/fork.h"
#include <stddef.h>

/* This guards the two lists. It is taken before the lock of any guard. */
static pthread_mutex_t guards_lock = PTHREAD_MUTEX_INITIALIZER;
static fork_guard *own_guards;
static fork_guard *inherited_guards; /* Those of ancestors, until they are disowned. */

/* It changes only while the process has one thread. */
static unsigned generation;

static _Atomic unsigned forks_so_far;

/* ---- Around a fork ---- */

static void lock_all(void) {
    pthread_mutex_lock(&guards_lock);
    for (fork_guard *guard = own_guards; guard != NULL; guard = guard->next)
        pthread_mutex_lock(guard->lock);
    forks_so_far++;
}

static void unlock_all(void) {
    for (fork_guard *guard = own_guards; guard != NULL; guard = guard->next)
        pthread_mutex_unlock(guard->lock);
    pthread_mutex_unlock(&guards_lock);
}

/* It calls no library, since the child may have no use for us and only start another program. */
static void start_child(void) {
    unlock_all();
    generation++;
    while (own_guards != NULL) {
        fork_guard *guard = own_guards;
        own_guards = guard->next;
        guard->next = inherited_guards;
        inherited_guards = guard;
    }
}

/* This runs when the library is loaded, so that no fork can come while it is under way. */
__attribute__((constructor)) static void install_handlers(void) {
    pthread_atfork(lock_all, unlock_all, start_child);
}

/* ---- At other times ---- */

static void disown_inherited(void) {
    while (inherited_guards != NULL) {
        fork_guard *guard = inherited_guards;
        inherited_guards = guard->next;
        if (guard->disown != NULL)
            guard->disown(guard->owner);
    }
}

void fork_guard_add(fork_guard *guard) {
    pthread_mutex_lock(&guards_lock);
    disown_inherited();
    guard->next = own_guards;
    own_guards = guard;
    pthread_mutex_unlock(&guards_lock);
}

void fork_guard_remove(fork_guard *guard) {
    pthread_mutex_lock(&guards_lock);
    fork_guard **link = &own_guards;
    while (*link != NULL && *link != guard)
        link = &(*link)->next;
    if (*link != NULL)
        *link = guard->next;
    pthread_mutex_unlock(&guards_lock);
}

void forks_pause(void) { pthread_mutex_lock(&guards_lock); }

void forks_resume(void) { pthread_mutex_unlock(&guards_lock); }

unsigned fork_generation(void) { return generation; }

unsigned fork_count(void) { return forks_so_far; }
