/* The events that a session has yet to hand out. SN_REQUEST_EVENT describes them.
 *
 * They come from the executor, which the queue observes, and from the session's own model calls. A
 * session hands out all its events before it lets the executor go on. So they are never many, and a
 * run whose events nobody takes makes no more calls. Only the session's thread uses the queue. */
#ifndef SN_RUNTIME_EVENTS_H
#define SN_RUNTIME_EVENTS_H

#include "exec/observer.h"
#include "runtime/model_call.h"

typedef struct {
    request_observer observer; /* It comes first, so that its address is the queue's too. */
    sn_request *events;        /* The queue owns the `args` of each. */
    size_t count;
    size_t capacity;
    size_t taken_count; /* Those before this index have been taken. */
    sn_request taken;   /* The last that was. */
    sn_value *failure;  /* Why an event was lost, or NULL. A run with events then fails with it. */
} event_queue;

/* Whether a request is for a tool to run. */
bool is_for_tool(const sn_request *request);

/* Returns the name of a request's tool, or the name that the program gives its call, or none. */
sn_value *name_of_call(const sn_request *request);

/* Makes a zeroed queue observe an executor. The queue may not move afterwards. */
void events_observe(event_queue *self, sn_exec *exec);

/* Frees what a queue owns, once its executor is freed. */
void events_free(event_queue *self);

/* Whether any event is left to take. */
static inline bool events_are_waiting(const event_queue *self) {
    return self->taken_count < self->count;
}

/* Returns the next event, which must be waiting. It is valid until the next is taken. */
NEVER_NULL sn_request *events_take(event_queue *self);

/* Gives a new call a stream, if its run wants events. It returns false when memory runs out. */
bool events_follow_call(model_call *call);

/* Adds the events for the news of a call that is awaited. The caller holds the core's lock. */
void events_add_news(event_queue *self, model_call *call);

/* Adds the last events of a call that the loop does not hold, so that the text of all its events
 * is that of `result`, which is its reply or a failure. */
void events_add_reply(event_queue *self, model_call *call, sn_value *result);

#endif
