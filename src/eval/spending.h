/* What a study has spent: its calls, tokens and cost, as the runtime counts them. */
#ifndef SN_EVAL_SPENDING_H
#define SN_EVAL_SPENDING_H

#include "value/pool.h"

typedef struct {
    int64_t calls;    /* Those that were sent to a provider. */
    int64_t replayed; /* Those that the journal answered. */
    int64_t input_tokens;
    int64_t output_tokens;
    double cost;
    int64_t unpriced; /* The replies whose cost is unknown, and so not in `cost`. */
} spending;

/* Returns what the runtime has spent in all. If it cannot tell, it fails the pool and gives 0s. */
spending spending_so_far(value_pool *pool, sn_runtime *runtime);

/* Does the same for what it has spent since its counts were `start`. */
spending spending_since(value_pool *pool, sn_runtime *runtime, const spending *start);

/* Returns `record` with a field for each count, or the pool's failure. The pool owns the result. */
sn_value *record_with_spending(value_pool *pool, sn_value *record, const spending *spent);

/* Appends a line for people, without its line break. */
void write_spending(buffer *out, const spending *spent);

#endif
