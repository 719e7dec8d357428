/* Running a program on some of a study's rows.
 *
 * Each function here runs one job to its end. It passes over the rows that have an error already,
 * and gives each other row an output or an error. A failure that ends the job fails the study. */
#ifndef SN_EVAL_RUN_H
#define SN_EVAL_RUN_H

#include "eval/outcome.h"

/* Runs `ir` on each row's own arguments. */
void run_rows(study_state *study, sn_ir *ir, outcome_list rows);

/* Runs `ir` on other arguments. `args` has a tuple of them for each row, in the same order. */
void run_rows_on(study_state *study, sn_ir *ir, outcome_list rows, values args);

/* Runs the forward pass of a vjp_pair on each row's own arguments, and sets the residuals too. */
void run_forward_pass(study_state *study, sn_ir *forward, outcome_list rows);

/* Runs the study's metric, which must be a program, as run_rows_on would. A failure that shows a
 * mistake in the metric fails the study, and one of its model becomes the row's `metric_error`. */
void run_metric(study_state *study, outcome_list rows, values args);

#endif
