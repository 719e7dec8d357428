/* Putting the rows of a data set on the roster of a runtime, so that the journal knows each by its
 * content, and knows which others will want their replies. */
#ifndef SN_JOB_LISTING_H
#define SN_JOB_LISTING_H

#include "job/source.h"
#include "runtime/view.h"

/* It starts zeroed, and then lists nothing. */
typedef struct {
    journal *journal;
    row_roster *roster; /* NULL if no row is to be listed. */
    uint64_t count;     /* The rows that it has listed. */
    bool is_of_output;  /* The rows are those of an earlier job, with columns added at the end. */
    bool needs_about;   /* The journal knows some rows only by the start of their inputs. */
} row_listing;

/* Each function here that can fail returns NULL or a failure. */

/* Starts to list rows for a runtime that has had none, if it has a journal. The runtime must
 * outlive the listing. */
sn_value *listing_open(row_listing *listing, sn_runtime *runtime);

/* Sets the hashes of a row that has its cells and its arguments. */
sn_value *listing_hash(const row_listing *listing, const job_row *row, row_hashes *hashes);

/* Lists the next row of the data set. */
sn_value *listing_add(row_listing *listing, row_hashes hashes);

/* Says that the data set has no rows but those that are listed. */
void listing_complete(const row_listing *listing);

/* Lists all the rows of a source that has given none yet, if it can read them twice. `rewind`
 * is as in a source_preview. */
sn_value *listing_look_ahead(row_listing *listing, row_source *from,
                             sn_value *(*rewind)(void *data));

/* Is told of what source_next has just given. It lists the row if need be, and sets `listed`. */
sn_value *listing_follow(row_listing *listing, const row_source *from, job_row *row);

#endif
