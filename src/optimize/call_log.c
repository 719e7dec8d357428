/* Keeping and ordering logged calls. */
#include "optimize/call_log.h"
#include "value/value.h"
#include <string.h>

void call_log_add(call_log *log, uint64_t row_number, sn_value *site, const sn_request *request,
                  sn_value *reply) {
    sn_value *order = sn_request_order(request);
    if (failed(order) ||
        !mem_reserve((void *)&log->calls, &log->capacity, log->count, sizeof(logged_call))) {
        release(order);
        log->exhausted = true;
        return;
    }

    logged_call *call = &log->calls[log->count];
    log->count++;
    call->row_number = row_number;
    call->site = retain(site);
    call->order = order;
    call->request = model_request_of(retain(request->args));
    call->reply = model_reply_of(retain(reply));
}

bool is_later_call(const logged_call *call, const logged_call *other) {
    size_t common_size = min_size(call->order->length, other->order->length);
    return memcmp(call->order->bytes, other->order->bytes, common_size) > 0;
}

void call_log_free(call_log *log) {
    for (size_t i = 0; i < log->count; i++) {
        const logged_call *call = &log->calls[i];
        release(call->site);
        release(call->order);
        release(call->request.record);
        release(call->reply.record);
    }
    mem_free(log->calls);
    *log = (call_log){0};
}
