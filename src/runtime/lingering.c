/* The queue of calls that linger, and its bound. */
#include "runtime/lingering.h"
#include "runtime/limits.h"
#include "runtime/transport.h"

void start_lingering(runtime_core *core, model_call *call) {
    loop_state *loop = &core->loop;
    leave_flight(core, call);
    call->is_lingering = true;
    queue_push(&loop->lingering, call);
    loop->lingering_count++;
    call->route->lingering_count++;
    loop->reserved_cost += call->cost;
}

static void remove_from_queue(call_queue *queue, const model_call *call) {
    if (queue->first == call) {
        queue_pop(queue);
        return;
    }
    model_call *before = queue->first;
    while (before->next != call)
        before = before->next;
    before->next = call->next;
    if (queue->last == call)
        queue->last = before;
}

void stop_lingering(runtime_core *core, model_call *call) {
    loop_state *loop = &core->loop;
    call->is_lingering = false;
    remove_from_queue(&loop->lingering, call);
    loop->lingering_count--;
    call->route->lingering_count--;
    loop->reserved_cost -= call->cost;
}

static void abort_oldest(runtime_core *core) {
    model_call *call = core->loop.lingering.first;
    transport_abort(core->transport, call);
    stop_lingering(core, call);
    finish_call(core, call, sn_none());
}

void make_room_for_request(runtime_core *core) {
    while (core->loop.lingering_count > 0 && has_too_many_open_requests(core))
        abort_oldest(core);
}

void abort_lingering_calls(runtime_core *core) {
    while (core->loop.lingering_count > 0)
        abort_oldest(core);
}
