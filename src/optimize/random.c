/* A generator of random numbers, and shuffling with it. */
#include "optimize/random.h"
#include "eval/labels.h"
#include "eval/normal_form.h"
#include <stdlib.h>

/* SplitMix64, by Steele, Lea and Flood. The constants are those of its reference code. */
static uint64_t next_bits(random_stream *stream) {
    stream->state += 0x9E3779B97F4A7C15;
    uint64_t bits = stream->state;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

size_t random_below(random_stream *stream, size_t bound) { return next_bits(stream) % bound; }

static void swap_bytes(char *first, char *second, size_t size) {
    for (size_t i = 0; i < size; i++) {
        char byte = first[i];
        first[i] = second[i];
        second[i] = byte;
    }
}

/* The Fisher-Yates shuffle, from the end. */
void random_shuffle(random_stream *stream, void *array, size_t count, size_t element_size) {
    char *bytes = array;
    for (size_t left = count; left > 1; left--) {
        size_t chosen = random_below(stream, left);
        swap_bytes(bytes + chosen * element_size, bytes + (left - 1) * element_size, element_size);
    }
}

/* ---- Stratified order ---- */

/* A row on its way to its place. */
typedef struct {
    const job_row *row;
    size_t position;            /* In the plain shuffle. */
    size_t rank;                /* How many rows of its stratum come before it in that shuffle. */
    const size_t *stratum_size; /* Shared by the rows of one stratum. */
    double key;                 /* The lowest goes first. */
} ranked_row;

/* Returns the counter of a row's stratum, which starts at 0, or NULL if the study fails. */
static size_t *stratum_counter(study_state *study, table *counters, const job_row *row) {
    sn_value *stratum = sn_none();
    if (label_count(study->labels) > 0)
        stratum = pool_take(&study->pool, normal_text(label_cell(study->labels, 0, row->cells)));

    void **slot = study_table_slot(study, counters, stratum);
    if (slot == NULL)
        return NULL;
    if (*slot == NULL)
        *slot = pool_alloc(&study->pool, 1, sizeof(size_t));
    return *slot;
}

/* Fills in all of `ranked` but the keys. Returns false if the study fails. */
static bool rank_within_strata(study_state *study, outcome_list rows, ranked_row *ranked) {
    table counters = {0};
    size_t done = 0;
    while (done < rows.count) {
        const job_row *row = rows.items[done].row;
        size_t *counter = stratum_counter(study, &counters, row);
        if (counter == NULL)
            break;
        ranked[done] =
            (ranked_row){.row = row, .position = done, .rank = *counter, .stratum_size = counter};
        (*counter)++;
        done++;
    }
    table_free(&counters, NULL);
    return done == rows.count;
}

/* In proportion, this is the Sainte-Lague method of sharing out seats: a stratum of n rows has its
 * turns at the times 0.5/n, 1.5/n and so on. Without the division, the strata just take turns. */
static double sort_key(const ranked_row *ranked, size_t row_count, label_spread spread) {
    /* Rows whose turns fall together keep the order of the plain shuffle. */
    static const double TIE_BREAK_RANGE = 1e-6;
    double tie_break = (double)ranked->position * TIE_BREAK_RANGE / (double)row_count;

    double turn = (double)ranked->rank + 0.5;
    if (spread == LABELS_IN_PROPORTION)
        turn /= (double)*ranked->stratum_size;
    return turn + tie_break;
}

/* No two rows compare as equal, so each C library's qsort gives the same order. */
static int compare_ranked_rows(const void *first, const void *second) {
    const ranked_row *a = first;
    const ranked_row *b = second;
    if (a->key < b->key)
        return -1;
    if (a->key > b->key)
        return 1;
    return a->position < b->position ? -1 : 1;
}

outcome_list stratified_shuffle(study_state *study, random_stream *stream, outcome_list rows,
                                label_spread spread) {
    outcome_list shuffled = outcomes_for(study, rows);
    random_shuffle(stream, shuffled.items, shuffled.count, sizeof(row_outcome));

    ranked_row *ranked = pool_alloc(&study->pool, shuffled.count, sizeof *ranked);
    if (ranked == NULL || !rank_within_strata(study, shuffled, ranked))
        return (outcome_list){0};
    for (size_t i = 0; i < shuffled.count; i++)
        ranked[i].key = sort_key(&ranked[i], shuffled.count, spread);
    qsort(ranked, shuffled.count, sizeof *ranked, compare_ranked_rows);

    for (size_t i = 0; i < shuffled.count; i++)
        shuffled.items[i].row = ranked[i].row;
    return shuffled;
}
