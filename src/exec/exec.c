/* The executor's main loop, which computes, hands out requests and takes replies.
 *
 * It has no I/O, clock or thread. Its driver does all the waiting. */
#include "exec/exec.h"
#include "exec/advance.h"
#include "exec/batch_barrier.h"
#include "exec/control.h"
#include "exec/deferral.h"
#include "exec/gate.h"
#include "exec/request.h"
#include "exec/run.h"
#include "exec/scope.h"
#include "exec/task.h"

enum {
    EQUATIONS_PER_TICK = 1 << 18, /* They take some milliseconds. */
    DEFAULT_WINDOW = 1024
};

sn_value *skipped(void) {
    /* A failure's facts follow its header in the same block. */
    static char message[] = "cancelled";
    static struct {
        sn_value value;
        failure_info info;
    } failure = {.value = {.kind = SN_FAILURE,
                           .holds = HOLDS_FAILURE,
                           .fault = SN_FAULT_CANCELLED,
                           .length = sizeof message - 1,
                           .bytes = message}};
    return &failure.value;
}

sn_exec *sn_exec_new(void) {
    sn_exec *exec = mem_zeroed(1, sizeof *exec);
    if (exec == NULL)
        return NULL;
    exec->fuel = EQUATIONS_PER_TICK;
    exec->window = DEFAULT_WINDOW;
    exec->tick.kind = SN_REQUEST_TICK;
    return exec;
}

size_t exec_setbacks(const sn_exec *exec) { return exec->setbacks; }

void exec_widen_window(sn_exec *exec, size_t window) {
    exec->window = max_size(exec->window, window);
}

bool exec_awaits_host(const sn_exec *exec) {
    for (const task *asking = exec->handed_out.first; asking != NULL; asking = asking->next) {
        if (asking->request.kind != SN_REQUEST_MODEL)
            return true;
    }
    return false;
}

/* ---- Computing ---- */

/* Runs a frame from the queue. If it is then done, its owner goes on. */
static void resume_frame(frame *queued) {
    frame_skip_if_doomed(queued);
    if (!frame_advance(queued))
        return;
    if (frame_is_outermost(queued))
        run_finish(queued);
    else
        control_resume(queued);
}

/* Returns the innermost map that may start a row, or NULL. A map with no row under way always may,
 * since nothing else would move it on. The rows of one that is gathered must finish in order. */
static task *map_with_room(const sn_exec *exec) {
    for (task *map = exec->open_maps.last; map != NULL; map = map->previous) {
        size_t requests_out = map->request.run->gate.busy;
        if (map->frames_live == 0 || (requests_out < exec->window && map->gathering == NULL))
            return map;
    }
    return NULL;
}

/* Lets one request, or one group of rows, through a gate. It returns false if no gate can open. */
static bool open_a_gate(sn_exec *exec) {
    gate *chosen = gate_choose(exec);
    if (chosen == NULL)
        return false;

    if (!gate_first(chosen)->is_batched) {
        request_send(gate_take_first(chosen));
        return true;
    }

    task *leader = batch_barrier_take_group(chosen);
    if (leader != NULL)
        request_send(leader);
    else
        gate_nominate(exec, chosen); /* That group was doomed, but the gate may hold another. */
    return true;
}

/* Does one piece of work. It returns false if there is none, or if a request is to go out first.
 * Rows that have started go before new ones, which keeps few of them in memory. */
static bool do_some_work(sn_exec *exec, bool new_rows) {
    task *answered = exec->answered.first;
    if (answered != NULL) {
        task_list_remove(&exec->answered, answered);
        request_settle(answered);
        return true;
    }
    if (exec->first_queued != NULL) {
        resume_frame(frame_dequeue(exec));
        return true;
    }
    if (exec->ready.first != NULL)
        return false;

    if (new_rows) {
        task *map = map_with_room(exec);
        if (map != NULL) {
            map_start_rows(map);
            return true;
        }
    }
    return open_a_gate(exec) || deferral_release(exec);
}

/* ---- Requests and replies ---- */

/* Gives a request that was handed out its reply, which becomes a result later. A failure that ends
 * runs stops this one at once, so that the driver sees which other requests are useless. */
static void accept_reply(sn_exec *exec, task *asking, sn_value *reply) {
    asking->reply = retain(reply);
    if (failed(reply) && reply != skipped()) {
        exec->setbacks++;
        sn_run *run = asking->request.run;
        if (ends_run(reply) && run->stopped == NULL && sn_request_needed(&asking->request))
            run->stopped = failure_at_eqn(retain(reply), asking->request.eqn);
    }
    task_list_remove(&exec->handed_out, asking);
    task_list_append(&exec->answered, asking);
}

/* Returns the reply to a request that the driver need not see, or NULL. */
static sn_value *known_reply(const sn_request *request) {
    if (!request_has_equation(request))
        return NULL;
    if (failed(request->args))
        return retain(request->args);
    if (!sn_request_needed(request))
        return skipped();

    /* A hook sees a request once, even if that comes twice. */
    request_hook *hook = request_hook_of(request);
    if (hook == NULL || task_of_request(request)->was_deferred)
        return NULL;
    return hook->asked(hook, request);
}

sn_request *sn_exec_next(sn_exec *exec, bool new_rows) {
    for (;;) {
        if (exec->fuel < 0) {
            exec->fuel = EQUATIONS_PER_TICK;
            return &exec->tick;
        }
        if (do_some_work(exec, new_rows))
            continue;

        task *asking = exec->ready.first;
        if (asking == NULL)
            return NULL;
        task_list_remove(&exec->ready, asking);
        task_list_append(&exec->handed_out, asking);
        if (asking->request.kind == SN_REQUEST_MODEL)
            deferral_note_made(&asking->request);

        sn_value *reply = known_reply(&asking->request);
        if (reply == NULL)
            return &asking->request;
        accept_reply(exec, asking, reply);
        release(reply);
    }
}

void sn_exec_reply(sn_exec *exec, sn_request *request, sn_value *reply) {
    if (request->kind == SN_REQUEST_TICK || request->kind == SN_REQUEST_EVENT)
        return;

    task *asking = task_of_request(request);
    if (request->kind == SN_REQUEST_DONE) {
        task_list_remove(&exec->handed_out, asking);
        run_free(request->run);
        return;
    }
    if (reply == NULL) {
        accept_reply(exec, asking, sn_none());
        return;
    }

    request_hook *hook = request_hook_of(request);
    if (hook != NULL && reply != skipped())
        hook->answered(hook, request, reply);
    accept_reply(exec, asking, reply);
}

/* ---- Stopping ---- */

static void stop_run(sn_run *run) {
    if (run->stopped == NULL)
        run->stopped = skipped();
}

void sn_exec_cancel(sn_exec *exec, sn_run *run) {
    stop_run(run);
    exec->setbacks++;

    /* A doomed map closes when it is asked for rows. It is asked here, since the driver may never
     * ask for rows again. */
    task *map = exec->open_maps.first;
    while (map != NULL) {
        task *next = map->next;
        if (map->request.run == run)
            map_start_rows(map);
        map = next;
    }
}

void sn_exec_free(sn_exec *exec) {
    if (exec == NULL)
        return;

    /* Each run is stopped and then driven to its end, which frees its frames and its tasks. */
    for (sn_run *run = exec->runs; run != NULL; run = run->next)
        stop_run(run);
    while (exec->runs != NULL) {
        if (exec->handed_out.first != NULL)
            sn_exec_reply(exec, &exec->handed_out.first->request, skipped());
        else if (sn_exec_next(exec, true) == NULL)
            break;
    }

    table_free(&exec->leaders, NULL);
    mem_free(exec);
}
