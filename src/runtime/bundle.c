/* Gathering calls into bundles. bundle_reply.c hands out what comes back. */
#include "runtime/bundle.h"
#include "provider/body.h"
#include "provider/embeddings.h"
#include "runtime/mailbox.h"
#include <math.h>

/* A bundle with room waits so many seconds for each request that its route has in flight. So a lone
 * call goes at once, and texts that come one by one still go many together. */
static const double patience_per_request = 0.02;

NEVER_NULL static const model_request *request_of(const bundled_text *text) {
    return &text->members.first->request;
}

/* ---- Making and freeing ---- */

/* Returns a bundle without texts, whose carrier is in no queue, or NULL when memory runs out. */
static bundle *bundle_new(model_route *route) {
    bundle *self = mem_zeroed(1, sizeof *self);
    model_call *carrier = mem_zeroed(1, sizeof *carrier);
    if (self == NULL || carrier == NULL) {
        mem_free(self);
        mem_free(carrier);
        return NULL;
    }
    carrier->route = route;
    carrier->bundle = self;
    self->carrier = carrier;
    self->next = route->bundles;
    route->bundles = self;
    return self;
}

static void bundle_free(bundle *self) {
    bundle **link = &self->carrier->route->bundles;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    call_free(self->carrier);
    mem_free(self);
}

static void push_text(bundle *self, bundled_text *text) {
    text->bundle = self;
    text->next = NULL;
    if (self->first == NULL)
        self->first = text;
    else
        self->last->next = text;
    self->last = text;
    self->text_count++;
    self->byte_count += request_of(text)->input->length;
}

NEVER_NULL static bundled_text *pop_text(bundle *self) {
    bundled_text *text = self->first;
    self->first = text->next;
    self->text_count--;
    self->byte_count -= request_of(text)->input->length;
    return text;
}

/* Lets no more calls share a text. */
static void withdraw_text(model_route *route, const bundled_text *text) {
    const sn_value *request = request_of(text)->record;
    if (table_get(&route->bundled_texts, request) == text)
        table_remove(&route->bundled_texts, request);
}

void bundle_dissolve(bundle *self, call_queue *members) {
    while (self->first != NULL) {
        bundled_text *text = pop_text(self);
        withdraw_text(self->carrier->route, text);
        queue_move_all(members, &text->members);
        mem_free(text);
    }
    bundle_free(self);
}

/* ---- New calls ---- */

/* Returns the bundle that takes a call's text, or NULL. It closes one that the text does not fit.
 */
static bundle *find_open_bundle(const model_call *call) {
    int64_t dimensions = sn_as_int(call->request.dimensions);
    for (bundle *open = call->route->bundles; open != NULL; open = open->next) {
        if (open->is_closed || sn_as_int(request_of(open->first)->dimensions) != dimensions)
            continue;
        if (open->byte_count + call->request.input->length <= MAX_TEXT_BYTES_PER_REQUEST)
            return open;
        open->is_closed = true;
    }
    return NULL;
}

/* Returns false when memory runs out. */
static bool place_text(bundled_text *text, double now) {
    model_route *route = text->members.first->route;
    bundle *open = find_open_bundle(text->members.first);
    if (open == NULL) {
        open = bundle_new(route);
        if (open == NULL)
            return false;
        open->opened_at = now;
        queue_push(&route->gathering, open->carrier);
    }
    push_text(open, text);
    open->is_closed = open->text_count == max_texts_for(&route->target);
    return true;
}

/* Returns false when memory runs out. */
static bool add_text(model_call *call, double now) {
    bundled_text *text = mem_zeroed(1, sizeof *text);
    if (text == NULL)
        return false;
    queue_push(&text->members, call);
    void **slot = table_slot(&call->route->bundled_texts, call->request.record);
    if (slot == NULL || !place_text(text, now)) {
        table_remove(&call->route->bundled_texts, call->request.record);
        mem_free(text);
        return false;
    }
    *slot = text;
    return true;
}

/* The reply to an equal text may have come since the call's session looked in the journal. */
static sn_value *find_recent_reply(runtime_core *core, model_call *call) {
    if (core->journal == NULL)
        return NULL;
    store_replies(core);
    const call_identity *identity = &call->identity;
    sn_value *reply = journal_find(core->journal, &identity->key, identity->replaces, REPLY_GOOD);
    if (reply == NULL || failed(reply))
        return reply;

    pthread_mutex_lock(&core->lock);
    core->stats.replayed++;
    call->tally.was_replayed = true;
    pthread_mutex_unlock(&core->lock);
    return reply;
}

void bundle_add_call(runtime_core *core, model_call *call, double now) {
    if (call->is_abandoned) {
        finish_call(core, call, sn_none());
        return;
    }
    bundled_text *equal = table_get(&call->route->bundled_texts, call->request.record);
    if (equal != NULL) {
        queue_push(&equal->members, call);
        return;
    }

    sn_value *reply = find_recent_reply(core, call);
    if (reply != NULL)
        finish_call(core, call, reply);
    else if (!add_text(call, now))
        finish_call(core, call, out_of_memory());
}

/* ---- Sending ---- */

double bundle_delay(const model_call *call, double now) {
    if (call->bundle == NULL || call->bundle->is_closed)
        return 0;
    double patience = patience_per_request * (double)call->route->in_flight_count;
    return fmax(0, call->bundle->opened_at + patience - now);
}

sn_value *bundle_body(model_call *carrier, unsigned quirks) {
    bundle *self = carrier->bundle;
    self->is_closed = true;
    sn_value *first_request = request_of(self->first)->record;
    sn_value *texts = empty_list();
    for (const bundled_text *text = self->first; text != NULL; text = text->next)
        texts = list_append(texts, retain(request_of(text)->input));

    sn_value *record = with_field(retain(first_request), "input", texts);
    if (failed(record))
        return record;
    release(carrier->request.record);
    carrier->request = model_request_of(record);
    return request_body(&carrier->route->target, &carrier->request, quirks);
}

/* Moves the first `count` texts of `source` to a new bundle, and queues that to be sent next. */
static void send_part(bundle *part, bundle *source, size_t count) {
    while (part->text_count < count)
        push_text(part, pop_text(source));
    part->is_closed = true;
    queue_push_front(&part->carrier->route->wave, part->carrier);
}

bool bundle_split(bundle *self) {
    bundle *one = bundle_new(self->carrier->route);
    if (one == NULL)
        return false;
    bundle *other = bundle_new(self->carrier->route);
    if (other == NULL) {
        bundle_free(one);
        return false;
    }
    send_part(one, self, self->text_count / 2);
    send_part(other, self, self->text_count);
    bundle_free(self);
    return true;
}

/* ---- Members that want no reply ---- */

sn_value *bundle_fault(const model_call *carrier) {
    sn_value *fault = NULL;
    for (const bundled_text *text = carrier->bundle->first; text != NULL; text = text->next) {
        for (const model_call *call = text->members.first; call != NULL; call = call->next) {
            if (call->is_abandoned)
                continue;
            fault = mailbox_fault_for(call->mailbox, call->route);
            if (fault == NULL)
                return NULL;
        }
    }
    return fault;
}

static bool is_wanted(const bundle *self) {
    for (const bundled_text *text = self->first; text != NULL; text = text->next) {
        for (const model_call *call = text->members.first; call != NULL; call = call->next) {
            if (!call->is_abandoned)
                return true;
        }
    }
    return false;
}

static void abandon_bundle(bundle *self) {
    model_call *carrier = self->carrier;
    carrier->is_cancelled = self->first->members.first->is_cancelled;
    carrier->is_abandoned = true;
    self->is_closed = true;
    for (const bundled_text *text = self->first; text != NULL; text = text->next)
        withdraw_text(carrier->route, text);
}

void abandon_unwanted_bundles(runtime_core *core) {
    for (model_route *route = core->routes; route != NULL; route = route->next) {
        for (bundle *each = route->bundles; each != NULL; each = each->next) {
            if (!each->carrier->is_abandoned && !is_wanted(each))
                abandon_bundle(each);
        }
    }
}
