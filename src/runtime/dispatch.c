/* Which call is sent when, and what becomes of it: limits, budgets, retries and the journal. */
#include "runtime/call.h"
#include "runtime/core.h"
#include <math.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { MAX_CORRECTIONS = 2, MAX_ADAPTATIONS = 10, BYTES_PER_TOKEN = 3, THROTTLED_AT_MOST_S = 3600 };
enum { MOST_OPENINGS = 16, BUNCH_MS = 2 };

#define COUNT(s, field, amount)                                                                    \
    (pthread_mutex_lock(&(s)->lock), (s)->counts.field += (amount),                                \
     pthread_mutex_unlock(&(s)->lock))

void mailbox_release(mailbox *m) {
    if (atomic_fetch_sub(&m->refs, 1) != 1)
        return;
    close(m->fd);
    release(m->fatal);
    mem_free(m);
}

void call_free(call *c) {
    if (c->mailbox)
        mailbox_release(c->mailbox);
    sn_value *owned[] = {c->request, c->address, c->name, c->about, c->body, c->result};
    for (size_t i = 0; i < sizeof owned / sizeof(void *); i++)
        release(owned[i]);
    mem_free(c);
}

/* ---- Ends ---- */

/* Takes `result`. A fault of the whole run holds at once, so that nothing more is sent. */
static void finish(station *s, call *c, sn_value *result) {
    c->result = result;
    if (failed(result) && result->detail == SN_FAULT_MODEL)
        COUNT(s, failed, 1);
    if (failed(result) && result->detail == SN_FAULT_STOPPED) {
        pthread_mutex_lock(&s->lock);
        if (!c->mailbox->fatal) {
            c->mailbox->fatal = retain(result);
            c->mailbox->fatal_route = c->route;
        }
        pthread_mutex_unlock(&s->lock);
    }
    enqueue(&s->done, c);
}

static void note_reply(station *s, const call *c, sn_value *reply, reply_state state, double now) {
    if (!s->journal)
        return;
    s->held = list_append(s->held, sn_build("(vvvv)", c->body, c->address, c->name, c->about));
    sn_value *blank = sn_build("(n)"); /* only thus may a failure be an item */
    s->held = list_append(s->held, releasing(blank, sn_with_items(blank, &reply)));
    if (failed(s->held) || !mem_reserve((void *)&s->unstored, &s->unstored_room, s->unstored_count,
                                        sizeof(journal_entry))) {
        s->broken = s->broken ? s->broken : out_of_memory();
        s->unstored_count = 0;
        return;
    }
    s->unstored[s->unstored_count++] = (journal_entry){c->key,
                                                       c->address,
                                                       c->route->target.name,
                                                       c->body->bytes,
                                                       c->body->length,
                                                       reply,
                                                       state,
                                                       c->name,
                                                       c->about,
                                                       now - c->sent,
                                                       failed(reply) ? 0 : c->cost};
    s->replaces = c->replaces;
}

/* A reply is stored before it is used. */
static void store_replies(station *s) {
    sn_value *outcome = s->unstored_count
                            ? journal_store(s->journal, s->unstored, s->unstored_count, s->replaces)
                            : NULL;
    s->broken = failed(outcome) && !s->broken ? outcome : releasing(outcome, s->broken);
    s->unstored_count = 0;
    s->held = releasing(s->held, empty_list());
}

static bool has_backlog(const station *s) {
    const route *r = s->routes;
    while (r && !r->waiting.first && !r->gathering.first)
        r = r->next;
    return r && s->in_flight;
}

/* Waking a caller costs a third of a request, so while there is plenty to send, replies go in
 * bunches. Gives the seconds until those that it kept are due. */
static double hand_back(station *s, double now) {
    if (!s->done.first)
        return INFINITY;
    if (now < s->next_bunch && has_backlog(s))
        return s->next_bunch - now;
    s->next_bunch = now + BUNCH_MS / 1e3;
    pthread_mutex_lock(&s->lock);
    for (call *c; (c = dequeue(&s->done)); s->pending--) {
        c->result = s->broken ? releasing(c->result, retain(s->broken)) : c->result;
        if (c->abandoned) {
            call_free(c);
            continue;
        }
        if (!c->mailbox->arrived.first)
            eventfd_write(c->mailbox->fd, 1);
        enqueue(&c->mailbox->arrived, c);
    }
    if (!s->pending)
        pthread_cond_broadcast(&s->quiet);
    pthread_mutex_unlock(&s->lock);
    return INFINITY;
}

/* ---- Limits ---- */

/* Seconds until it is out of debt. A second's worth may go at once. */
static double wait_for(bucket *b, double now) {
    if (b->per_minute == 0)
        return 0;
    b->debt = fmax(0, b->debt - (now - b->updated) * b->per_minute / 60);
    b->updated = now;
    return fmax(0,
                b->debt / (b->per_minute / 60) - (b->per_minute > 60 ? 1 - 60 / b->per_minute : 0));
}

static void charge(station *s, route *r, double requests, double tokens) {
    limits *both[] = {&s->limits, &r->limits};
    for (size_t i = 0; i < 2; i++) {
        both[i]->requests.debt += requests;
        both[i]->tokens.debt += tokens;
    }
}

static double cost_of(const route *r, double input, double output) {
    return (input * r->limits.price[0] + output * r->limits.price[1]) / 1e6;
}

static void land(station *s, call *c) {
    *(c->previous ? &c->previous->next : &s->flying) = c->next;
    if (c->next)
        c->next->previous = c->previous;
    s->in_flight--;
    c->route->in_flight--;
    s->reserved -= c->cost;
}

/* Why a call must not be sent, or NULL. */
static sn_value *obstacle(station *s, const call *c) {
    if (c->abandoned || s->closing || s->broken)
        return s->broken      ? retain(s->broken)
               : c->abandoned ? sn_none()
                              : sn_fail(SN_FAULT_STOPPED, "the runtime is closed");
    pthread_mutex_lock(&s->lock);
    const mailbox *m = c->mailbox;
    sn_value *fatal =
        m->fatal && (m->fatal_route == c->route || m->stops_all) ? retain(m->fatal) : NULL;
    bool capped = !fatal && (double)s->counts.calls >= s->max_calls;
    s->counts.capped |= capped;
    pthread_mutex_unlock(&s->lock);
    if (capped)
        return sn_fail(SN_FAULT_STOPPED,
                       "the cap of %.0f calls is reached; raise max_calls to go on", s->max_calls);
    return fatal;
}

/* Gives false if it has to wait for the cost of those in flight to be known. */
static bool send_first(station *s, route *r, double now) {
    call *c = r->waiting.first;
    if (c->quirks != r->quirks || !c->body) {
        c->quirks = r->quirks;
        c->body = releasing(c->body, request_body(&r->target, c->request, c->quirks));
    }
    double input = ceil((double)sn_length(c->body) / BYTES_PER_TOKEN),
           output = sn_as_float(sn_field(c->request, "max_tokens"));
    c->cost = cost_of(r, input, output);
    bool too_dear = s->counts.cost + s->reserved + c->cost > s->max_cost;
    if (too_dear && s->in_flight)
        return false;
    dequeue(&r->waiting);
    if (too_dear)
        COUNT(s, capped, true);
    if (too_dear || failed(c->body) || !transport_send(s->transport, c)) {
        finish(s, c,
               too_dear          ? sn_fail(SN_FAULT_STOPPED,
                                           "the next call could pass the cost cap of %g, with %g spent; "
                                                    "raise max_cost to go on",
                                           s->max_cost, s->counts.cost)
               : failed(c->body) ? retain(c->body)
                                 : out_of_memory());
        return true;
    }
    c->sent = now;
    c->tokens = input + output;
    c->previous = NULL;
    if ((c->next = s->flying))
        c->next->previous = c;
    s->flying = c;
    s->in_flight++;
    r->in_flight++;
    s->reserved += c->cost;
    charge(s, r, 1, c->tokens);
    COUNT(s, calls, 1);
    return true;
}

/* Calls whose prompts start alike go together, so that the server finds that part in its cache.
 * Otherwise they keep their order, in which rows that have started come first. */
static void next_wave(route *r) {
    call_queue groups[MOST_OPENINGS] = {{0}};
    for (call *c; (c = dequeue(&r->gathering));) {
        call_queue *group = groups;
        while (group < groups + MOST_OPENINGS - 1 && group->first &&
               group->first->opening != c->opening)
            group++;
        enqueue(group, c);
    }
    for (size_t i = 0; i < MOST_OPENINGS; i++)
        for (call *c; (c = dequeue(&groups[i]));)
            enqueue(&r->waiting, c);
}

/* Deals with the route's first call, if it can. Else it brings `*wait` down to when it may. */
static bool advance(station *s, route *r, double now, double *wait) {
    const call *first = r->waiting.first ? r->waiting.first : r->gathering.first;
    if (!first)
        return false;
    sn_value *failure = obstacle(s, first);
    if (failure) {
        finish(s, dequeue(r->waiting.first ? &r->waiting : &r->gathering), failure);
        return true;
    }
    if ((double)s->in_flight >= s->limits.concurrency || (double)r->in_flight >= floor(r->window))
        return false;
    double delay = r->endpoint->paused_until - now;
    bucket *rates[] = {&s->limits.requests, &s->limits.tokens, &r->limits.requests,
                       &r->limits.tokens};
    for (size_t i = 0; i < 4; i++)
        delay = fmax(delay, wait_for(rates[i], now));
    *wait = delay > 0 ? fmin(*wait, delay) : *wait;
    if (delay <= 0 && !r->waiting.first) {
        next_wave(r);
        return true;
    }
    return delay <= 0 && send_first(s, r, now);
}

/* ---- Replies ---- */

static double backoff(station *s, unsigned attempt) {
    s->random ^= s->random << 13;
    s->random ^= s->random >> 7;
    s->random ^= s->random << 17;
    return fmin(ldexp(0.25, (int)fmin(attempt, 8)), 20) *
           (0.5 + (double)(s->random >> 11) / 0x1p54);
}

static void try_again(station *s, call *c, double due) {
    c->due = due;
    c->next = s->resting;
    s->resting = c;
}

/* Calls that were already on their way do not count as further throttling. */
static bool slow_down(station *s, call *c, double retry_after, double now) {
    route *r = c->route, *endpoint = r->endpoint;
    if (now > endpoint->paused_until + 60) /* the last throttling is long past */
        endpoint->throttles = 0;
    if (c->sent >= r->shrunk) {
        r->window = fmax(1, fmin(r->window, (double)r->in_flight + 1) * 0.7);
        r->shrunk = now + 1e-6;
        endpoint->throttled_since = endpoint->throttles++ ? endpoint->throttled_since : now;
    }
    double pause = retry_after > 0 ? retry_after : backoff(s, endpoint->throttles);
    if (now + pause - (endpoint->throttles ? endpoint->throttled_since : now) > THROTTLED_AT_MOST_S)
        return false;
    endpoint->paused_until = fmax(endpoint->paused_until, now + pause);
    return true;
}

static void count_reply(station *s, call *c, const sn_value *reply, bool good) {
    route *r = c->route;
    const sn_value *usage = sn_field(reply, "usage");
    int64_t input = sn_as_int(sn_field(usage, "input")),
            output = sn_as_int(sn_field(usage, "output"));
    r->window = fmin(r->limits.concurrency, r->window + 0.1 + 1 / r->window);
    r->endpoint->throttles = 0;
    c->cost = input + output ? cost_of(r, (double)input, (double)output) : c->cost;
    charge(s, r, 0, input + output ? (double)(input + output) - c->tokens : 0);
    pthread_mutex_lock(&s->lock);
    s->counts.answered += good;
    s->counts.input_tokens += input;
    s->counts.output_tokens += output;
    s->counts.cost += c->cost;
    pthread_mutex_unlock(&s->lock);
}

static void adapt(station *s, call *c, const judgement *j) {
    if ((c->route->quirks ^ c->quirks) & j->quirk)
        return; /* another call was told first */
    c->route->quirks ^= j->quirk;
    buffer notice = {0};
    buffer_printf(&notice, "%s does not take %s, so %s", c->route->target.name->bytes, j->field,
                  j->quirk == NO_SCHEMA       ? "the prompt describes the schema instead"
                  : j->quirk == LONG_CAP_NAME ? "the cap goes by its other name"
                                              : "it is left out");
    pthread_mutex_lock(&s->lock);
    sn_value *notices = list_append(retain(s->counts.notices), buffer_finish(&notice));
    s->counts.notices = failed(notices) ? s->counts.notices : releasing(s->counts.notices, notices);
    pthread_mutex_unlock(&s->lock);
}

/* When to try again; negative for never. */
static double next_attempt(station *s, call *c, judgement *j, double retry_after, double now) {
    route *r = c->route;
    switch (j->verdict) {
    case OFF_SCHEMA: {
        if (c->corrections++ >= fmin(MAX_CORRECTIONS, r->limits.retries))
            return -1;
        sn_value *request = with_correction(c->request, j->reply, j->failure);
        c->request =
            failed(request) ? releasing(request, c->request) : releasing(c->request, request);
        return now;
    }
    case REJECTED_FIELD:
        adapt(s, c, j);
        return c->adaptations++ < MAX_ADAPTATIONS ? now : -1;
    case THROTTLED:
        COUNT(s, throttled, 1);
        if (slow_down(s, c, retry_after, now))
            return now;
        j->failure = releasing(
            j->failure,
            sn_fail(SN_FAULT_STOPPED, "throttling would last over an hour: %s", j->failure->bytes));
        return -1;
    case PASSING:
    case UNREACHABLE: /* a server that was never reached is more likely a wrong address */
        if (retry_after > 0)
            r->endpoint->paused_until =
                fmax(r->endpoint->paused_until, now + fmin(retry_after, 120));
        if (c->retries < (j->verdict == PASSING || r->endpoint->reached
                              ? r->limits.retries
                              : fmin(2, r->limits.retries)))
            return now + backoff(s, c->retries++);
        if (c->retries && j->verdict == PASSING)
            j->failure = failure_prefixed(j->failure, "after %u attempts: ", c->retries + 1);
        if (j->failure->detail == SN_FAULT_MODEL)
            j->failure = failure_with_reason(j->failure, SN_REASON_TRANSIENT);
        return -1;
    default:
        return -1;
    }
}

void call_arrived(station *s, call *c, arrival a, double now) {
    const target *t = &c->route->target;
    land(s, c);
    c->route->endpoint->reached |= a.status != 0;
    judgement j =
        a.status
            ? judge(t, c->request, c->quirks, a.status, a.body)
            : (judgement){a.verdict, NULL,
                          sn_fail(a.verdict == PASSING || a.verdict == ROW_FAULT ? SN_FAULT_MODEL
                                                                                 : SN_FAULT_STOPPED,
                                  "%s %.*s: %s",
                                  a.verdict == UNREACHABLE ? "cannot reach" : "no reply from",
                                  (int)strcspn(t->url->bytes, "?"), t->url->bytes, a.error)};
    if (failed(j.reply))
        j = (judgement){RUN_FAULT, NULL, j.reply};
    double due = next_attempt(s, c, &j, a.retry_after, now);
    if (j.reply) {
        count_reply(s, c, j.reply, j.verdict == ANSWERED);
        note_reply(s, c, j.reply,
                   j.verdict == ANSWERED ? REPLY_GOOD
                   : due < 0             ? REPLY_FAILED
                                         : REPLY_REPLACED,
                   now);
    }
    if (due < 0 && !j.reply && !ends_run(j.failure) &&
        (c->attempted || (c->studied && !is_transient(j.failure))))
        note_reply(s, c, j.failure, REPLY_FAILED, now);
    if (due < 0) {
        /* The engine makes the failure of a paid reply, so that it reads the same in a replay. */
        COUNT(s, failed, j.reply && j.failure);
        finish(s, c, j.reply ? releasing(j.failure, j.reply) : j.failure);
        return;
    }
    c->body = j.verdict == OFF_SCHEMA ? releasing(c->body, NULL) : c->body;
    COUNT(s, retries, j.verdict != THROTTLED);
    release(releasing(j.reply, j.failure));
    try_again(s, c, due);
}

/* ---- The round ---- */

/* A reply that no one wants is still worth having, if there is a journal to keep it. */
static void drop_useless(station *s) {
    for (call *c = s->flying, *next; c; c = next) {
        next = c->next;
        if (s->closing || (c->abandoned && !s->journal)) {
            transport_abort(s->transport, c);
            land(s, c);
            finish(s, c, obstacle(s, c));
        }
    }
}

double dispatch(station *s, double now) {
    pthread_mutex_lock(&s->lock);
    call_queue inbox = s->inbox;
    bool sweep = s->sweep || s->closed;
    s->closing = s->closed;
    s->inbox = (call_queue){0};
    s->sweep = false;
    pthread_mutex_unlock(&s->lock);
    for (call *c; (c = dequeue(&inbox));)
        enqueue(&c->route->gathering, c);
    if (sweep)
        drop_useless(s);
    store_replies(s); /* first, so that a journal that cannot be written stops the sending */
    double wait = INFINITY;
    for (call **link = &s->resting, *c; (c = *link);) {
        if (c->due > now && !c->abandoned && !s->closing) {
            wait = fmin(wait, c->due - now);
            link = &c->next;
            continue;
        }
        *link = c->next;
        call_queue *q = &c->route->waiting; /* it has waited longest, so it goes first */
        q->last = q->first ? q->last : c;
        c->next = q->first;
        q->first = c;
    }
    for (bool more = true; more;) {
        more = false;
        for (route *r = s->routes; r; r = r->next)
            more |= advance(s, r, now, &wait);
    }
    wait = fmin(wait, hand_back(s, now));
    return isfinite(wait) ? wait : -1;
}
