/* The history of a search: a record of each proposal for the result, and a line for the user. */
#include "eval/clipped.h"
#include "eval/statistics.h"
#include "optimize/proposal.h"
#include "optimize/result.h"
#include <stdio.h>

enum { ERROR_WIDTH = 200 };

/* What became of a proposal. */
typedef struct {
    const char *verdict;         /* "rejected", "dropped" or "scored". */
    const sn_value *reason;      /* Text: why it has no score. NULL if it has one. */
    const candidate *challenger; /* NULL if it was rejected. */
    size_t failure_count;        /* The number of validation rows that had an error, */
    const sn_value *first_error; /* and the first such error, or NULL. */
    size_t unscored_count;       /* The same two for the rows that are unscored. */
    const sn_value *first_metric_error;
} proposal_fate;

/* Returns the values that the changed params had in the parent, as a record. A new one had none. */
static sn_value *values_before(study_state *study, const proposal *proposed) {
    if (proposed->parent == NULL)
        return empty_record();

    values names = items_of(sn_keys(proposed->changes));
    values before = {0};
    for (size_t i = 0; i < names.count; i++) {
        sn_value *value = sn_lookup(proposed->parent->params, names.items[i]);
        values_push(&study->pool, &before, value != NULL ? value : sn_none());
    }
    return study_record(study, names, before);
}

static void add_record(search_state *search, const proposal *proposed, const proposal_fate *fate) {
    value_pool *pool = &search->study.pool;
    sn_value *parent = NULL;
    if (proposed->parent != NULL)
        parent = pool_take(pool, sn_int((int64_t)proposed->parent->number));
    sn_value *score = NULL;
    if (fate->reason == NULL && fate->challenger != NULL)
        score = pool_take(pool, sn_float(fate->challenger->score));
    sn_value *before = values_before(&search->study, proposed);

    // clang-format off
    sn_value *record = sn_build("{s:i, s:v, s:s, s:v, s:v, s:v, s:v, s:s, s:v, s:v, s:i, s:v, "
                                "s:i, s:i}",
                                "number", (int64_t)search->history.count,
                                "parent", parent,
                                "move", proposed->move,
                                "about", proposed->about,
                                "changes", proposed->changes,
                                "before", before,
                                "feedback", proposed->feedback,
                                "verdict", fate->verdict,
                                "reason", fate->reason,
                                "score", score,
                                "failed", (int64_t)fate->failure_count,
                                "first_error", fate->first_error,
                                "unscored", (int64_t)fate->unscored_count,
                                "calls", (int64_t)calls_spent(search));
    // clang-format on
    values_push(pool, &search->history, pool_take(pool, record));
}

static void write_fate(buffer *line, const search_state *search, const proposal_fate *fate) {
    if (fate->reason != NULL) {
        buffer_printf(line, "%s: %s", fate->verdict, sn_as_text(fate->reason));
    } else if (fate->challenger != NULL) {
        write_score(line, fate->challenger->score, shows_percentages(search));
        if (fate->challenger == search->best && fate->challenger != search->first)
            buffer_string(line, ", the best so far");
    }
    if (fate->failure_count > 0) {
        buffer_printf(line, "; %zu failed (", fate->failure_count);
        write_clipped(line, fate->first_error, ERROR_WIDTH);
        buffer_char(line, ')');
    }
    if (fate->unscored_count > 0) {
        buffer_printf(line, "; %zu unscored (", fate->unscored_count);
        write_clipped(line, fate->first_metric_error, ERROR_WIDTH);
        buffer_char(line, ')');
    }
}

static void announce(search_state *search, const proposal *proposed, const proposal_fate *fate) {
    study_state *study = &search->study;
    if (study->hooks.step == NULL)
        return;

    /* The count is as wide as the budget, so that the lines align. */
    int count_width = snprintf(NULL, 0, "%zu", search->max_calls);
    buffer line = {0};
    buffer_printf(&line, "%*zu/%zu calls  %s: ", count_width, calls_spent(search),
                  search->max_calls, sn_as_text(proposed->about));
    write_fate(&line, search, fate);

    const sn_value *text = study_finish_text(study, &line);
    if (study_ok(study))
        study->hooks.step(study->hooks.data, sn_as_text(text));
}

static void enter_proposal(search_state *search, const proposal *proposed,
                           const proposal_fate *fate) {
    if (!study_ok(&search->study))
        return;
    add_record(search, proposed, fate);
    announce(search, proposed, fate);
    save_progress(search);
}

void reject_proposal(search_state *search, const proposal *proposed, const sn_value *reason) {
    proposal_fate fate = {.verdict = "rejected", .reason = reason};
    enter_proposal(search, proposed, &fate);
}

void record_validation(search_state *search, const proposal *proposed, const candidate *challenger,
                       const sn_value *drop_reason) {
    proposal_fate fate = {.verdict = drop_reason == NULL ? "scored" : "dropped",
                          .reason = drop_reason,
                          .challenger = challenger,
                          .failure_count = challenger->failure_count,
                          .first_error = first_row_error(challenger->val),
                          .unscored_count = count_unscored(challenger->val),
                          .first_metric_error = first_metric_error(challenger->val)};
    enter_proposal(search, proposed, &fate);
}
