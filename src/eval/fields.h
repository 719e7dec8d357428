/* An evaluation field by field: each labelled field of the output, and each field nested in one. */
#ifndef SN_EVAL_FIELDS_H
#define SN_EVAL_FIELDS_H

#include "eval/outcome.h"

/* A field of the records in a list has, on each row, the list of its values. */
typedef struct {
    sn_value *path; /* Text, such as "intent", "address.city" or "items[].price". */
    values labels;  /* For each row. None where the row's label lacks the field. */
    values outputs; /* For each row. NULL where the program failed. */
    double score;   /* The mean over all the rows, of which one that failed scores 0. */
} labelled_field;

typedef struct {
    labelled_field *items;
    size_t count;
} field_list;

/* Returns the fields, each before those inside it. They are scored by the study's metric if that is
 * built in, and otherwise by the exact one. There must be a row. */
field_list labelled_fields(study_state *study, sn_ir *ir, const sn_value *labels,
                           outcome_list rows);

/* Returns them as the public interface has them: record[path] is a score. */
sn_value *fields_record(study_state *study, field_list fields);

#endif
