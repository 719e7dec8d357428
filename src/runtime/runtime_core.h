/* A runtime's core: what it has in one process. That is its journal, its counts, its routes, and
 * one thread with an event loop, which starts at the first request.
 *
 * The way of a call through this folder:
 *     session.c    takes a request from the executor, and in the end replies to it
 *     prepare.c    looks for the reply in the journal, and else writes the body
 *     dispatch.c   is the loop's round: it queues the call, sends it, and reads the response
 *     limits.c     says when it may be sent, and counts what it costs
 *     transport.c  runs the loop, on which transfer.c does the HTTP
 *     multiplex.c  holds it back while a connection that it can share is being opened
 *     retry.c      says whether to try again, and when
 *     learning.c   keeps what a model turns out not to take, and probe.c settles doubtful refusals
 *     batch/       takes the place of the transport for a call that goes in a batch
 *     delivery.c   stores the reply, and only then puts the call in its session's mailbox
 *
 * Sessions run on their callers' threads. Each struct says which thread may use which member. */
#ifndef SN_RUNTIME_RUNTIME_CORE_H
#define SN_RUNTIME_RUNTIME_CORE_H

#include "runtime/batch/state.h"
#include "runtime/delivery.h"
#include "runtime/route.h"
#include <pthread.h>
#include <sys/types.h>

/* What the calls that were withheld would cost. See runtime/forecast.h. */
typedef struct {
    int64_t call_count;
    double prompt_cost;
    double reply_token_cost;  /* Of one more token in each of their replies. */
    sn_value *unpriced_model; /* One without a price, borrowed from its route, or NULL. */
    bool has_list_price;
} cost_forecast;

/* What sn_runtime_stats reports. docs/runtime.md describes each. */
typedef struct {
    int64_t calls;
    int64_t answered;
    int64_t replayed;
    int64_t failed;
    int64_t retries;
    int64_t throttled;
    int64_t input_tokens;
    int64_t output_tokens;
    int64_t withheld;
    int64_t unpriced;
    cost_forecast withheld_cost;
    double cost;             /* Only the loop changes this, so it may read it without the lock. */
    double saved;            /* What the replies from batches would have cost more without. */
    sn_value *first_request; /* {url, body} of the first call that was withheld, or NULL. */
    sn_value *notices;       /* A list of texts. */
} runtime_stats;

/* The part of a core that only the loop's thread uses. */
typedef struct {
    bool is_closing;         /* The core's `is_closed`, as the loop last saw it. */
    model_call *in_flight;   /* A list, linked both ways. */
    size_t in_flight_count;  /* Its length. */
    call_queue lingering;    /* See lingering.h. The oldest is first. */
    size_t lingering_count;  /* Its length. */
    size_t batched_count;    /* The calls that are in batches. */
    double reserved_cost;    /* The sum of the estimates for the calls of those three. */
    double unreported_cost;  /* That of the estimates for the streams that have broken off. */
    model_call *backing_off; /* A list of the calls that wait to be tried again. */
    rate_limits rates;       /* For all the routes together. */
    uint64_t random_state;   /* For the jitter of retries. It is never 0. */
    bool may_have_streams;   /* See stream_watch.h. */
    delivery_state delivery;
} loop_state;

typedef struct runtime_core {
    /* ---- These do not change. ---- */
    pid_t pid; /* The process that made it. */
    const runtime_config *config;
    double concurrency;       /* The setting, or less if the process may open too few files. */
    double max_open_requests; /* The most calls that are in flight or linger. */
    double max_connections;   /* As many as the process's limit on open files has room for. */
    journal *journal;         /* NULL if there is none. It is thread-safe. */

    pthread_mutex_t lock;
    pthread_cond_t drained;     /* It is signalled when `pending_count` becomes 0. */
    pthread_mutex_t close_lock; /* It is held, outside `lock`, while the thread is stopped. */

    /* ---- `lock` guards these, and the sessions' mailboxes. ---- */
    call_queue inbox;     /* The calls that the loop has not seen yet. */
    size_t pending_count; /* The calls that were submitted and are not yet delivered. */
    bool is_closed;
    bool has_abandoned_calls; /* Some have been abandoned since the loop last looked. */
    bool hit_cap;             /* A call was held back by max_calls or max_cost. */
    runtime_stats stats;

    /* NULL until the first call. Once the core is closed, only its own loop may still use it. */
    struct transport *transport;

    /* A list that only grows, at its start and under the lock. Anyone may walk it without. */
    _Atomic(model_route *) routes;

    loop_state loop;
    core_batches batches;
} runtime_core;

/* Makes a core, which borrows `config`, and opens its journal. Returns NULL after setting `*made`,
 * or else a failure. */
sn_value *core_new(const runtime_config *config, runtime_core **made);

/* Stops the loop's thread, once it has stored the replies that it has. The calls that it still
 * holds fail, and so do later ones. Any thread may call it, any number of times. */
void core_close(runtime_core *core);

/* Closes and frees a core that no session uses. */
void core_free(runtime_core *core);

/* Moves `count` calls from `calls` to the loop, and starts its thread if need be. Returns NULL, or
 * else a failure, and then the calls stay where they are. */
sn_value *core_submit(runtime_core *core, call_queue *calls, size_t count);

/* Tells the loop that calls were abandoned. The caller holds the lock. */
void core_note_abandoned_calls(runtime_core *core);

/* Waits until no call is pending or the time is up, and returns true in the first case. It collects
 * the batches that have ended, and does not wait for others that no call wants. */
bool core_drain(runtime_core *core, int milliseconds);

/* Adds 1 to `counter`, which is a member of the core's stats. It takes the lock. */
void core_count(runtime_core *core, int64_t *counter);

/* Takes a text, and adds it to the notices. If memory runs out, the notice is lost. */
void core_add_notice(runtime_core *core, sn_value *notice);

/* Returns the failure of a call on a closed runtime. */
NEVER_NULL sn_value *runtime_is_closed(void);

#endif
