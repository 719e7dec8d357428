/* The end of a call, on the loop's thread: its reply goes into the journal, and then to its
 * session.
 *
 * A reply is always stored before it is used, so a crash never loses an answer that a program has
 * acted on. Each round calls store_replies before deliver_calls, and stages no reply between. */
#ifndef SN_RUNTIME_DELIVERY_H
#define SN_RUNTIME_DELIVERY_H

#include "journal/journal.h"
#include "runtime/model_call.h"

struct runtime_core;

/* It starts zeroed. */
typedef struct {
    /* The entries for the next commit. Item i of `held` owns the values that entry i points to. */
    journal_entry *staged;
    struct held_values *held;
    size_t staged_count;
    size_t staged_capacity;
    size_t held_capacity;

    /* Why a reply could not be stored, or NULL. From then on every call fails with it. */
    sn_value *journal_failure;

    call_queue finished;     /* The calls that have a result and are not yet delivered. */
    double next_delivery_at; /* They are kept until this time, if others are waiting to be sent. */
} delivery_state;

/* Frees the state, once the loop's thread has ended. */
void delivery_state_free(delivery_state *delivery);

/* Adds the reply to a call's latest attempt, or its failure, to the next commit. It does nothing if
 * there is no journal. If memory runs out, that becomes the `journal_failure`. */
void stage_reply(struct runtime_core *core, const model_call *call, sn_value *reply,
                 reply_state state, double now);

/* Takes NULL or a failure, which becomes the `journal_failure` if it is the first. */
void note_journal_failure(struct runtime_core *core, sn_value *failure);

/* Returns the seconds for which the staged replies may wait for others to share their commit, or 0.
 * Nothing is to be sent or delivered meanwhile. */
double storing_delay(const struct runtime_core *core, double now);

/* Commits the staged replies together. A failure becomes the `journal_failure`. */
void store_replies(struct runtime_core *core);

/* Ends a call that is in no queue or list, and takes its `result`. A fault of the whole run holds
 * at once, before it is delivered, so that nothing more is sent. */
void finish_call(struct runtime_core *core, model_call *call, sn_value *result);

/* Puts the finished calls in their mailboxes, and frees those that were abandoned. It may keep them
 * a little longer, and returns the seconds until it should be called again, or INFINITY. */
double deliver_calls(struct runtime_core *core, double now);

#endif
