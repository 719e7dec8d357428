/* The tables in an evaluation's summary. Each starts with an empty line. */
#ifndef SN_EVAL_BREAKDOWN_H
#define SN_EVAL_BREAKDOWN_H

#include "eval/class_scores.h"
#include "eval/confusion.h"

/* Appends the score of each field, or of the worst if there are many. One field gets no table. */
void write_field_scores(buffer *out, field_list fields);

/* Appends, for each field of classes, their scores and their confusion. Of many classes it shows
 * only the worst, and the most common mix-ups. */
void write_classes(buffer *out, class_table_list tables, confusion_list matrices);

#endif
