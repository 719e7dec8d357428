/* The inside of a runtime.
 *
 * A station is what a runtime has in one process: its journal, its counts and one thread with an
 * event loop. Sessions put calls in its inbox, and it puts them back in their mailboxes. `lock`
 * guards those two and the counts; the rest of a call or a route belongs to the loop's thread. */
#ifndef SN_IO_STATION_H
#define SN_IO_STATION_H

#include "journal/journal.h"
#include "provider/protocol.h"
#include <pthread.h>
#include <sys/types.h>

typedef struct call call;
typedef struct route route;
typedef struct station station;
typedef struct transport transport;

typedef struct {
    call *first, *last;
} call_queue;

/* Where a session's calls come back. It lasts until the session and all of them are gone. */
typedef struct {
    _Atomic size_t refs;
    int fd;
    call_queue arrived;
    sn_value *fatal; /* a fault of the whole run, which later calls on `fatal_route` share */
    const route *fatal_route;
    bool stops_all; /* or those on any route, for good */
} mailbox;

struct call {
    call *next;
    struct {
        sn_request *request; /* NULL once the session has no use for the reply */
        call *previous, *next;
    } session;
    _Atomic bool abandoned;
    mailbox *mailbox;
    route *route;
    sn_value *request, *address;
    sn_value *name, *about; /* for the journal: texts, or NULL */
    uint64_t opening;       /* the same for prompts that are likely to start alike */
    digest key;
    int64_t replaces;
    bool attempted; /* so that its failure is stored too, */
    bool studied;   /* or unless the fault is a passing one */
    sn_value *body; /* as it is sent */
    unsigned quirks;
    sn_value *result;

    unsigned retries, corrections, adaptations;
    double sent, due;    /* in seconds of the loop's clock */
    double tokens, cost; /* reserved while it is in flight */
    void *transfer;
    call *previous; /* among those in flight */
};

/* A rate: what is taken comes back over a minute. */
typedef struct {
    double per_minute, debt, updated;
} bucket;

typedef struct {
    double concurrency, timeout, retries, price[2];
    bucket requests, tokens;
} limits;

struct route {
    route *next;
    target target;
    limits limits;
    route *endpoint; /* the first route with this URL, which has the next four for all */
    double paused_until, throttled_since;
    unsigned throttles;
    bool reached;
    _Atomic unsigned quirks;
    call_queue waiting, gathering; /* the wave that is being sent, and the calls since */
    size_t in_flight;
    double window, shrunk;
    void *idle, *headers; /* the transport's */
};

typedef struct {
    int64_t calls, answered, replayed, failed, retries, throttled, input_tokens, output_tokens,
        withheld;
    double cost;
    bool capped; /* a call was held back by max_calls or max_cost */
    sn_value *first_request, *notices;
} counts;

struct station {
    pid_t pid;
    const sn_value *settings;
    journal *journal;
    pthread_mutex_t lock, closer; /* the latter is held while the thread is stopped */
    pthread_cond_t quiet;
    call_queue inbox;
    size_t pending; /* calls that it holds */
    bool closed, sweep;
    counts counts;
    _Atomic(route *) routes;
    transport *transport; /* NULL until the first call */

    limits limits;
    double max_calls, max_cost, reserved;
    size_t in_flight;
    call *flying, *resting; /* the latter wait to be tried again */
    call_queue done;
    double next_bunch; /* when more of them may be handed back */
    journal_entry *unstored;
    size_t unstored_count, unstored_room;
    sn_value *held; /* a list of what those entries point to */
    int64_t replaces;
    sn_value *broken; /* the journal's failure */
    bool closing;     /* `closed`, as the loop last saw it */
    uint64_t random;
};

static inline void enqueue(call_queue *q, call *c) {
    c->next = NULL;
    *(q->first ? &q->last->next : &q->first) = c;
    q->last = c;
}

static inline call *dequeue(call_queue *q) {
    call *c = q->first;
    q->first = c ? c->next : NULL;
    return c;
}

void call_free(call *c);
void mailbox_release(mailbox *m);

/* ---- settings.c ---- */

sn_value *checked_settings(sn_value *settings); /* without its nones, or a failure */
const sn_value *setting_for(const sn_value *settings, const sn_value *model, const char *name);
limits limits_for(const sn_value *settings, const sn_value *model); /* `model` may be NULL */

/* ---- runtime.c ---- */

typedef struct {
    sn_value *shared;
    replay_state ledger;
    bool offline, replay_failures;
    int64_t replaces;
} view;
/* These set their first argument, and give none or a failure. */
sn_value *view_of(view **v, sn_runtime *runtime);
sn_value *station_of(station **s, const view *v);
sn_value *route_for(route **r, station *s, sn_value *model);
/* Its max_calls, less the calls made or replayed so far; 0 once a cap has held a call back. */
double runtime_allowance(sn_runtime *runtime);
sn_value *runtime_note(sn_runtime *runtime, digest key, sn_value *record); /* see journal_note */

/* ---- dispatch.c, on the loop's thread ---- */

/* Takes in, sends and hands back what it can. Gives the seconds until it should run again, or -1.
 */
double dispatch(station *s, double now);
typedef struct {
    long status; /* 0 if there was no whole reply */
    buffer *body;
    double retry_after; /* or 0 */
    verdict verdict;    /* without a status: why */
    const char *error;
} arrival;
void call_arrived(station *s, call *c, arrival a, double now);

/* ---- transport.c ---- */

sn_value *transport_start(station *s);
void transport_wake(transport *t);
void transport_stop(station *s); /* waits for the thread */
bool transport_send(transport *t, call *c);
void transport_abort(transport *t, call *c);

/* ---- session.c ---- */

/* Makes a fault of the whole run hold for all the session's later calls, and gives it or NULL. */
sn_value *session_fault(sn_session *session);

#endif
