/* Confusion matrices: for a field of classes, how often each label got each output. */
#ifndef SN_EVAL_CONFUSION_H
#define SN_EVAL_CONFUSION_H

#include "eval/classes.h"

typedef struct {
    sn_value *field;
    values classes;  /* The name of each class that occurs, as text. They number both axes. */
    int64_t *counts; /* Read them with confusion_count. */
} confusion_matrix;

typedef struct {
    confusion_matrix *items;
    size_t count;
} confusion_list;

/* Returns the number of rows that have the class `label` and were given the class `output`. */
static inline int64_t confusion_count(const confusion_matrix *matrix, size_t label, size_t output) {
    return matrix->counts[label * matrix->classes.count + output];
}

/* Returns a matrix for each field that has one class to a row. Rows that failed, or that gave none,
 * do not count. A blank label is the class with the empty name. */
confusion_list confusion_matrices(study_state *study, class_field_list fields);

/* Returns them as the public interface has them: record[field][label][output] is a count. */
sn_value *confusion_record(study_state *study, confusion_list matrices);

#endif
