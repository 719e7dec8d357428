/* An optimisation: a search among candidates, each a set of values for the program's params. A move
 * proposes them from the training rows, and the validation rows decide. */
#ifndef SN_JOB_SEARCH_H
#define SN_JOB_SEARCH_H

#include "base/sha256.h"
#include "eval/study.h"
#include "optimize/meter.h"

typedef struct candidate {
    struct candidate *older;
    struct candidate *bare; /* the same with the examples that the program came with, or NULL */
    size_t number;
    sn_value *params; /* a record of all of them */
    sn_ir *ir;
    sn_value *halves; /* of its pullback, once they are needed */
    outcomes val;
    double score;
    size_t failures;
} candidate;

typedef struct {
    study s;
    sn_ir *ir;        /* from with_sites, */
    values sites;     /* as are these */
    values prompts;   /* the names of the params that may be rewritten */
    sn_value *writer; /* the model that rewrites them */
    outcomes train, val;
    bool exposed; /* a validation row is a training row or an example too */
    size_t budget;
    size_t reserve;         /* the calls that validating a candidate is expected to take, */
    size_t per_row;         /* and one row */
    double lowest, highest; /* of all the scores so far */
    uint64_t random;
    size_t row_count;               /* of the data, also those left out */
    candidate *kept, *best, *first; /* `kept` is the newest that has seen all the validation rows */
    values history;
    digest key; /* of its record in the journal */

    /* The moves' own */
    size_t next_row;  /* of the training rows, for a rewrite */
    size_t *setbacks; /* by prompt: the rewrites of it that came to nothing */
    size_t example_sets;
    bool labels_unfit; /* they cannot be written as a model's answer */
} search;

/* ---- search.c ---- */

size_t random_below(search *o, size_t bound);
/* The rows in a random order, such that each start of it has the labels in their proportions, or
 * else as evenly as can be. */
outcomes mixed(search *o, outcomes rows, bool in_proportion);
void shuffle(search *o, outcomes rows);
/* Whether it can spend so many calls and still validate a candidate. */
bool can_spend(const search *o, size_t calls);
size_t spare_calls(const search *o);
/* Runs a candidate on training rows. The results have residuals if prompts may be rewritten. */
outcomes rehearse(search *o, candidate *c, outcomes rows, bool scored);
bool is_miss(const search *o, const outcome *row);
/* On the same rows: by the score, and then by the number of failures. */
bool beats(const search *o, outcomes these, outcomes those);

typedef struct {
    const char *move;
    const candidate *parent;
    sn_value *changes;  /* a record of the params that differ */
    sn_value *about;    /* in a few words */
    sn_value *feedback; /* what the change was made from, or NULL */
} proposal;
/* NULL if the program refuses the changes; the proposal is then rejected. */
candidate *candidate_for(search *o, const proposal *p);
void reject(search *o, const proposal *p, const sn_value *why);
void validate(search *o, const proposal *p, candidate *c);

/* ---- The moves. One that proposes nothing is stuck. ---- */

void move_examples(search *o, candidate *parent);
void move_rewrite(search *o, candidate *parent);
enum { REWRITE_ROWS = 4 }; /* the most misses that one rewrite is made from */

/* ---- optimize.c ---- */

void save_progress(search *o);

#endif
