/* Marks the reply that a validator has rejected for good as one that failed its call. */
#include "runtime/rejected_answers.h"
#include "ir/ir.h"
#include <string.h>

/* Where the program or the optimiser goes on from the failure, a replay is to fail in any case. */
static bool is_to_be_asked_again(const runtime_parts *parts, const sn_request *request) {
    if (parts->core == NULL || parts->core->journal == NULL)
        return false;
    const runtime_view *view = parts->view;
    if (view->offline || view->replay_failures || view->replay.only_reads)
        return false;
    return (request->flags & (SN_RUN_ATTEMPTED | SN_RUN_REPLAY | SN_RUN_OWN_MODELS)) == 0;
}

/* Returns how much of an address the equations of one sub-program have in common, or 0. */
static size_t size_of_frame(const char *address) {
    number_list path = address_read(address).path;
    size_t size = path.size;
    while (size > 0 && path.text[size - 1] != '.')
        size--;
    if (size == 0)
        return 0;
    return (size_t)(path.text - address) + size;
}

/* The row fails anyway, so a failure to write is not reported. The next run tries again. */
static void on_settled(request_watcher *watcher, const sn_request *request, sn_value *reply,
                       sn_value *result) {
    (void)reply;
    const runtime_parts *parts = ((rejection_watch *)watcher)->parts;
    if (!failed_with(result, SN_FAULT_VALUE) || !is_to_be_asked_again(parts, request))
        return;

    sn_value *address = sn_request_address(request);
    size_t size = failed(address) ? 0 : size_of_frame(address->bytes);
    if (size > 0)
        release(journal_fail_latest(parts->core->journal, address->bytes, size));
    release(address);
}

void watch_for_rejection(rejection_watch *watch, sn_request *request) {
    if (!eqn_flag(request->eqn, "judges_reply") || watcher_of(request) != NULL)
        return;
    watch->watcher.settled = on_settled;
    request_set_watcher(request, &watch->watcher);
}
