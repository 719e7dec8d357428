/* One call to a model, from the request until its result is back, through any number of attempts.
 *
 * A session makes a call, and passes it to the loop's thread. The loop queues it on its route,
 * sends it, perhaps tries again, and puts it in the session's mailbox. Whoever holds it last frees
 * it: the session, or the loop if the session has abandoned it. */
#ifndef SN_RUNTIME_MODEL_CALL_H
#define SN_RUNTIME_MODEL_CALL_H

#include "base/sha256.h"
#include "model/request.h"
#include "provider/adaptation.h"
#include "runtime/call_tally.h"

enum { MAX_ADAPTATIONS = 8 };

typedef struct model_call model_call;

/* How a call is known in the journal. Without a journal it is all zero. It owns its values. */
typedef struct {
    digest key;        /* Of the URL and the request as it was first made. */
    sn_value *address; /* Text: where in the run the call is made. */
    sn_value *name;    /* Text: the name that the program gives the call, or NULL. */
    sn_value *about;   /* Text: the start of the row's input, or NULL. */
    int64_t replaces;  /* See journal_entry. */

    /* A call that fails without a reply is normally left out of the journal, so that the next run
     * asks again. But if the caller carries on after the failure, a replay must fail too. */
    bool inside_attempt;  /* `attempt` handles the failure: always store it. */
    bool replay_failures; /* The runtime's setting: store it unless it is transient. */
} call_identity;

struct model_call {
    /* ---- Only the session's thread uses these. ---- */
    struct {
        sn_request *request;  /* What to reply to. It is invalid once the call is abandoned. */
        model_call *previous; /* Its neighbours among the calls that the session awaits. */
        model_call *next;
        size_t body_size; /* That of its first body, once it is for the loop. */
        bool is_embedding;
        bool must_wait; /* The journal has a reply for it, unless an earlier call takes that. */
    } session;

    /* The session has no use for the result. It sets this under the core's lock, and then no longer
     * touches the call, unless that comes back in its mailbox. */
    _Atomic bool is_abandoned;
    /* It was abandoned by the caller's wish, and not for a failure. This is set first. */
    bool is_cancelled;

    /* While the loop holds the call, the core's lock guards this. */
    call_tally tally;

    /* ---- The session sets these, and they do not change afterwards. ---- */
    struct mailbox *mailbox; /* The call has a share in it. NULL until it is queued. */
    struct model_route *route;
    call_identity identity;
    struct call_stream *stream; /* The call owns it. It is NULL unless the run wants events. */
    bool is_nested;             /* Users' code made it while another run waited for that code. */
    uint64_t opening_hash;      /* The same for prompts that are likely to start alike. */

    /* ---- These belong to whichever thread holds the call. It owns the values. ---- */
    model_call *next;      /* In the one queue or list that the call is in. */
    model_request request; /* The call owns its record. A correction replaces it. */
    sn_value *body;        /* JSON text as it is sent, or NULL if it must be written again. */
    sn_value *result;      /* A reply or a failure, once the call is finished. */
    unsigned quirks;       /* Those that the body was written for. */

    /* ---- Only the loop's thread uses these. Times are in seconds of the monotonic clock. ---- */
    bool is_batched;           /* Its latest attempt goes in a batch, at that price. */
    bool is_lingering;         /* See lingering.h. */
    bool has_timed_out;        /* That is how its latest attempt ended. */
    unsigned retry_count;      /* Attempts repeated after a transient failure. */
    unsigned correction_count; /* Attempts repeated after an answer off its schema. */
    unsigned adaptation_count; /* Attempts repeated after a rejected field. */
    unsigned trial_quirks;     /* Its quirks after the last such change. */
    const adaptation *adaptations[MAX_ADAPTATIONS]; /* The change that each of those tried. */
    sn_value *own_refusal; /* Its failure, once it asks a probe in place of its request. */
    double sent_at;
    double retry_at;
    double estimated_tokens;
    double likely_cost; /* Of the latest attempt, if its reply is like its route's others. */
    double cost;        /* Of that attempt: what is set aside for it, until its reply tells. */
    struct transfer *transfer; /* While it is in flight. */
    model_call *previous;      /* While it is in flight: in the list of such calls. */
    int64_t batch_number;      /* See journal_entry for these two. */
    size_t batch_line;
    struct bundle *bundle; /* NULL unless it is a carrier. See bundle.h. */
};

/* Returns a call for the executor's request, or NULL when memory runs out. */
model_call *call_new(sn_request *request);

/* Frees a call that is in no queue or list, and all that it owns. */
void call_free(model_call *call);

/* Calls in order, linked through `next`. It starts zeroed. */
typedef struct {
    model_call *first; /* NULL if the queue is empty. */
    model_call *last;  /* It means nothing if the queue is empty. */
} call_queue;

/* Whether a queue has no calls. */
static inline bool queue_is_empty(const call_queue *queue) { return queue->first == NULL; }

/* Adds a call at the end. */
void queue_push(call_queue *queue, model_call *call);

/* Adds a call at the start. */
void queue_push_front(call_queue *queue, model_call *call);

/* Removes and returns the first call of a queue that is not empty. */
NEVER_NULL model_call *queue_pop(call_queue *queue);

/* Moves all the calls of `source` to the end of `queue`. */
void queue_move_all(call_queue *queue, call_queue *source);

#endif
