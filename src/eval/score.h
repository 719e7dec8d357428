/* Scoring the outputs of a run with the study's metric. */
#ifndef SN_EVAL_SCORE_H
#define SN_EVAL_SCORE_H

#include "eval/outcome.h"

/* Gives each row without an error a score and perhaps a note. `labels` are those of the program
 * that gave the outputs. If the metric's own model call fails, the row is unscored. A mistake
 * in the metric fails the study. */
void score_rows(study_state *study, const sn_value *labels, outcome_list rows);

#endif
