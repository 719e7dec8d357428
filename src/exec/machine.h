/* The state of the executor, for the files of this folder. Others use exec/exec.h.
 *
 * A run is one call of a program. A frame runs one piece of code: the program, or a sub-program
 * for one row, step or branch. A task is an equation that has started and not finished: a request,
 * or control flow with frames of its own. So each run is a tree in which tasks and frames
 * alternate:
 *
 *     root task -> frame -> task of a map -> frame of row 0 -> task of a model call
 *                                         -> frame of row 1 -> task of a model call
 *
 * Starting goes down this tree by plain calls, no deeper than programs nest, so what never waits
 * needs no bookkeeping. Finishing comes back up through the executor's queue of frames.
 *
 * The task of a request moves through the executor's lists: `ready`, then `handed_out`, then
 * `answered`. Before the first, a gate may hold it for a while: see gate.h. */
#ifndef SN_EXEC_MACHINE_H
#define SN_EXEC_MACHINE_H

#include "base/address.h"
#include "exec/exec.h"
#include "ir/ir.h"

typedef struct frame frame;
typedef struct task task;
typedef struct gate gate;
typedef struct wait_table wait_table;
typedef struct row_blocks row_blocks;
typedef struct gathering gathering;

/* A place where requests are held back until nothing else can move. It starts zeroed. */
struct gate {
    task **held; /* A binary heap, with the task of the least `order` first. */
    size_t held_count;
    size_t held_capacity;
    size_t busy; /* The number of requests and open maps that may still bring a request here. */
    gate *outer; /* The gate of the next map outwards, or NULL. */
    bool is_candidate; /* It is on the executor's list of gates that may be ready to open. */
    gate *next_candidate;
};

/* The names of a map's rows. See naming.h. */
typedef struct {
    uint64_t turn;
    uint64_t rows[];
} map_names;

/* What naming.c keeps for a run. It starts zeroed but for `args`, and the run owns all of it. */
typedef struct {
    sn_value *args;
    uint64_t *listed; /* The rows of a data set that it is for, or NULL: numbers, and then names. */
    size_t listed_count;
    bool is_chunk;

    bool has_started;
    call_owner owner;  /* What all its calls have in common, once it has started. */
    uint64_t own_name; /* For calls that are in no other row, or 0 before the first of those. */
} run_naming;

struct task {
    /* It comes first, so that a request leads back to its task. Control flow has one too, which is
     * never handed out, for its run, its equation and its flags. */
    sn_request request;
    frame *frame; /* The frame of its equation, or NULL for the root task of a run. */

    /* Its neighbours on one of the executor's lists. A follower is on none of those, and its `next`
     * is the next follower of the same leader. */
    task *previous;
    task *next;

    sn_value *failure; /* What it will finish with, if it has failed. */

    /* ---- For a request ---- */

    task *followers;      /* The first of the other tasks that this one's reply answers. */
    sn_value *order;      /* Its sn_request_order, once a gate has held it. */
    sn_value *shared_key; /* What the run's memo knows it by, or NULL. See sharing.c. */
    sn_value *reply;
    struct request_watcher *watcher; /* See observer.h. It may be NULL. */
    bool is_batched;   /* A batch rule answers it, together with the same call in other rows. */
    bool was_deferred; /* See deferral.h. */

    /* ---- For control flow ---- */

    bool is_open;          /* It is a map on the executor's list of those with rows to start. */
    size_t frames_planned; /* Its rows or steps. The tests of a while loop count as steps. */
    size_t frames_started;
    size_t frames_live;  /* Those that have started and not finished. */
    size_t failed_index; /* The row or step that `failure` comes from. */
    gate gate;           /* Where the rows of a map wait for a batch rule. */
    map_names *names;    /* For a map, once a request inside it has been named. Else NULL. */

    /* ---- For a map of pure equations ---- */

    row_blocks *blocks;   /* See blocks.h. It may be NULL. */
    gathering *gathering; /* See gather.h. It may be NULL. */
    size_t first_row; /* The row that its results begin with. Earlier ones have been gathered. */

    /* The equation's results and operands. The task owns each that is not NULL. */
    sn_value **results;
    sn_value *operands[];
};

struct frame {
    const code *code;
    sn_run *run;
    task *owner;  /* The control flow that started it, or the root task. */
    gate *gate;   /* The gate of the innermost map around it, or NULL. */
    size_t index; /* Its row, step or branch. */
    size_t sub;   /* Which of its owner's sub-programs it runs. */

    uint32_t next_eqn;      /* The first equation that has not been looked at. */
    uint32_t running_tasks; /* Its tasks that have not finished. */
    uint32_t failed_eqn;    /* The equation that `failure` comes from. */
    sn_value *failure;
    wait_table *waits; /* NULL until the frame goes on past an equation that has not finished. */

    frame *next_queued;
    bool is_queued;

    /* These three arrays lie in the frame's own block. */
    sn_value **scratch;  /* Room to borrow the operands or the results of one equation. */
    uint32_t *uses_left; /* By variable. A value is released at its last use. */
    sn_value *slots[]; /* By variable: its value, or NULL before it is set and after it is used. */
};

struct sn_run {
    sn_exec *exec;
    sn_run_options options; /* The run owns the values in them. */
    sn_ir *ir;
    task *root;               /* It owns the first frame, and is the SN_REQUEST_DONE at the end. */
    sn_value *stopped;        /* The failure that ends the whole run, or NULL. */
    unsigned ordered_effects; /* An equation with one of these waits for all before it. */
    uint32_t ordinal;         /* Its place among the runs of its parent, from 0. */
    gate gate; /* For requests that come one at a time. `busy` counts those of the whole run. */
    run_naming naming;
    sn_run *previous;
    sn_run *next;
};

/* A doubly linked list, which starts zeroed. */
typedef struct {
    task *first;
    task *last;
} task_list;

struct sn_exec {
    sn_run *runs;

    /* The frames that can move. `last_queued` means nothing while `first_queued` is NULL. */
    frame *first_queued;
    frame *last_queued;

    task_list ready;      /* Requests that the driver has yet to take. */
    task_list handed_out; /* Requests that wait for the driver's reply. */
    task_list answered;   /* Requests whose replies have yet to become results. */
    task_list deferred;   /* Requests that the driver has given back for now. */
    task_list open_maps;  /* Maps with rows to start, the innermost last. */
    gate *candidate_gates;
    table leaders; /* By `shared_key`: the requests on their way that equal ones may follow. */

    size_t window;   /* No more rows start while a run has so many requests out. */
    size_t setbacks; /* See exec_setbacks. */
    long fuel;       /* The number of equations that may run before the next tick. */
    sn_request tick;
    struct request_observer *observer; /* See observer.h. It may be NULL. */
};

/* Whether a run has an sn_run_flag. */
static inline bool run_has_flag(const sn_run *run, sn_run_flag flag) {
    return (run->options.flags & flag) != 0;
}

#endif
