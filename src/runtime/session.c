/* A session: an executor whose model requests go to the journal, or else to a station's loop. */
#include "base/unicode.h"
#include "exec/machine.h"
#include "runtime/core.h"
#include "value/repr.h"
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>

enum { BATCH = 64 }; /* calls that go to the loop together */
enum { ABOUT_BYTES = 200 };

struct sn_session {
    sn_exec *exec;
    sn_runtime *runtime;
    view *view; /* these three from the first model request */
    station *station;
    size_t window;
    mailbox *mailbox;
    table routes; /* by model: the environment is read once */
    call *calls;
    call_queue unsent;
    size_t count, unsent_count, setbacks;
    bool stops_all;
    sn_value *fault;
};

sn_session *sn_session_new(sn_runtime *runtime) {
    sn_session *s = mem_zeroed(1, sizeof *s);
    if (s && (s->exec = sn_exec_new())) {
        s->runtime = retain(runtime);
        return s;
    }
    mem_free(s);
    return NULL;
}

sn_exec *sn_session_exec(sn_session *s) { return s->exec; }

int sn_session_fd(sn_session *s) {
    mailbox *m = s->mailbox ? s->mailbox : mem_zeroed(1, sizeof *m);
    if (m && !s->mailbox) {
        *m = (mailbox){1, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .stops_all = s->stops_all};
        m->fd < 0 ? mem_free(m) : (void)(s->mailbox = m);
    }
    return s->mailbox ? s->mailbox->fd : -1;
}

void sn_session_wake(sn_session *s) {
    if (s->mailbox)
        eventfd_write(s->mailbox->fd, 1);
}

void sn_session_wait(sn_session *s, int milliseconds) {
    struct pollfd watched = {sn_session_fd(s), POLLIN};
    poll(&watched, 1, watched.fd < 0 ? 10 : milliseconds);
}

sn_value *session_fault(sn_session *s) {
    s->stops_all = true;
    return s->fault;
}

/* ---- Calls ---- */

static void forget(sn_session *s, call *c) {
    *(c->session.previous ? &c->session.previous->session.next : &s->calls) = c->session.next;
    if (c->session.next)
        c->session.next->session.previous = c->session.previous;
    s->count--;
}

static void answer(sn_session *s, call *c, sn_value *result) {
    if (failed(result) && ends_run(result) && !s->fault)
        s->fault = retain(result);
    forget(s, c);
    sn_exec_reply(s->exec, c->session.request, result);
    call_free(c);
}

/* Hands the loop its new calls. Gives true if instead they have failed. */
static bool flush(sn_session *s) {
    if (!s->unsent.first)
        return false;
    station *to = s->station;
    pthread_mutex_lock(&to->lock);
    sn_value *outcome = to->closed      ? sn_fail(SN_FAULT_STOPPED, "the runtime is closed")
                        : to->transport ? sn_none()
                                        : transport_start(to);
    if (!failed(outcome)) {
        to->pending += s->unsent_count;
        for (call *c; (c = dequeue(&s->unsent));)
            enqueue(&to->inbox, c);
        transport_wake(to->transport);
    }
    pthread_mutex_unlock(&to->lock);
    s->unsent_count = 0;
    bool refused = s->unsent.first;
    for (call *c; (c = dequeue(&s->unsent));)
        c->abandoned ? call_free(c) : answer(s, c, outcome);
    release(outcome);
    return refused;
}

static bool collect(sn_session *s) {
    if (!s->station || !s->mailbox)
        return false;
    pthread_mutex_lock(&s->station->lock);
    call_queue arrived = s->mailbox->arrived;
    s->mailbox->arrived = (call_queue){0};
    pthread_mutex_unlock(&s->station->lock);
    bool any = arrived.first;
    for (call *c; (c = dequeue(&arrived));)
        c->abandoned ? call_free(c) : answer(s, c, c->result);
    return any;
}

/* Lets go of the calls that a failure has made useless, or of all. The loop frees them. */
static bool abandon(sn_session *s, bool all) {
    s->setbacks = s->exec->setbacks;
    if (!s->station || !s->mailbox)
        return false;
    size_t before = s->count;
    pthread_mutex_lock(&s->station->lock);
    for (call *c = s->calls, *next; c; c = next) {
        next = c->session.next;
        if (all || !sn_request_needed(c->session.request)) {
            forget(s, c);
            sn_exec_reply(s->exec, c->session.request, skipped());
            c->abandoned = true;
        }
    }
    if (s->fault && !s->stops_all) { /* its run has ended, and others may fare better */
        s->mailbox->fatal = releasing(s->mailbox->fatal, NULL);
        s->fault = releasing(s->fault, NULL);
    }
    s->station->sweep |= s->count < before;
    if (s->count < before && s->station->transport && !s->station->closed)
        transport_wake(s->station->transport);
    pthread_mutex_unlock(&s->station->lock);
    return s->count < before;
}

static sn_value *find_route(sn_session *s, sn_value *model, route **r) {
    if (!s->station) {
        station *found = NULL;
        sn_value *outcome = view_of(&s->view, s->runtime);
        if (failed(outcome) || failed(outcome = station_of(&found, s->view)))
            return outcome;
        s->station = found;
        s->window = sn_runtime_window(s->runtime);
        s->exec->window = s->window * 2 > s->exec->window ? s->window * 2 : s->exec->window;
    }
    void **slot = table_slot(&s->routes, model);
    sn_value *outcome = !slot   ? out_of_memory()
                        : *slot ? sn_none()
                                : route_for((route **)slot, s->station, model);
    *r = slot ? *slot : NULL;
    return outcome;
}

static sn_value *recall(sn_session *s, call *c, const sn_request *r) {
    buffer name = {0};
    buffer_printf(&name, "%s\n", c->route->target.url->bytes);
    buffer_repr(&name, c->request);
    if (!name.exhausted)
        c->key = sha256(name.bytes, name.size);
    c->address = name.exhausted ? out_of_memory() : sn_request_address(r);
    c->replaces = s->view->replaces;
    c->attempted = r->flags & SN_RUN_ATTEMPTED;
    c->studied = s->view->replay_failures;
    buffer_free(&name);
    sn_value *reply = failed(c->address)
                          ? retain(c->address)
                          : journal_recall(s->station->journal, &s->view->ledger, c->key,
                                           c->address, c->attempted || c->studied);
    pthread_mutex_lock(&s->station->lock);
    s->station->counts.replayed += reply && !(failed(reply) && ends_run(reply));
    pthread_mutex_unlock(&s->station->lock);
    return reply;
}

/* The start of a row's input, as text; NULL if there is none. */
static sn_value *about_text(const sn_value *about) {
    about = about && about->kind == SN_TUPLE && about->length == 1 ? about->items[0] : about;
    repr r = {.limit = ABOUT_BYTES, .plain_nodes = true};
    if (about && about->kind != SN_TEXT)
        repr_value(&r, about);
    const char *bytes = r.out.bytes ? r.out.bytes : sn_as_text(about);
    size_t size = r.out.bytes ? r.out.size : sn_length(about);
    sn_value *text =
        about ? text_trusted(bytes,
                             utf8_valid_prefix(
                                 bytes, strnlen(bytes, size < ABOUT_BYTES ? size : ABOUT_BYTES)))
              : NULL;
    buffer_free(&r.out);
    return failed(text) ? releasing(text, NULL) : text;
}

static sn_value *withhold(sn_session *s, const call *c) {
    counts *counted = &s->station->counts;
    pthread_mutex_lock(&s->station->lock);
    if (!counted->withheld++) {
        const sn_value *url = c->route->target.url;
        sn_value *first =
            sn_build("{s:o, s:v}", "url", text_trusted(url->bytes, strcspn(url->bytes, "?")),
                     "body", c->body);
        counted->first_request = failed(first) ? releasing(first, NULL) : first;
    }
    pthread_mutex_unlock(&s->station->lock);
    return sn_fail(SN_FAULT_WITHHELD, "the journal has no answer to this call, and %s",
                   s->view->offline ? "the run is offline"
                                    : "feedback needs the answer that was given");
}

/* Gives the reply if it is known without asking; else NULL. */
static sn_value *prepare(sn_session *s, call *c, const sn_request *r) {
    if (r->args->holds)
        return sn_fail(SN_FAULT_TYPE,
                       "a request can hold only text, numbers, bytes, lists and dicts: %s",
                       SHOW(r->args));
    sn_value *known = find_route(s, sn_field(r->args, "model"), &c->route);
    if (failed(known) || (s->station->journal && (known = recall(s, c, r))))
        return known;
    if (s->station->journal) {
        sn_value *name = param_of(r->eqn, "name");
        c->name = name && name->kind == SN_TEXT ? retain(name) : NULL;
        c->about = about_text(r->run->options.about);
    }
    const sn_value *messages = sn_field(c->request, "messages");
    c->opening = messages->length > 1 ? value_hash(messages->items[0]) : (uintptr_t)r->eqn;
    c->quirks = c->route->quirks;
    if (failed(c->body = request_body(&c->route->target, c->request, c->quirks)))
        return retain(c->body);
    if (s->view->offline || r->flags & SN_RUN_REPLAY)
        return withhold(s, c);
    if (sn_session_fd(s) < 0)
        return sn_fail(SN_FAULT_STOPPED, "the process has run out of file descriptors or memory");
    return missing_key(&c->route->target);
}

static void submit(sn_session *s, sn_request *r) {
    call *c = mem_zeroed(1, sizeof *c);
    if (!c) {
        sn_exec_reply(s->exec, r, out_of_memory());
        return;
    }
    *c = (call){.session = {r, NULL, s->calls}, .request = retain(r->args)};
    if (s->calls)
        s->calls->session.previous = c;
    s->calls = c;
    s->count++;
    sn_value *known = prepare(s, c, r);
    if (known) {
        answer(s, c, known);
        release(known);
        return;
    }
    c->mailbox = s->mailbox;
    s->mailbox->refs++;
    enqueue(&s->unsent, c);
    s->unsent_count++;
}

sn_request *sn_session_next(sn_session *s) {
    for (;;) {
        sn_request *r = sn_exec_next(s->exec, !s->count || s->count < s->window);
        if (r && r->kind == SN_REQUEST_MODEL && !(r->flags & SN_RUN_OWN_MODELS)) {
            submit(s, r);
            if (s->unsent_count >= BATCH)
                flush(s);
            continue;
        }
        bool more = s->setbacks != s->exec->setbacks && abandon(s, false);
        more |= flush(s);
        eventfd_t rung;
        if (!r && !more && s->mailbox)
            eventfd_read(s->mailbox->fd, &rung);
        more |= (!r || r->kind == SN_REQUEST_TICK) && collect(s);
        if (r || !more)
            return r;
    }
}

void sn_session_free(sn_session *s) {
    if (!s)
        return;
    abandon(s, true);
    for (call *c; (c = dequeue(&s->unsent));)
        call_free(c);
    collect(s);
    sn_exec_free(s->exec);
    if (s->mailbox)
        mailbox_release(s->mailbox);
    table_free(&s->routes, NULL);
    release(s->fault);
    release(s->runtime);
    mem_free(s);
}
