/* Where the rows of a data set stood when a journal gave their replies numbered addresses.
 *
 * Such an address has a row's place and no name. But the start of the row's input is stored beside
 * it, so a row that has moved since can find the place that it had. */
#ifndef SN_JOURNAL_FORMER_PLACES_H
#define SN_JOURNAL_FORMER_PLACES_H

#include "journal/tally.h"

struct journal;

/* It starts zeroed, and the journal's lock guards it. Places count from 1. */
typedef struct {
    tally facts;
    uint64_t row_count;  /* The last place at which a row has been noted. */
    uint64_t last_place; /* The last at which the journal has a reply. */
    bool is_matched;
} former_places;

/* Whether the journal may have numbered addresses. It takes the journal's lock. */
bool journal_has_numbered_rows(struct journal *self);

/* ---- These need the lock to be held. ---- */

/* Notes the hash_about of the row at a place. It does nothing if that is 0. */
void former_places_note(former_places *places, uint64_t place, uint64_t about);

/* Gives each row a former place of its own, unless that is done. All the rows must have been noted.
 * Returns NULL or a failure. */
sn_value *former_places_match(struct journal *self, former_places *places);

/* Returns the former place of the row that stands at `place` and has this hash_about. It is `place`
 * itself if no other is known. */
uint64_t former_place_of(former_places *places, uint64_t place, uint64_t about);

#endif
