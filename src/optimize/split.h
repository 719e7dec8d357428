/* Splitting a search's data into training rows, from which the moves learn, and validation rows,
 * which no proposal sees. */
#ifndef SN_OPTIMIZE_SPLIT_H
#define SN_OPTIMIZE_SPLIT_H

#include "optimize/search.h"

/* What the user is told if `val_overlaps_train` is set. */
extern const char overlap_warning[];

/* Loads the data, and sets the search's rows and its first estimate of `calls_per_row`. `val_data`
 * is the `val` setting. If it is NULL, some of the training rows are held out instead. Unless the
 * study fails, there is then at least one row of each kind, in a random order. */
void split_rows(search_state *search, sn_value *val_data);

#endif
