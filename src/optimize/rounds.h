/* The rounds of a search. Each gives one move one parent to improve on. */
#ifndef SN_OPTIMIZE_ROUNDS_H
#define SN_OPTIMIZE_ROUNDS_H

#include "optimize/move_set.h"

/* Fails the study unless the budget looks large enough to score the program as given, make one
 * proposal, and score that. It makes no call. */
void require_budget_for_one_round(search_state *search, move_set moves);

/* Scores the program as given, which becomes the search's first and best candidate, and learns from
 * that what a validation costs. It fails the study if the program cannot be scored. */
void score_baseline(search_state *search);

/* Plays rounds until it is no use to go on, or the study fails. Returns why it stopped, in words.
 */
const char *play_rounds(search_state *search, move_set moves);

#endif
