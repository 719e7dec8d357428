/* Labels: which column of the data holds the right answer for which field of a program's output.
 *
 * A study's labels are a record from the names of fields to the names of columns. It is empty if
 * the user named no label. An output without keys counts as one field, called "output". */
#ifndef SN_EVAL_LABELS_H
#define SN_EVAL_LABELS_H

#include "value/value.h"

/* Returns the labels, which the caller owns, for the `label` setting, which may be NULL. `outputs`
 * is a result of the program, or its tree of typed holes. It fails with SN_FAULT_CONFIG if the
 * setting does not fit those. */
NEVER_NULL sn_value *labels_read(sn_value *setting, sn_value *outputs);

/* Returns the number of labels, which is 0 for a failure. */
static inline size_t label_count(const sn_value *labels) { return item_count(labels); }

/* Returns the name of the field that label `index` is for, borrowed. */
static inline sn_value *label_field(const sn_value *labels, size_t index) {
    return record_key(labels, index);
}

/* Returns the name of the column that holds label `index`, borrowed. */
static inline sn_value *label_column(const sn_value *labels, size_t index) {
    return labels->items[index];
}

/* Returns label `index` among a row's cells, borrowed, or NULL if the row lacks its column. */
sn_value *label_cell(const sn_value *labels, size_t index, sn_value *cells);

/* Returns the part of `outputs` that label `index` is for, borrowed. */
sn_value *labelled_output(const sn_value *labels, size_t index, sn_value *outputs);

#endif
