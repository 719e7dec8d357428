/* Counters that a process shares with all that are forked from it afterwards.
 *
 * They need no lock, so any thread may count, and a process that is killed holds up no other. */
#ifndef SN_OS_SHARED_COUNTS_H
#define SN_OS_SHARED_COUNTS_H

#include <stdint.h>

typedef struct shared_counts shared_counts;

/* Returns counters that are all 0, or NULL. They take memory only as they are used. */
shared_counts *shared_counts_new(void);

/* Adds 1 to the counter for a hash, and returns the sum. It returns 0 if `self` is NULL or has no
 * room for that hash, and then always will. */
uint64_t shared_counts_add(shared_counts *self, uint64_t hash);

/* Ends this process's use of them. It accepts NULL. */
void shared_counts_free(shared_counts *self);

#endif
