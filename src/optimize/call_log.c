/* Keeping and ordering logged calls. */
#include "optimize/call_log.h"
#include "value/value.h"
#include <stdlib.h>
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

static int compare_rows(const void *one, const void *other) {
    uint64_t one_number = ((const logged_call *)one)->row_number;
    uint64_t other_number = ((const logged_call *)other)->row_number;
    if (one_number == other_number)
        return 0;
    return one_number < other_number ? -1 : 1;
}

void call_log_sort(call_log *log) {
    if (log->count > 0)
        qsort(log->calls, log->count, sizeof(logged_call), compare_rows);
}

size_t call_log_find(const call_log *log, uint64_t row_number) {
    size_t low = 0;
    size_t high = log->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (log->calls[middle].row_number < row_number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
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
