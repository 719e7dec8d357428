/* A table from numbers to numbers, for what is remembered of each row while a job or a runtime
 * lasts. Nothing is ever removed from it.
 *
 * Using it never fails on the spot: when memory or the disk runs out, it sets `has_failed`, so its
 * user checks once, at the end. */
#ifndef SN_JOURNAL_TALLY_H
#define SN_JOURNAL_TALLY_H

#include "value/value.h"

/* It starts zeroed. */
typedef struct {
    struct tally_slot *slots;
    size_t count;    /* Of the keys that are in memory. */
    size_t capacity; /* 0 or a power of two. */

    /* With this, what does not fit in a fixed amount of memory goes to temporary files. A forked
     * child forgets that part. */
    bool may_spill;
    struct tally_spill *spill; /* NULL until then. */
    unsigned spill_generation; /* The fork_generation of the process that made it. */

    bool has_failed;
    bool lacked_memory; /* That is why, and not the disk. */
} tally;

/* Returns the number for a key, or 0 if it has none. */
uint64_t tally_get(tally *self, uint64_t key);

/* Sets the number for a key. It is not 0. */
void tally_set(tally *self, uint64_t key, uint64_t number);

/* Adds 1 to the number for a key, and returns the sum. */
uint64_t tally_count(tally *self, uint64_t key);

/* Returns NULL, or a failure that ends the run if the tally has failed. */
sn_value *tally_failure(const tally *self);

/* Returns the failure for a temporary file of this kind that cannot be used. */
sn_value *no_room_for_rows(void);

/* Frees a tally and zeroes it. */
void tally_free(tally *self);

#endif
