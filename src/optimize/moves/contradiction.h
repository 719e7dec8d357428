/* Whether what a call answered contradicts the labels of its row.
 *
 * A row can go well although one of its calls was wrong, as when a later call corrects it. Such an
 * answer would teach the mistake, so it must not become an example. */
#ifndef SN_OPTIMIZE_MOVES_CONTRADICTION_H
#define SN_OPTIMIZE_MOVES_CONTRADICTION_H

#include "eval/outcome.h"
#include "optimize/call_log.h"

/* For each of the study's labels, the set of the values that it has in some rows. */
typedef struct {
    table *sets;
    size_t count;
} known_labels;

/* Returns the labels that these rows have. Free the result even if the study fails. */
known_labels known_labels_of(study_state *study, outcome_list rows);

void known_labels_free(known_labels *known);

/* An answer contradicts a label if it has a field of the label's name with another value. Without
 * such a field, it does if it gives the label of other rows, and nowhere that of its own. */
bool contradicts_labels(study_state *study, const known_labels *known, const row_outcome *outcome,
                        const logged_call *call);

#endif
