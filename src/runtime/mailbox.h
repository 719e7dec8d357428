/* Where a session's calls come back from the loop's thread.
 *
 * A session may be freed while its calls are still in flight, so the session and each of its calls
 * have a share in the mailbox, and the last to let go frees it. */
#ifndef SN_RUNTIME_MAILBOX_H
#define SN_RUNTIME_MAILBOX_H

#include "os/wake.h"
#include "runtime/model_call.h"

typedef struct mailbox {
    _Atomic size_t refs;
    wake_descriptor wake; /* It is signalled when `arrived` gets its first call, and for news. */
    bool fault_stops_all; /* `fault` holds for calls on any route, and is never cleared. */

    /* ---- The core's lock guards these. ---- */
    call_queue arrived;
    bool has_news;   /* The stream of some call has news. See call_stream.h. */
    sn_value *fault; /* The first fault of a whole run, such as a wrong key, or NULL. */
    const struct model_route *fault_route; /* Later calls on this route share the fault, unsent. */
} mailbox;

/* Returns a mailbox with one share, or NULL when memory or descriptors run out. */
mailbox *mailbox_new(bool fault_stops_all);

/* Adds a share, and returns its argument. Any thread may call it. */
mailbox *mailbox_retain(mailbox *box);

/* Gives up a share. It accepts NULL, and any thread may call it. */
void mailbox_release(mailbox *box);

/* The caller of the next four holds the core's lock. */

/* Hands over a finished call, and wakes the session. */
void mailbox_deliver(mailbox *box, model_call *call);

/* Notes that a call's stream has news, and wakes the session. */
void mailbox_note_news(mailbox *box);

/* Notes a fault of the whole run that a call on `origin` met, unless one is noted already. */
void mailbox_note_fault(mailbox *box, const struct model_route *origin, sn_value *fault);

/* Returns, borrowed, the fault that stops a call on `destination`, or NULL. */
sn_value *mailbox_fault_for(const mailbox *box, const struct model_route *destination);

#endif
