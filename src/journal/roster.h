/* A roster: the rows that a job or a runtime has met, and their names.
 *
 * A stored reply belongs to a name. While a row of that name is on the roster, no other row may
 * have the reply. docs/journal-format.md has the rule. */
#ifndef SN_JOURNAL_ROSTER_H
#define SN_JOURNAL_ROSTER_H

#include "base/address.h"
#include "journal/former_places.h"
#include "journal/ledger.h"
#include "journal/tally.h"
#include "os/shared_counts.h"

struct journal;

/* It starts zeroed, and the journal's lock guards it. */
typedef struct {
    tally facts;
    uint64_t turn_count; /* The outermost maps that have been named. */
    uint64_t map_count;  /* The same for the maps inside rows. */

    /* After a fork, the equal rows that come are counted here. It may be NULL. */
    shared_counts *since_fork;
    unsigned first_fork_count; /* The fork_count when that was made. */

    /* The rows of a data set are first listed, then named, and then saved in the journal. */
    ledger listed;
    uint64_t listed_count;
    uint64_t named_count;
    uint64_t saved_count;
    uint64_t limit;   /* Unless this is 0, the rows from this number on are not run. */
    bool is_complete; /* All the rows of the data set are listed. */
    bool is_unsaved;  /* The names of its rows are to stay out of the journal. */
    former_places former;
} row_roster;

/* What a row of a data set is known by. */
typedef struct {
    uint64_t cells;  /* A hash of all its cells. */
    uint64_t inputs; /* A hash of the program's arguments, or 0 if there can be none. */
    uint64_t about;  /* Their hash_about, or 0 if the journal has no numbered address. */
} row_hashes;

/* Has a new roster count equal rows together with its copies in forked processes. If the system
 * lacks the memory for that, each process counts its own. */
void roster_share_with_forks(row_roster *roster);

/* ---- These take the journal's lock. Those that can fail return NULL or a failure. ---- */

/* Lists the next row of a data set. Rows are numbered from 0 in this order. */
sn_value *roster_list(struct journal *self, row_roster *roster, row_hashes row);

/* Whether the journal has a name for a row with the hash `cells`. */
bool roster_knows_cells(struct journal *self, uint64_t cells);

/* Whether the listed rows are all those, and only those, that the journal has names for. */
bool roster_is_as_saved(struct journal *self, row_roster *roster);

/* Says that the rows which are listed from now on will not be run. */
void roster_note_limit(struct journal *self, row_roster *roster);

/* Says that no more rows will be listed, and that the data set has no others. */
void roster_complete(struct journal *self, row_roster *roster);

/* Changes the numbers of listed rows into their names. */
sn_value *roster_name_listed(struct journal *self, row_roster *roster, uint64_t *rows,
                             size_t count);

/* Changes the hashes of rows' inputs into names, as exec/naming.h describes. */
sn_value *roster_name_inputs(struct journal *self, row_roster *roster, call_owner *around,
                             bool is_map, uint64_t *rows, size_t count);

/* ---- These need the lock to be held. ---- */

/* Whether a row of this name is on the roster: an outermost one, or one in a map inside `row`. A
 * name of family 0 does not tell which row it is, so it never counts. */
bool roster_has_row(row_roster *roster, uint64_t row);
bool roster_has_inner(row_roster *roster, uint64_t row, uint64_t inner);

/* Returns the place, from 1, at which a job last saw the row of this name, or 0 if none has. */
uint64_t roster_saved_place(struct journal *self, uint64_t name);

/* Writes the names that the journal lacks. If it cannot, later jobs go by the order of the rows. */
void roster_save(struct journal *self, row_roster *roster);

#endif
