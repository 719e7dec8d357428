/* What other folders need of a session, beyond sennit/runtime.h. */
#ifndef SN_RUNTIME_SESSION_H
#define SN_RUNTIME_SESSION_H

#include <sennit.h>

/* Many texts share a request for embeddings, so this many may be awaited beside the other calls. */
enum { MAX_AWAITED_TEXTS = 2048 };

/* Returns, borrowed, the first failure of a call that ends a whole run, or NULL if there is none.
 *
 * Asking also makes such a failure last. It then stops all the session's later calls, to any model,
 * and not only those of its own run. For that, ask once before the session's first request. */
sn_value *session_fault(sn_session *session);

/* sn_session_next is these two in a row. The first may leave the journal locked for reading, so a
 * caller with many quick runs need not pay for the lock with each. It must call the second before
 * it waits or lets the host's code run. */
sn_request *session_next_without_pause(sn_session *session);
void session_pause(sn_session *session);

/* Whether the session's calls wait for a batch that could take more. */
bool session_is_filling_batch(const sn_session *session);

/* Says that more calls are about to come, so that a batch should wait for them. */
void session_note_work(sn_session *session);

#endif
