/* Choosing the candidate that a search returns. */
#ifndef SN_OPTIMIZE_WINNER_H
#define SN_OPTIMIZE_WINNER_H

#include "optimize/search.h"

/* Returns the smallest of the candidates that are as good as the search's best, and of those the
 * oldest. But the program as given wins any tie, since nothing then speaks for a change.
 *
 * The search itself goes on from the oldest of equals, so that a journal replays it. */
const candidate *choose_winner(search_state *search);

#endif
