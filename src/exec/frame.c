/* Running the equations of one frame, each as soon as its operands exist. */
#include "exec/machine.h"
#include <string.h>

enum { UNFINISHED, WAITS_TURN, FINISHED };

sn_value *skipped(void) {
    static sn_value failure = {.kind = SN_FAILURE,
                               .holds = HOLDS_FAILURE,
                               .detail = SN_FAULT_CANCELLED,
                               .length = sizeof "cancelled" - 1,
                               .bytes = "cancelled"};
    return &failure;
}

frame *frame_new(const code *c, task *owner, size_t sub, size_t index) {
    size_t pointers = c->var_count + c->widest;
    frame *f = mem_alloc(sizeof *f + pointers * sizeof(void *) + c->var_count * sizeof(uint32_t));
    if (!f)
        return NULL;
    const frame *above = owner->frame;
    bool rows = above && (owner->request.prim == &map_prim || owner->request.prim == &once_prim);
    *f = (frame){c,
                 owner->request.run,
                 owner,
                 rows    ? &owner->gate
                 : above ? above->gate
                         : NULL,
                 index,
                 sub,
                 .in = f->slots + c->var_count,
                 .uses = (uint32_t *)(void *)(f->slots + pointers)};
    memset((void *)f->slots, 0, c->var_count * sizeof(void *));
    memcpy(f->uses, c->uses, c->var_count * sizeof(uint32_t));
    f->run->exec->fuel -= (long)c->eqn_count + 1;
    return f;
}

void frame_free(frame *f) {
    for (size_t i = 0; i < f->c->var_count; i++)
        release(f->slots[i]);
    release(f->failure);
    mem_free(f->waits);
    mem_free(f);
}

void frame_enqueue(frame *f) {
    if (f->queued)
        return;
    sn_exec *exec = f->run->exec;
    f->queued = true;
    f->next_queued = NULL;
    *(exec->queue ? &exec->queue_end->next_queued : &exec->queue) = f;
    exec->queue_end = f;
}

bool is_doomed(const frame *f, size_t eqn_index) {
    if (f->run->stopped)
        return true;
    for (; f; f = f->owner->frame) {
        const task *owner = f->owner;
        if ((f->failure && f->failed_at < eqn_index) ||
            (owner->failure && owner->failed_row < f->index))
            return true;
        eqn_index = owner->frame ? index_of(owner) : 0;
    }
    return false;
}

/* Takes `failure`. The earliest one in the frame counts. */
static void frame_fail(frame *f, uint32_t at, sn_value *failure) {
    if (failure != skipped()) {
        f->run->exec->setbacks++;
        failure = failure_at(failure, &f->c->eqns[at]);
        if (ends_run(failure) && !f->run->stopped)
            f->run->stopped = retain(failure);
    }
    if (f->failure && f->failed_at < at) {
        release(failure);
        return;
    }
    release(f->failure);
    f->failure = failure;
    f->failed_at = at;
}

/* ---- Waiting ---- */

/* Until it is first called, for equation `at`, every earlier equation has finished. */
static waits *waits_of(frame *f, uint32_t at) {
    if (f->waits)
        return f->waits;
    size_t vars = f->c->var_count, eqns = f->c->eqn_count;
    waits *w = mem_zeroed(1, sizeof *w + (vars + eqns) * sizeof(uint32_t) + eqns);
    if (!w) {
        frame_fail(f, at, out_of_memory());
        return NULL;
    }
    uint32_t *cells = (uint32_t *)(void *)(w + 1);
    *w = (waits){0, at, cells, cells + vars, (uint8_t *)(cells + vars + eqns)};
    return f->waits = w;
}

static void link_onto(waits *w, uint32_t *list, uint32_t at) {
    w->next[at] = *list;
    *list = at + 1;
}

void frame_set(frame *f, uint32_t var, sn_value *value) {
    if (!f->uses[var]) {
        release(value);
        return;
    }
    /* A zero that has come from afar takes the type of what it is now about. */
    f->slots[var] =
        is_zero(value) && f->c->types[var] != TYPE_ANY ? sn_zero(f->c->types[var]) : value;
    for (waits *w = f->waits; w && w->waiters[var];) {
        uint32_t at = w->waiters[var] - 1;
        w->waiters[var] = w->next[at];
        link_onto(w, &w->ready, at);
    }
}

static void mark_finished(frame *f, uint32_t at) {
    waits *w = f->waits;
    if (!w)
        return;
    w->state[at] = FINISHED;
    while (w->first_open < f->c->eqn_count && w->state[w->first_open] == FINISHED)
        w->first_open++;
    if (w->first_open < f->c->eqn_count && w->state[w->first_open] == WAITS_TURN) {
        w->state[w->first_open] = UNFINISHED;
        link_onto(w, &w->ready, w->first_open);
    }
}

/* Puts the operands at f->in, or makes the equation wait. */
static bool gather(frame *f, const sn_eqn *eqn, uint32_t at) {
    waits *w = f->waits;
    for (uint32_t i = eqn->in_count; i--;) {
        if (!(f->in[i] = frame_atom(f, eqn->in[i]))) {
            link_onto(w, &w->waiters[eqn->in[i]], at);
            return false;
        }
    }
    if (w && w->first_open < at && eqn->ordered & f->run->ordered) {
        w->state[at] = WAITS_TURN;
        return false;
    }
    return true;
}

/* ---- Equations ---- */

static void consume(frame *f, const sn_eqn *eqn) {
    for (uint32_t i = 0; i < eqn->in_count; i++) {
        atom a = eqn->in[i];
        if (a >= 0 && !--f->uses[a]) {
            release(f->slots[a]);
            f->slots[a] = NULL;
        }
    }
}

/* Takes `result`. `leaves` has room for the equation's results. */
static void store(frame *f, const sn_eqn *eqn, uint32_t at, sn_value *result, sn_value **leaves) {
    if (eqn->out_shape && !failed(result)) {
        sn_value *outcome = shape_match(eqn->out_shape, result, leaves, is_whole_feedback);
        for (uint32_t i = 0; !failed(outcome) && i < eqn->out_count; i++)
            frame_set(f, eqn->out + i, retain(leaves[i]));
        result = releasing(result, failure_prefixed(outcome, "%s: the result", eqn->prim->name));
    } else if (!failed(result)) {
        frame_set(f, eqn->out, result);
        result = NULL;
    }
    if (failed(result))
        frame_fail(f, at, result);
    else
        mark_finished(f, at);
}

static sn_value *failed_operand(const sn_eqn *eqn, sn_value *const *in) {
    unsigned holds = 0;
    for (uint32_t i = 0; i < eqn->in_count; i++)
        holds |= in[i]->holds;
    if (!(holds & HOLDS_FAILURE) || eqn->prim->takes_failed_rows || eqn->prim->control)
        return NULL;
    while (!((*in)->holds & HOLDS_FAILURE))
        in++;
    return retain(first_failure(*in));
}

static inline void compute(frame *f, const sn_eqn *eqn, uint32_t at) {
    if (eqn->prim->takes_first && eqn->in_count) {
        atom first = eqn->in[0];
        if (first >= 0 && f->uses[first] == 1)
            f->slots[first] = NULL;
        else
            retain(f->in[0]);
    }
    sn_value *result = eqn->prim->eval(eqn, f->in);
    consume(f, eqn);
    if (!f->waits && !eqn->out_shape && result->kind < SN_ZERO && f->uses[eqn->out])
        f->slots[eqn->out] = result;
    else
        store(f, eqn, at, result, f->in);
}

task *task_new(size_t in_count, size_t out_count) {
    task *t = mem_zeroed(1, sizeof *t + (in_count + out_count) * sizeof(void *));
    if (t)
        t->out = t->in + in_count;
    return t;
}

static void start(frame *f, const sn_eqn *eqn, uint32_t at, bool request) {
    task *t = task_new(eqn->in_count, eqn->out_count);
    if (!t) {
        frame_fail(f, at, out_of_memory());
        return;
    }
    const sn_request *around = &f->owner->request;
    t->request =
        (sn_request){SN_REQUEST_HOST,          f->run, around->tag, around->flags, eqn, eqn->prim,
                     .overlaps = eqn->overlaps};
    t->frame = f;
    for (uint32_t i = 0; i < eqn->in_count; i++)
        t->in[i] = retain(f->in[i]);
    consume(f, eqn);
    f->running++;
    request ? request_start(t) : control_start(t);
}

static void try_equation(frame *f, uint32_t at) {
    const sn_eqn *eqn = &f->c->eqns[at];
    if ((f->running && !waits_of(f, at - 1)) || !gather(f, eqn, at))
        return;
    sn_value *failure = failed_operand(eqn, f->in);
    bool request =
        (eqn->effects || f->run->options.flags & SN_RUN_EQUATIONS) && wants_request(f, eqn);
    if (failure)
        frame_fail(f, at, failure);
    else if (request || eqn->prim->control)
        start(f, eqn, at, request);
    else
        compute(f, eqn, at);
}

/* While nothing in the frame waits, pure equations need none of the bookkeeping. */
static void run_pure(frame *f) {
    const code *c = f->c;
    while (f->pc < c->eqn_count && !f->failure) {
        const sn_eqn *eqn = &c->eqns[f->pc];
        if (eqn->effects || eqn->subs)
            return;
        unsigned holds = 0;
        for (uint32_t i = 0; i < eqn->in_count; i++)
            holds |= (f->in[i] = frame_atom(f, eqn->in[i]))->holds;
        if (holds & HOLDS_FAILURE)
            return;
        compute(f, eqn, f->pc++);
    }
}

bool frame_advance(frame *f) {
    bool queued = f->queued;
    f->queued = true; /* a task that finishes at once need not queue it */
    for (;;) {
        if (!f->waits && !f->running && !(f->run->options.flags & SN_RUN_EQUATIONS))
            run_pure(f);
        waits *w = f->waits;
        uint32_t at = w && w->ready ? w->ready - 1 : f->pc;
        if (w && w->ready)
            w->ready = w->next[at];
        else if (f->pc < f->c->eqn_count && !f->failure)
            f->pc++;
        else
            break;
        if (!f->failure || at < f->failed_at)
            try_equation(f, at);
    }
    f->queued = queued;
    return !f->running;
}

/* ---- Tasks ---- */

static void task_free(task *t) {
    frame *f = t->frame;
    for (uint32_t i = 0; i < t->request.eqn->in_count; i++)
        release(t->in[i]);
    sn_value *owned[] = {t->request.function, t->request.args, t->request.params, t->order,
                         t->memo_key,         t->reply};
    for (size_t i = 0; i < sizeof owned / sizeof(void *); i++)
        release(owned[i]);
    mem_free((void *)t->gate.held);
    mem_free(t);
    f->running--;
    frame_enqueue(f);
}

void task_finish(task *t) {
    const sn_eqn *eqn = t->request.eqn;
    uint32_t at = (uint32_t)index_of(t);
    for (uint32_t i = 0; i < eqn->out_count; i++)
        if (failed(t->out[i]) && !t->failure)
            t->failure = retain(t->out[i]);
    for (uint32_t i = 0; i < eqn->out_count; i++)
        t->failure ? release(t->out[i]) : frame_set(t->frame, eqn->out + i, t->out[i]);
    t->failure ? frame_fail(t->frame, at, t->failure) : mark_finished(t->frame, at);
    task_free(t);
}

void task_finish_with(task *t, sn_value *result) {
    store(t->frame, t->request.eqn, (uint32_t)index_of(t), result, t->out);
    task_free(t);
}
