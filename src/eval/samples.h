/* A study's rows, read whole into memory. Whatever is amiss with the data is known before any call,
 * and fails the study with SN_FAULT_CONFIG. */
#ifndef SN_EVAL_SAMPLES_H
#define SN_EVAL_SAMPLES_H

#include "eval/outcome.h"

/* A row that is left out, since it cannot be read or its label cannot be scored. */
typedef struct {
    uint64_t number; /* Its place in its file or list, from 1. */
    sn_value *error; /* Text. */
} skipped_row;

typedef struct {
    outcome_list rows;
    skipped_row *skipped;
    size_t skipped_count;
} sample_set;

/* Reads `data`, a file's path or a list of records, as arguments for `ir`. The rows get indexes
 * from `first_index` on, and those left out use up an index too. It fails the study unless at
 * least one row can be scored. */
sample_set load_samples(study_state *study, sn_ir *ir, const sn_value *labels, sn_value *data,
                        size_t first_index);

/* Returns the same rows, with the same indexes, as arguments for another program with these labels.
 * It fails the study unless that program can take them all. */
outcome_list rebind_samples(study_state *study, sn_ir *ir, const sn_value *labels,
                            outcome_list rows);

#endif
