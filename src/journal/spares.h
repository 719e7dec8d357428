/* Spare replies: those whose rows have left the data, and those that were for no row.
 *
 * search.c comes here when a call's own row has no reply for it. The journal's lock is held. */
#ifndef SN_JOURNAL_SPARES_H
#define SN_JOURNAL_SPARES_H

#include "journal/search.h"

/* The `admit` and the `arrange` of a queue of spare replies. The data is a reply_search. */
bool admit_spare(void *search, reply_queue *queue, candidate *reply);
void arrange_spares(reply_queue *queue);

/* Returns the reply of such a queue that suits the call best, or NULL if it may have none. */
const candidate *best_spare(const reply_search *search, reply_queue *queue);

/* Notes that the call's row takes over all the replies that `forerunner` has to the request. */
void inherit_spares(const reply_search *search, const call_owner *forerunner);

/* Returns the rows whose replies the call's have taken over. Its row is 0 if there are none. */
call_owner forerunner_of(const reply_search *search);

#endif
