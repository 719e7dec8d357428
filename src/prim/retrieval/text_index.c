/* An inverted index: for each n-gram, the texts that have it. So a search visits only the texts
 * that have something in common with its query. */
#include "prim/retrieval/text_index.h"
#include "base/memory.h"
#include <math.h>

static bool learn_vocabulary(text_index *index, const sn_value *texts, ngram_counts *found) {
    for (size_t i = 0; i < texts->length; i++) {
        ngrams_of_text(found, texts->items[i]->bytes, texts->items[i]->length);
        for (size_t j = 0; j < found->count; j++)
            ngrams_add(&index->vocabulary, found->items[j].hash);
    }
    return !found->exhausted && !index->vocabulary.exhausted;
}

/* Makes room for the postings. Each n-gram has none yet, so they end where they start. */
static bool lay_out(text_index *index, size_t text_count) {
    const ngram_counts *vocabulary = &index->vocabulary;
    index->rarities = mem_zeroed(vocabulary->count, sizeof(float));
    index->ends = mem_zeroed(vocabulary->count, sizeof(size_t));
    if (index->rarities == NULL || index->ends == NULL)
        return false;

    size_t total = 0;
    for (size_t i = 0; i < vocabulary->count; i++) {
        index->rarities[i] = ngram_rarity(vocabulary->items[i].count, text_count);
        index->ends[i] = total;
        total += vocabulary->items[i].count;
    }
    index->postings = mem_zeroed(total, sizeof(posting));
    return index->postings != NULL;
}

static float length_of_weights(const text_index *index, const ngram_counts *found) {
    double squares = 0;
    for (size_t i = 0; i < found->count; i++) {
        size_t term = ngrams_find(&index->vocabulary, found->items[i].hash);
        double weight = ngram_weight(found->items[i].count, index->rarities[term]);
        squares += weight * weight;
    }
    return (float)sqrt(squares);
}

static void add_postings(text_index *index, size_t text, const ngram_counts *found) {
    float length = length_of_weights(index, found);
    for (size_t i = 0; i < found->count; i++) {
        size_t term = ngrams_find(&index->vocabulary, found->items[i].hash);
        float weight = ngram_weight(found->items[i].count, index->rarities[term]);
        index->postings[index->ends[term]] =
            (posting){.text = (uint32_t)text, .weight = weight / length};
        index->ends[term]++;
    }
}

bool text_index_build(text_index *index, const sn_value *texts) {
    ngram_counts found = {0};
    bool has_room = learn_vocabulary(index, texts, &found) && lay_out(index, texts->length);
    for (size_t i = 0; i < texts->length && has_room; i++) {
        ngrams_of_text(&found, texts->items[i]->bytes, texts->items[i]->length);
        add_postings(index, i, &found);
    }
    has_room = has_room && !found.exhausted;
    ngrams_free(&found);
    return has_room;
}

bool text_index_score(const text_index *index, const sn_value *query, float *scores) {
    ngram_counts found = {0};
    ngrams_of_text(&found, query->bytes, query->length);
    for (size_t i = 0; i < found.count; i++) {
        size_t term = ngrams_find(&index->vocabulary, found.items[i].hash);
        if (term == index->vocabulary.count)
            continue;
        float weight = ngram_weight(found.items[i].count, index->rarities[term]);
        size_t end = index->ends[term];
        for (size_t j = end - index->vocabulary.items[term].count; j < end; j++)
            scores[index->postings[j].text] += weight * index->postings[j].weight;
    }

    bool had_room = !found.exhausted;
    ngrams_free(&found);
    return had_room;
}

void text_index_free(text_index *index) {
    ngrams_free(&index->vocabulary);
    mem_free(index->rarities);
    mem_free(index->ends);
    mem_free(index->postings);
    *index = (text_index){0};
}
