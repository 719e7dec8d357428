/* What evaluating and optimising share: labelled rows, a metric, and jobs over some of the rows.
 *
 * A study's values belong to its pool, which also keeps the first failure. After one, each function
 * here does nothing harmful, so a study checks only before it relies on a result. */
#ifndef SN_JOB_STUDY_H
#define SN_JOB_STUDY_H

#include "ir/builder.h"
#include "job/rows.h"

typedef struct {
    sn_builder *pool;
    sn_runtime *runtime;
    sn_value *settings;
    sn_study_hooks hooks;
    sn_value *meter;  /* an optimisation's, or NULL */
    sn_value *labels; /* a record from fields of the output to columns; it may be empty */
    sn_value *metric; /* a program, or the record of a built-in one */
    sn_value *stats;  /* the runtime's, at the start */
    char doing[96];
} study;

/* What became of one row. */
typedef struct {
    const job_row *row;
    sn_value *output, *residuals;
    sn_value *error; /* text; see score_failures */
    sn_value *note;  /* text, or NULL */
    double score;
    bool unlucky; /* the error is a passing fault of the provider */
} outcome;

typedef struct {
    outcome *items;
    size_t count;
} outcomes;

static inline bool is_sound(const study *s) { return !build_failure(s->pool); }
static inline sn_value *own(study *s, sn_value *value) { return builder_take(s->pool, value); }
sn_value *own_text(study *s, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Fails the study with SN_FAULT_CONFIG. */
void refuse(study *s, const char *format, ...) __attribute__((format(printf, 2, 3)));
void tell(study *s, const sn_value *notice);

/* ---- study.c ---- */

/* `more` lists the settings beyond the common ones, between spaces. Gives NULL or a failure. */
sn_value *study_open(study *s, sn_ir *ir, sn_value *settings, const char *more,
                     const sn_study_hooks *hooks);
sn_value *study_close(study *s, sn_value *result);   /* gives the caller `result`, or the failure */
sn_value *setting(const study *s, const char *name); /* NULL if it is absent or none */
/* A whole number of at least `least`. */
size_t count_setting(study *s, const char *name, size_t least, size_t otherwise);
/* Checks that each model of the programs among these can be asked. */
void check_models(study *s, values programs);
/* `record` with the calls, tokens and cost since the start. */
sn_value *with_spending(study *s, sn_value *record);
void write_spending(buffer *b, const sn_value *record);

/* Runs `ir` for each row that has no error, on `args` or else on the row's own, and sets its output
 * or its error. */
void run_rows(study *s, sn_ir *ir, outcomes rows, const values *args);
/* The same for the program itself, or with `halved` for the first half of its pullback. */
void run_forward(study *s, sn_ir *ir, outcomes rows, bool halved);
void score_rows(study *s, outcomes rows);
double lowest_score(outcomes rows);
/* A failure scores 0, or `lowest` if that is less: it must not beat an answer. */
void score_failures(outcomes rows, double lowest);
outcomes outcomes_for(study *s, outcomes rows); /* new ones, for the same rows */
static inline bool within(outcomes all, const outcome *o) {
    return all.count && o < all.items + all.count;
}
static inline outcomes part_of(outcomes all, size_t from, size_t count) {
    count = from >= all.count ? 0 : count < all.count - from ? count : all.count - from;
    return (outcomes){count ? all.items + from : NULL, count};
}

/* ---- samples.c ---- */

/* The rows of a file or a list, numbered from `first`. Those that cannot be scored go to `skipped`
 * instead, as records of their row and their error. */
outcomes load_rows(study *s, sn_ir *ir, sn_value *rows, size_t first, values *skipped);
/* The same rows, with the arguments of another program. */
outcomes rebind_rows(study *s, sn_ir *ir, outcomes rows);

/* ---- metric.c ---- */

/* From the setting to a record like `labels`. `outputs` is a result, or a tree of typed holes. */
sn_value *labels_for(sn_value *label, sn_value *outputs);
sn_value *field_of(sn_value *outputs, const sn_value *field);                    /* borrowed */
sn_value *label_of(const sn_value *labels, size_t index, const sn_value *cells); /* borrowed */
sn_value *checked_metric(sn_value *metric);
/* Why the metric can never match this label, or NULL. `wanted` is the field's type. */
sn_value *unfit_label(const sn_value *metric, sn_value *wanted, sn_value *label);
/* A NULL metric is the exact one. */
sn_value *built_in_score(const sn_value *metric, const sn_value *labels, sn_value *cells,
                         sn_value *output);
sn_value *folded(sn_value *value);   /* as text in lower case, with single spaces */
sn_value *words_of(sn_value *value); /* the same, without punctuation */

/* ---- statistics.c ---- */

double mean_score(outcomes rows);
sn_value *score_interval(outcomes rows); /* a tuple: 95% */
sn_value *comparison(outcomes rows, outcomes baseline);
bool is_share(outcomes rows); /* whether every score is from 0 to 1 */
void write_score(buffer *b, double score, bool share);
void write_comparison(buffer *b, const sn_value *comparison, bool share);

#endif
