/* What a core and a route keep for their batches. runtime/batch/batches.h says how it is used. */
#ifndef SN_RUNTIME_BATCH_STATE_H
#define SN_RUNTIME_BATCH_STATE_H

#include "runtime/model_call.h"
#include "value/table.h"

/* It starts zeroed. */
typedef struct {
    /* ---- Only the loop's thread uses these, once it has started. ---- */
    struct batch *first; /* A list. */
    table free_lines;    /* By the start of a digest: a list of the lines that no call wants. */
    call_queue arrivals; /* The calls that have been taken, and not yet looked at. */
    bool has_changed;    /* The members that the lock guards are out of date. */
    bool has_dispatched; /* Calls have had responses in this round, and may have to go again. */
    bool has_told_of_cap;

    /* ---- Any thread may use these. ---- */
    _Atomic double active_at; /* When a session last said what it does, */
    _Atomic bool is_working;  /* and whether it was working then. */
    _Atomic bool has_told_of_open_batch;
    bool has_inherited; /* The journal had batches when the core was made. It never changes. */

    /* ---- The core's lock guards these. ---- */
    size_t parked_count; /* The pending calls that are abandoned, and wait for a provider. */
    bool is_busy;        /* A batch is being submitted or collected, or has not been looked at. */
    sn_value *summary;   /* The list of open batches for the stats, or NULL. */
} core_batches;

/* It starts zeroed, and only the loop's thread uses it. */
typedef struct {
    call_queue gathered;    /* The calls for the next batch. */
    double gathering_since; /* When the first of them came. */
    bool has_nested_call;   /* Users' code made one of them, and may be waiting for it. */

    /* If this is not 0, the provider has refused a batch as too large. The route then has one batch
     * open at a time, of at most so many requests. */
    size_t reduced_size;
} route_batches;

#endif
