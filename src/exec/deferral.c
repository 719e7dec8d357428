/* Deferring model requests. */
#include "exec/deferral.h"
#include "exec/task.h"
#include "exec/waits.h"

/* Whether an equation before this one may yet make a request, in any frame up to the row's. */
static bool has_calls_before(const task *later) {
    for (;;) {
        const frame *home = later->frame;
        if (home->waits != NULL &&
            waits_has_calls_before(home->waits, home->code, task_eqn_index(later)))
            return true;
        if (frame_is_outermost(home) || frame_is_row_of_map(home))
            return false;
        later = home->owner;
    }
}

static void set_asking(const task *asking, bool is_asking) {
    if (asking->frame->waits != NULL)
        waits_set_asking(asking->frame->waits, task_eqn_index(asking), is_asking);
}

bool request_is_early(const sn_request *request) {
    const task *asking = task_of_request(request);
    return !asking->was_deferred && has_calls_before(asking);
}

void request_defer(sn_request *request) {
    task *asking = task_of_request(request);
    sn_exec *exec = task_exec(asking);
    asking->was_deferred = true;
    set_asking(asking, false);
    task_list_remove(&exec->handed_out, asking);
    task_list_append(&exec->deferred, asking);
}

void deferral_note_made(const sn_request *request) { set_asking(task_of_request(request), true); }

/* Makes ready all the deferred requests, or those that have no more reason to wait. */
static void release_deferred(sn_exec *exec, bool all) {
    task *waiting = exec->deferred.first;
    while (waiting != NULL) {
        task *next = waiting->next;
        if (all || !has_calls_before(waiting) || !sn_request_needed(&waiting->request)) {
            task_list_remove(&exec->deferred, waiting);
            task_list_append(&exec->ready, waiting);
        }
        waiting = next;
    }
}

bool deferral_release(sn_exec *exec) {
    release_deferred(exec, false);

    /* An earlier call may itself wait for a deferred one, as at a batch rule or through a memo. */
    if (exec->ready.first == NULL && exec->handed_out.first == NULL)
        release_deferred(exec, true);
    return exec->ready.first != NULL;
}
