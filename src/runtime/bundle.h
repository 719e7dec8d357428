/* A bundle: one request for the embeddings of many calls, whichever rows or sessions make them.
 *
 * Such a call is never queued on its route. It joins a bundle as a member, and the bundle's carrier
 * is queued, limited, sent and retried like any other call. A carrier has no session and no
 * mailbox, and finishing it finishes its members. Calls with equal texts share one place in the
 * request, also once that is in flight. Only the loop's thread may use these functions. */
#ifndef SN_RUNTIME_BUNDLE_H
#define SN_RUNTIME_BUNDLE_H

#include "runtime/runtime_core.h"

/* One of the texts of a request. */
typedef struct bundled_text {
    struct bundled_text *next;
    struct bundle *bundle;
    call_queue members; /* The calls that ask for it. There is always one. */
} bundled_text;

typedef struct bundle {
    struct bundle *next; /* Among those of its route. */
    model_call *carrier;
    bundled_text *first; /* There is always one. */
    bundled_text *last;
    size_t text_count;
    size_t byte_count;
    double opened_at;
    bool is_closed; /* It takes no more texts. */
} bundle;

/* Takes a new call for an embedding. It puts that in a bundle, or else finishes it. */
void bundle_add_call(runtime_core *core, model_call *call, double now);

/* Returns the seconds for which a call should wait for more texts, which is 0 for any but a
 * carrier. None waits while its route is idle. */
double bundle_delay(const model_call *call, double now);

/* Closes the bundle of a carrier that is to be sent, and returns its body, or a failure. */
NEVER_NULL sn_value *bundle_body(model_call *carrier, unsigned quirks);

/* Returns the fault that has stopped the sessions of all a carrier's members, borrowed, or NULL.
 * The caller holds the core's lock. */
sn_value *bundle_fault(const model_call *carrier);

/* Abandons each carrier whose members are all abandoned. */
void abandon_unwanted_bundles(runtime_core *core);

/* Replaces a bundle of several texts by two with half of them each, which are sent next. Its
 * carrier must be in no queue or list. It returns false, and does nothing, if memory runs out. */
bool bundle_split(bundle *self);

/* Moves a bundle's members to `members`, and frees it and its carrier, which must be in no queue or
 * list. */
void bundle_dissolve(bundle *self, call_queue *members);

#endif
