/* The inside of the executor.
 *
 * A frame runs one piece of code, and a task is one of its equations that has started and not
 * finished: a request, or control flow with frames of its own. Starting goes down by plain calls,
 * no deeper than programs nest, so what never waits needs no bookkeeping. Finishing comes back up
 * through the executor's queue of frames. */
#ifndef SN_EXEC_MACHINE_H
#define SN_EXEC_MACHINE_H

#include "exec/request_hook.h"
#include "ir/ir.h"

typedef struct frame frame;
typedef struct task task;

/* Requests that are held back until nothing else can move: a heap, by their order. */
typedef struct gate {
    task **held;
    size_t count, capacity;
    size_t busy; /* what may still bring a request here */
    struct gate *outer, *next_ripe;
    bool ripe; /* it is on the executor's list of gates to look at */
} gate;

struct task {
    sn_request request;
    frame *frame;          /* NULL for the task that stands for a whole run */
    task *previous, *next; /* on one of the executor's lists, or behind a leader */
    task *followers;       /* those that the same reply answers */
    sn_value *order;       /* while it is held */
    sn_value *memo_key;
    sn_value *failure, *reply;
    bool meeting, open;

    /* Control flow */
    size_t started, count; /* steps or rows. A while loop's tests count as steps. */
    size_t live, failed_row;
    sn_value **out;
    gate gate; /* of a map */
    sn_value *in[];
};

/* What a frame needs once one of its equations waits. Lists link equations by index + 1. */
typedef struct {
    uint32_t ready, first_open;
    uint32_t *waiters; /* by variable */
    uint32_t *next;    /* by equation */
    uint8_t *state;    /* by equation */
} waits;

struct frame {
    const code *c;
    sn_run *run;
    task *owner;
    gate *gate;   /* of the innermost map */
    size_t index; /* its row, step or branch */
    size_t sub;
    uint32_t pc, running, failed_at;
    sn_value *failure;
    waits *waits;
    frame *next_queued;
    bool queued;
    sn_value **in; /* room for one equation's operands or results */
    uint32_t *uses;
    sn_value *slots[];
};

struct sn_run {
    sn_exec *exec;
    sn_run_options options;
    sn_ir *ir;
    sn_value *stopped; /* the failure that ends it */
    unsigned ordered;  /* the effects that wait for the equations before them */
    uint32_t ordinal;  /* among the runs of its parent */
    gate gate;         /* for requests that come one at a time */
    sn_run *previous, *next;
    task *top;
};

typedef struct {
    task *first, *last;
} task_list;

struct sn_exec {
    frame *queue, *queue_end;
    task_list ready, out, answered; /* requests: not yet taken, taken, and replied to */
    task_list open;                 /* maps with rows to start */
    gate *ripe;
    table leaders; /* by memo key: the requests that are on their way */
    sn_run *runs;
    size_t window;   /* no more rows start while a run has so many requests out */
    size_t setbacks; /* counts failures and cancellations, after which requests may be useless */
    long fuel;       /* work until the next tick */
    sn_request tick;
};

/* ---- frame.c ---- */

sn_value *skipped(void); /* the failure of what an earlier failure has made useless */
frame *frame_new(const code *c, task *owner, size_t sub, size_t index); /* NULL without memory */
void frame_set(frame *f, uint32_t var, sn_value *value);                /* takes the value */
bool frame_advance(frame *f);                                           /* true once it is done */
void frame_enqueue(frame *f);
static inline sn_value *frame_atom(const frame *f, atom a) {
    return a < 0 ? f->c->constants[~a] : f->slots[a];
}
/* An output of a frame that is done. At its last use it is handed over, which saves counting. */
static inline sn_value *frame_output(frame *f, size_t i) {
    atom a = f->c->outputs[i];
    sn_value *value = frame_atom(f, a);
    if (a < 0 || --f->uses[a])
        return retain(value);
    f->slots[a] = NULL;
    return value;
}
void frame_free(frame *f);
bool is_doomed(const frame *f, size_t eqn_index);
static inline size_t index_of(const task *t) {
    return (size_t)(t->request.eqn - t->frame->c->eqns);
}
/* Ends a task with the values at t->out, or with its failure, and frees it. */
void task_finish(task *t);
/* Takes a tree of the task's results, or a failure, and finishes it. */
void task_finish_with(task *t, sn_value *result);
task *task_new(size_t in_count, size_t out_count);

/* ---- control.c ---- */

void control_start(task *t);
void control_resume(frame *finished);
void map_open_rows(task *t);

/* ---- request.c ---- */

bool wants_request(const frame *f, const sn_eqn *eqn);
void request_start(task *t);
void request_settle(task *t); /* after its reply */
void request_send(task *t);
/* Takes a host's result, and gives it as a list of leaves of the equation's types. */
sn_value *admit_result(const task *t, sn_value *result, bool rows);

/* ---- gate.c ---- */

void count_busy(const frame *f, gate *from, int change, bool whole_run);
void gate_hold(task *t, gate *g);
bool gates_open_one(sn_exec *exec);
void meeting_settle(task *t);

/* ---- address.c and memo.c ---- */

uint32_t next_ordinal(sn_value *scope);
request_hook *overseer_of(const sn_request *request); /* or NULL */
size_t path_size(const sn_value *order);              /* of the part that names the equation */
sn_value *memo_key(sn_prim *prim, sn_value *tree, sn_value *params);
sn_value *memo_find(sn_value *memo, sn_value *key);
sn_value *memo_store(sn_value *memo, sn_value *key, sn_value *result);

static inline void list_add(task_list *list, task *t) {
    t->previous = list->last;
    t->next = NULL;
    *(list->last ? &list->last->next : &list->first) = t;
    list->last = t;
}

static inline task *list_remove(task_list *list, task *t) {
    *(t->previous ? &t->previous->next : &list->first) = t->next;
    *(t->next ? &t->next->previous : &list->last) = t->previous;
    return t;
}

#endif
