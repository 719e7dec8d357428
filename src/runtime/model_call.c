/* Making, freeing and queueing calls. */
#include "runtime/model_call.h"
#include "base/memory.h"
#include "ir/ir.h"
#include "model/embedding.h"
#include "runtime/call_stream.h"
#include "runtime/mailbox.h"

model_call *call_new(sn_request *request) {
    model_call *call = mem_zeroed(1, sizeof *call);
    if (call == NULL)
        return NULL;
    call->session.request = request;
    call->request = model_request_of(retain(request->args));
    call->session.is_embedding = asks_for_embedding(&call->request);
    call->request.reading = retain(eqn_param(request->eqn, "reading"));
    return call;
}

void call_free(model_call *call) {
    mailbox_release(call->mailbox);
    call_stream_free(call->stream);
    release(call->identity.address);
    release(call->identity.name);
    release(call->identity.about);
    release(call->request.record);
    release(call->request.reading);
    release(call->body);
    release(call->own_refusal);
    release(call->result);
    mem_free(call);
}

void queue_push(call_queue *queue, model_call *call) {
    call->next = NULL;
    call_queue single = {.first = call, .last = call};
    queue_move_all(queue, &single);
}

void queue_push_front(call_queue *queue, model_call *call) {
    if (queue_is_empty(queue))
        queue->last = call;
    call->next = queue->first;
    queue->first = call;
}

model_call *queue_pop(call_queue *queue) {
    model_call *call = queue->first;
    queue->first = call->next;
    return call;
}

void queue_move_all(call_queue *queue, call_queue *source) {
    if (queue_is_empty(source))
        return;
    if (queue_is_empty(queue))
        queue->first = source->first;
    else
        queue->last->next = source->first;
    queue->last = source->last;
    *source = (call_queue){0};
}
