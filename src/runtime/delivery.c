/* Stores replies, and hands finished calls back to their sessions. */
#include "runtime/delivery.h"
#include "runtime/bundle_reply.h"
#include "runtime/mailbox.h"
#include "runtime/runtime_core.h"
#include <math.h>

/* Waking a caller costs a third of a request. So while there is plenty to send, replies go back in
 * bunches, this many seconds apart. */
static const double delivery_interval = 0.002;

/* The values of one staged entry. Its call may get another body before the commit. */
typedef struct held_values {
    sn_value *body;
    sn_value *address;
    sn_value *name;
    sn_value *about;
    sn_value *reply;
} held_values;

/* ---- The journal ---- */

static void release_staged(delivery_state *delivery) {
    for (size_t i = 0; i < delivery->staged_count; i++) {
        const held_values *held = &delivery->held[i];
        release(held->body);
        release(held->address);
        release(held->name);
        release(held->about);
        release(held->reply);
    }
    delivery->staged_count = 0;
}

void delivery_state_free(delivery_state *delivery) {
    release_staged(delivery);
    mem_free(delivery->staged);
    mem_free(delivery->held);
    release(delivery->journal_failure);
}

void note_journal_failure(runtime_core *core, sn_value *failure) {
    delivery_state *delivery = &core->loop.delivery;
    if (delivery->journal_failure == NULL)
        delivery->journal_failure = failure;
    else
        release(failure);
}

static bool make_room_for_entry(delivery_state *delivery) {
    size_t index = delivery->staged_count;
    if (!mem_reserve(&delivery->staged, &delivery->staged_capacity, index, sizeof(journal_entry)))
        return false;
    return mem_reserve(&delivery->held, &delivery->held_capacity, index, sizeof(held_values));
}

void stage_reply(runtime_core *core, const model_call *call, sn_value *reply, reply_state state,
                 double now) {
    if (core->journal == NULL)
        return;
    delivery_state *delivery = &core->loop.delivery;
    if (!make_room_for_entry(delivery)) {
        note_journal_failure(core, out_of_memory());
        return;
    }

    const call_identity *identity = &call->identity;
    held_values *held = &delivery->held[delivery->staged_count];
    held->body = retain(call->body);
    held->address = retain(identity->address);
    held->name = retain(identity->name);
    held->about = retain(identity->about);
    held->reply = retain(reply);

    journal_entry *entry = &delivery->staged[delivery->staged_count];
    *entry = (journal_entry){.key = identity->key,
                             .address = identity->address,
                             .model = call->route->target.name,
                             .request = call->body->bytes,
                             .request_size = call->body->length,
                             .reply = reply,
                             .state = state,
                             .name = identity->name,
                             .about = identity->about,
                             .seconds = now - call->sent_at,
                             .batch_number = call->batch_number,
                             .batch_line = call->batch_line,
                             .replaces = identity->replaces};
    if (!failed(reply))
        entry->cost = call->cost;

    delivery->staged_count++;
}

void store_replies(runtime_core *core) {
    delivery_state *delivery = &core->loop.delivery;
    if (delivery->staged_count == 0)
        return;
    sn_value *failure = journal_store(core->journal, delivery->staged, delivery->staged_count);
    if (failure != NULL)
        note_journal_failure(core, failure);
    release_staged(delivery);
}

/* ---- The sessions ---- */

void finish_call(runtime_core *core, model_call *call, sn_value *result) {
    if (call->bundle != NULL) {
        finish_bundle(core, call, result);
        return;
    }
    call->result = result;
    if (failed_with(result, SN_FAULT_MODEL))
        core_count(core, &core->stats.failed);
    if (failed_with(result, SN_FAULT_STOPPED)) {
        pthread_mutex_lock(&core->lock);
        mailbox_note_fault(call->mailbox, call->route, result);
        pthread_mutex_unlock(&core->lock);
    }
    queue_push(&core->loop.delivery.finished, call);
}

/* Whether calls are in flight and more are waiting, so that the server has work for a while. */
static bool has_backlog(const runtime_core *core) {
    if (core->loop.in_flight_count == 0)
        return false;
    for (model_route *route = core->routes; route != NULL; route = route->next) {
        if (!queue_is_empty(route_front_queue(route)))
            return true;
    }
    return false;
}

/* A commit costs more than a request. So replies that would not be delivered yet wait for others,
 * as long as most of the calls are still with the server. */
double storing_delay(const runtime_core *core, double now) {
    const delivery_state *delivery = &core->loop.delivery;
    if (delivery->staged_count == 0 || delivery->staged_count >= core->loop.in_flight_count)
        return 0;
    if (now >= delivery->next_delivery_at || !has_backlog(core))
        return 0;
    return delivery->next_delivery_at - now;
}

/* The caller holds the lock, so the session cannot abandon the call meanwhile. */
static void deliver_call(const delivery_state *delivery, model_call *call, double now) {
    if (call->is_abandoned) {
        call_free(call);
        return;
    }
    if (delivery->journal_failure != NULL)
        replace_value(&call->result, retain(delivery->journal_failure));
    call->tally.ended_at = now;
    mailbox_deliver(call->mailbox, call);
}

double deliver_calls(runtime_core *core, double now) {
    delivery_state *delivery = &core->loop.delivery;
    if (queue_is_empty(&delivery->finished))
        return INFINITY;
    if (now < delivery->next_delivery_at && has_backlog(core))
        return delivery->next_delivery_at - now;
    delivery->next_delivery_at = now + delivery_interval;

    pthread_mutex_lock(&core->lock);
    while (!queue_is_empty(&delivery->finished)) {
        deliver_call(delivery, queue_pop(&delivery->finished), now);
        core->pending_count--;
    }
    if (core->pending_count == core->batches.parked_count)
        pthread_cond_broadcast(&core->drained);
    pthread_mutex_unlock(&core->lock);
    return INFINITY;
}
