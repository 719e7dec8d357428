/* The programs that a job runs, which are all made from the user's one.
 *
 * What depends on no row runs once, before the first row. After that each row is a run of its own,
 * with two exceptions:
 * - If rows would wait for each other at a batch rule, a run takes a whole chunk of them.
 * - If rows have feedback, each has two runs: the forward pass, and then the backward pass. */
#ifndef SN_JOB_PLAN_H
#define SN_JOB_PLAN_H

#include "transform/hoist.h"

/* It starts zeroed. */
typedef struct {
    hoisted_program parts; /* Of the user's program or, with feedback, of its forward pass. */
    sn_ir *backward;       /* The backward pass, or NULL without feedback. */
    bool in_chunks;
    /* What to run for a row or a chunk. It is NULL until the shared part has run. If that failed,
     * this is its failure, which so becomes the result of every row. */
    sn_ir *for_rows;
} job_plan;

/* Makes all the programs but `for_rows`. Returns NULL or a failure. Either way the caller frees the
 * plan. */
sn_value *plan_init(job_plan *plan, sn_ir *ir, const sn_job_options *options);

/* Makes `for_rows`, from the result of running `parts.shared`. */
void plan_set_shared_result(job_plan *plan, sn_value *shared_result);

/* Returns what one row's run gave, borrowed from the `result` of a run of `for_rows`. `index` is
 * the row's place in its chunk. */
sn_value *plan_row_result(const job_plan *plan, sn_value *result, size_t index);

/* Frees a plan. */
void plan_free(job_plan *plan);

#endif
