/* The part of a tally that does not fit in memory. It takes a fixed amount of that itself. */
#ifndef SN_JOURNAL_SPILL_H
#define SN_JOURNAL_SPILL_H

#include <stddef.h>
#include <stdint.h>

typedef struct tally_slot {
    uint64_t hash;   /* Of its key. No other key has the same. */
    uint64_t number; /* 0 in an empty slot. */
} tally_slot;

typedef struct tally_spill tally_spill;

/* Returns an empty spill, or NULL when memory runs out. */
tally_spill *spill_new(void);

/* The next two return 0, or else an errno, after which the spill can only be freed. */

/* Adds `count` slots that are not empty, and whose hashes rise. They replace any that it has with
 * the same hashes. */
int spill_add(tally_spill *self, const tally_slot *slots, size_t count);

/* Sets `*number` to that for a hash, or to 0 if it has none. */
int spill_get(tally_spill *self, uint64_t hash, uint64_t *number);

/* Frees a spill. It accepts NULL. */
void spill_free(tally_spill *self);

#endif
