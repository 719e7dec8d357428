/* An optimisation's random choices.
 *
 * The same seed must give the same choices on every machine and in every release, or a journal
 * could not replay the search. So neither these algorithms nor the order of the draws may change.
 */
#ifndef SN_OPTIMIZE_RANDOM_H
#define SN_OPTIMIZE_RANDOM_H

#include "eval/outcome.h"

typedef struct {
    uint64_t state; /* It starts as the seed. */
} random_stream;

/* Returns a number from 0 up to but without `bound`, which is not 0. */
size_t random_below(random_stream *stream, size_t bound);

/* Puts the elements of an array in a random order. */
void random_shuffle(random_stream *stream, void *array, size_t count, size_t element_size);

/* How the labels are to be spread over each start of a list of rows. */
typedef enum {
    LABELS_IN_PROPORTION, /* As in the whole list. */
    LABELS_EVENLY         /* With as many of a rare label as of a common one, while they last. */
} label_spread;

/* Returns new outcomes for the rows in a random order, such that any number of them from the start
 * is a stratified sample. The strata are the values of the study's first label. */
outcome_list stratified_shuffle(study_state *study, random_stream *stream, outcome_list rows,
                                label_spread spread);

#endif
