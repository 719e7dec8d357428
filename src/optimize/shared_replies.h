/* The replies that an optimisation has had, so that its candidates share each call that they have
 * in common. Two calls are the same if they make the same request at the same address. This holds
 * for calls of host code too.
 *
 * It starts zeroed, and has no lock. */
#ifndef SN_OPTIMIZE_SHARED_REPLIES_H
#define SN_OPTIMIZE_SHARED_REPLIES_H

#include "value/value.h"

typedef struct {
    table by_key;   /* Each item is a reply, which the table owns. */
    bool exhausted; /* Memory ran out, so a reply could not be kept. */
} shared_replies;

/* Returns the key for a request's call, which the caller owns. It fails only for memory. */
sn_value *shared_reply_key(const sn_request *request);

/* Whether a reply may answer the same call again. A failure may, if it concerns that call alone. */
bool is_shareable_reply(const sn_request *request, const sn_value *reply);

/* Returns a share of the reply for `key`, or NULL if there is none. Once a reply has been lost it
 * always returns out_of_memory(), since the count of calls could no longer be exact. */
sn_value *shared_replies_find(const shared_replies *replies, const sn_value *key);

/* Keeps `reply`, unless the key has one already. A key that is a failure counts as a lost reply. */
void shared_replies_add(shared_replies *replies, sn_value *key, sn_value *reply);

/* Releases all the replies. */
void shared_replies_free(shared_replies *replies);

#endif
