/* An array of numbers, for what is remembered of each row of a data set. It takes a fixed amount of
 * memory, and the rest goes to a temporary file, so it is quick only if it is used roughly in
 * order. A forked child forgets the part in that file.
 *
 * Like a tally, it never fails on the spot. Its user checks once, at the end. */
#ifndef SN_JOURNAL_LEDGER_H
#define SN_JOURNAL_LEDGER_H

#include "os/paged_file.h"
#include "value/value.h"

/* It starts zeroed. */
typedef struct {
    paged_file *file;    /* NULL until it is first used. */
    unsigned generation; /* The fork_generation of the process whose file that is. */
    bool has_failed;
} ledger;

/* Returns the number at an index, which is 0 until it is set. */
uint64_t ledger_get(ledger *self, uint64_t index);

/* Sets the number at an index. */
void ledger_set(ledger *self, uint64_t index, uint64_t number);

/* Returns NULL, or a failure that ends the run if the ledger has failed. */
sn_value *ledger_failure(const ledger *self);

/* Frees a ledger and zeroes it. */
void ledger_free(ledger *self);

#endif
