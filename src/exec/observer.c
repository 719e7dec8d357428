/* Finds a request's observer, and what that may want to know of the request. */
#include "exec/observer.h"
#include "exec/subframe.h"
#include "exec/task.h"

void exec_set_observer(sn_exec *exec, request_observer *observer) { exec->observer = observer; }

request_observer *observer_of(const sn_request *request) {
    if (!run_has_flag(request->run, SN_RUN_EVENTS))
        return NULL;
    return request->run->exec->observer;
}

void request_set_watcher(sn_request *request, request_watcher *watcher) {
    task_of_request(request)->watcher = watcher;
}

request_watcher *watcher_of(const sn_request *request) { return task_of_request(request)->watcher; }

sn_value *request_batch_row(const sn_request *request) {
    const frame *outermost_row = NULL;
    for (const frame *at = task_of_request(request)->frame; at != NULL; at = at->owner->frame) {
        if (at->owner->frame != NULL && task_maps_batch(at->owner))
            outermost_row = at;
    }
    if (outermost_row == NULL)
        return sn_none();
    return sn_int((int64_t)outermost_row->index);
}
