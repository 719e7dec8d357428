/* The executor's runs, and the loop that hands out requests and takes replies. */
#include "exec/machine.h"

enum { FUEL = 1 << 18 }; /* equations between ticks: some milliseconds */

sn_exec *sn_exec_new(void) {
    sn_exec *exec = mem_zeroed(1, sizeof *exec);
    if (exec) {
        exec->fuel = FUEL;
        exec->window = 1024;
        exec->tick.kind = SN_REQUEST_TICK;
    }
    return exec;
}

/* Takes `result`. */
static void run_done(sn_run *run, sn_value *result) {
    run->top->request.args = run->stopped ? releasing(result, retain(run->stopped)) : result;
    list_add(&run->exec->ready, run->top);
}

static void run_free(sn_run *run) {
    *(run->previous ? &run->previous->next : &run->exec->runs) = run->next;
    if (run->next)
        run->next->previous = run->previous;
    sn_value *owned[] = {run->top->request.args, run->stopped,        run->ir,
                         run->options.memo,      run->options.parent, run->options.about};
    for (size_t i = 0; i < sizeof owned / sizeof(void *); i++)
        release(owned[i]);
    mem_free((void *)run->gate.held);
    mem_free(run->top);
    mem_free(run);
}

sn_run *sn_exec_start(sn_exec *exec, sn_ir *ir, sn_value *args, const sn_run_options *options) {
    sn_run *run = mem_zeroed(1, sizeof *run);
    task *top = run ? task_new(0, 0) : NULL;
    if (!top) {
        mem_free(run);
        return NULL;
    }
    *run = (sn_run){exec, options ? *options : (sn_run_options){0}, retain(ir), .next = exec->runs,
                    .top = top};
    if (run->next)
        run->next->previous = run;
    exec->runs = run;
    retain(run->options.memo);
    retain(run->options.about);
    run->ordinal = next_ordinal(retain(run->options.parent));
    run->ordered = EFFECT_HOST | (run->options.flags & SN_RUN_OWN_MODELS ? EFFECT_MODEL : 0);
    top->request = (sn_request){SN_REQUEST_DONE, run, run->options.tag, run->options.flags};
    sn_value *in = program_arguments(ir, args);
    frame *f = failed(in) ? NULL : frame_new(code_of(ir), top, 0, 0);
    for (size_t i = 0; f && i < in->length; i++)
        frame_set(f, f->c->inputs[i].var, retain(in->items[i]));
    f ? frame_enqueue(f) : run_done(run, failed(in) ? retain(in) : out_of_memory());
    release(in);
    return run;
}

static sn_value *output_at(sn_value *hole, void *f) {
    return hole->kind == SN_HOLE ? frame_output(f, (size_t)hole->integer) : retain(hole);
}

static sn_value *result_of(frame *f) {
    return f->failure ? retain(f->failure) : tree_map(f->c->out_shape, output_at, f);
}

static void resume(frame *f) {
    f->queued = false;
    if (is_doomed(f, 0) && (!f->failure || f->failed_at)) {
        f->failure = releasing(f->failure, skipped());
        f->failed_at = 0;
    }
    if (!frame_advance(f))
        return;
    if (f->owner->frame) {
        control_resume(f);
        return;
    }
    run_done(f->run, result_of(f));
    frame_free(f);
}

/* The innermost map that may start a row. */
static task *map_with_room(const sn_exec *exec) {
    task *t = exec->open.last;
    while (t && t->live && t->request.run->gate.busy >= exec->window)
        t = t->previous;
    return t;
}

/* Does one piece of work, and gives false if there is none. Rows that have started go first. */
static bool work(sn_exec *exec, bool new_rows) {
    if (exec->answered.first) {
        request_settle(list_remove(&exec->answered, exec->answered.first));
    } else if (exec->queue) {
        frame *f = exec->queue;
        exec->queue = f->next_queued;
        resume(f);
    } else if (exec->ready.first) {
        return false;
    } else if (new_rows && map_with_room(exec)) {
        map_open_rows(map_with_room(exec));
    } else {
        return gates_open_one(exec);
    }
    return true;
}

static void settle_with(sn_exec *exec, task *t, sn_value *reply) {
    sn_run *run = t->request.run;
    t->reply = retain(reply);
    exec->setbacks += failed(reply) && reply != skipped();
    if (failed(reply) && reply != skipped() && ends_run(reply) && !run->stopped &&
        sn_request_needed(&t->request))
        run->stopped = failure_at(retain(reply), t->request.eqn);
    list_add(&exec->answered, list_remove(&exec->out, t));
}

/* The reply to a request that need not be handed out, or NULL. */
static sn_value *known_reply(const sn_request *r) {
    if (failed(r->args) || !sn_request_needed(r))
        return failed(r->args) ? retain(r->args) : skipped();
    request_hook *o = overseer_of(r);
    return o ? o->asked(o, r) : NULL;
}

sn_request *sn_exec_next(sn_exec *exec, bool new_rows) {
    for (;;) {
        if (exec->fuel < 0) {
            exec->fuel = FUEL;
            return &exec->tick;
        }
        if (work(exec, new_rows))
            continue;
        task *t = exec->ready.first;
        if (!t)
            return NULL;
        list_add(&exec->out, list_remove(&exec->ready, t));
        sn_value *known = t->frame ? known_reply(&t->request) : NULL;
        if (!known)
            return &t->request;
        settle_with(exec, t, known);
        release(known);
    }
}

void sn_exec_reply(sn_exec *exec, sn_request *request, sn_value *reply) {
    if (request->kind == SN_REQUEST_DONE) {
        list_remove(&exec->out, (task *)request);
        run_free(request->run);
    } else if (request->kind != SN_REQUEST_TICK) {
        request_hook *o = overseer_of(request);
        if (o && reply && reply != skipped())
            o->answered(o, request, reply);
        settle_with(exec, (task *)request, reply ? reply : sn_none());
    }
}

void sn_exec_cancel(sn_exec *exec, sn_run *run) {
    if (!run->stopped)
        run->stopped = skipped();
    exec->setbacks++;
    /* Its maps close now, even if the driver never asks for rows again. */
    for (task *t = exec->open.first, *next; t; t = next) {
        next = t->next;
        if (t->request.run == run)
            map_open_rows(t);
    }
}

void sn_exec_free(sn_exec *exec) {
    if (!exec)
        return;
    for (sn_run *run = exec->runs; run; run = run->next)
        run->stopped = run->stopped ? run->stopped : skipped();
    while (exec->out.first || (exec->runs && sn_exec_next(exec, true)))
        if (exec->out.first)
            sn_exec_reply(exec, &exec->out.first->request, skipped());
    table_free(&exec->leaders, NULL);
    mem_free(exec);
}
