/* Hoisting: taking the work that is the same for all rows out of the program for one row. */
#ifndef SN_TRANSFORM_HOIST_H
#define SN_TRANSFORM_HOIST_H

#include "ir/builder.h"

/* A program in two parts, for running it over rows that come one at a time. */
typedef struct {
    /* The work that depends on no argument. It takes no arguments, and runs once for all rows. */
    sn_ir *shared;
    /* The rest. It cannot run until hoisted_row_program has given it the result of `shared`. */
    sn_ir *per_row;
} hoisted_program;

/* Splits the program `ir`. Returns NULL after filling `parts`, whose two programs the caller then
 * owns, or else a failure, and then `parts` is untouched. */
sn_value *hoist_shared(sn_ir *ir, hoisted_program *parts);

/* Returns the program to run for each row, which takes and gives what the original does.
 * `shared_result` is what a run of `parts->shared` gave. If that is a failure, so is the result. */
sn_ir *hoisted_row_program(const hoisted_program *parts, sn_value *shared_result);

/* Releases both programs, and zeroes the struct. It accepts a zeroed one. */
void hoisted_program_free(hoisted_program *parts);

/* Whether a batch of this code has a barrier: a primitive with a batch rule, at which each row
 * waits for the others so that the rule is called once for them all. */
bool has_batch_barrier(const code *program);

/* Where hoist_walk records. */
typedef struct {
    sn_builder *shared; /* For the equations that depend on no row. */
    sn_builder *row;    /* For the others. It is a child of `shared`. */
    /* The number of rows, as a value of `shared`, for the batch rules of hoisted equations. If it
     * is NULL, they run as they would outside a batch. */
    sn_value *row_count;
} hoist_target;

/* Records each equation of `program` in one of the two builders, and returns the outputs, borrowed
 * from their pool. The `inputs` that differ by row are those that `target->row` owns. */
values hoist_walk(hoist_target *target, const code *program, values inputs);

#endif
