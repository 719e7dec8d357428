/* For the examples move: answering a model call from a row's labels, in the model's place.
 *
 * Where the labels are the whole answer of the program's last call, that gives examples which are
 * right and cost nothing. */
#ifndef SN_OPTIMIZE_MOVES_LABEL_ANSWERS_H
#define SN_OPTIMIZE_MOVES_LABEL_ANSWERS_H

#include "eval/outcome.h"
#include "optimize/monitor.h"

/* Everything is borrowed. */
typedef struct {
    outcome_list rows;      /* The rows to answer for. */
    const sn_value *site;   /* The site of the call to answer. */
    const sn_value *labels; /* The study's. There is at least one. */
    sn_value *outputs;      /* The program's outputs, as a tree of typed holes. */
} label_answers;

/* Returns a substitute that answers those rows' calls at that site, and leaves all others to the
 * model. A call whose answer cannot be written from the labels fails. `answers` must outlive it. */
model_substitute label_substitute(const label_answers *answers);

#endif
