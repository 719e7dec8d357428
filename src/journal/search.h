/* Choosing which of the stored replies to a request serves a call.
 *
 * Each function here needs the journal's lock to be held, and its file to be open. */
#ifndef SN_JOURNAL_SEARCH_H
#define SN_JOURNAL_SEARCH_H

#include "journal/queue.h"
#include <limits.h>

typedef struct {
    /* ---- The caller sets these. ---- */
    journal *journal;
    replay_state *replay;
    served_replies *served;  /* The part of `replay` that this call counts in. It has its bits. */
    const digest *key;       /* That of the replies to look among. */
    call_address call;       /* Where the call is made. */
    uint64_t about;          /* The hash_about of its row's input. */
    reply_state worst_state; /* The last state in which a reply may serve. */
    bool is_early;           /* See reply_query. */

    /* ---- A search sets these. ---- */
    bool must_wait;
    sn_value *failure; /* The caller owns it. */
    int64_t id;        /* The reply that was chosen, and marked as served, or 0. */
    reply_state state;
    call_address found; /* The address of that reply, without its path and its rows. */
    /* If it was the row's own in another program, the seniority of that program. Else 0. */
    uint64_t program_seniority;
} reply_search;

/* Whether a reply has served a call already. */
static inline bool has_served(const reply_search *search, const candidate *reply) {
    return (search->served->bits[reply->id / CHAR_BIT] & (1U << (reply->id % CHAR_BIT))) != 0;
}

/* Each of these returns whether the search is over, with a reply, a failure or a wait. */

/* Looks for a reply that was stored for this very call. */
bool search_own_call(reply_search *search);

/* Looks among the other replies of the call's own row. */
bool search_own_row(reply_search *search);

/* Looks among the replies that have numbered addresses, for those in the row's former place. */
bool search_own_place(reply_search *search);

/* Looks among the replies that no other row will want. */
bool search_spare(reply_search *search);

/* Frees what searches have gathered. */
void served_replies_free(served_replies *served);

#endif
