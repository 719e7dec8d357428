/* An index of texts, which says how like another text each of them is: by the cosine of the TF-IDF
 * weights of their character n-grams. Once it is built, any thread may search it. */
#ifndef SN_PRIM_RETRIEVAL_TEXT_INDEX_H
#define SN_PRIM_RETRIEVAL_TEXT_INDEX_H

#include "base/ngrams.h"
#include "value/layout.h"

/* That a text has an n-gram. */
typedef struct {
    uint32_t text; /* Its position. */
    float weight;  /* The n-gram's weight in the text, divided by the length of all its weights. */
} posting;

/* It starts zeroed. */
typedef struct {
    ngram_counts vocabulary; /* Each n-gram, with the number of texts that have it. */
    float *rarities;         /* For each of those. */
    size_t *ends;            /* For each of those, where its postings end. */
    posting *postings;       /* Those of each n-gram in turn. */
} text_index;

/* Indexes a list of texts. Returns false when memory runs out. Free the index either way. */
bool text_index_build(text_index *index, const sn_value *texts);

/* Adds to `scores`, which has one for each text, a number that is in proportion to its likeness to
 * `query`. Returns false when memory runs out. */
bool text_index_score(const text_index *index, const sn_value *query, float *scores);

/* Frees the index, and zeroes it. */
void text_index_free(text_index *index);

#endif
