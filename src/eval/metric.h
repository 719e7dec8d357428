/* A study's metric, which says how good an output is: a program, or a built-in comparison with the
 * row's labels. Nothing here needs a study, so the caller owns each value that it gets. */
#ifndef SN_EVAL_METRIC_H
#define SN_EVAL_METRIC_H

#include "eval/built_in_metrics.h"

/* Exactly one of `program` and `built_in` is set. */
typedef struct {
    sn_ir *program; /* (row, output) -> a score and perhaps a note. It is borrowed. */
    const built_in_metric *built_in;
    metric_options options;
} study_metric;

/* What a metric says of one output. */
typedef struct {
    double score;
    sn_value *note; /* Text that says what is wrong. It is empty if nothing is. */
} metric_verdict;

/* Fills `metric` from the setting, which is NULL for the default and must outlive it. Returns NULL,
 * or else a failure with SN_FAULT_CONFIG. */
sn_value *metric_read(sn_value *setting, study_metric *metric);

/* Returns NULL if the metric could ever match this label, or else a failure that says why not.
 * `field` is the tree of typed holes for the part of the output that the label is for. */
sn_value *metric_check_label(const study_metric *metric, sn_value *field, sn_value *label);

/* Scores an output with a built-in metric, as the mean over the labelled fields, of which there
 * must be one or more. `cells` is the row. Returns NULL after filling `verdict`, whose note the
 * caller then owns, or else a failure. */
sn_value *metric_compare(const study_metric *metric, const sn_value *labels, sn_value *cells,
                         sn_value *output, metric_verdict *verdict);

#endif
