/* Running training rows, and making worked examples of their calls. */
#include "optimize/moves/example_hunt.h"
#include "model/rejection.h"
#include "optimize/moves/label_answers.h"
#include "optimize/proposal.h"
#include "prim/model/model.h"

/* A good run scores in the top tenth of the range of scores. */
enum { GOOD_RUN_DIVISOR = 10 };

/* One hunt takes no more than a quarter of the budget. */
enum { BUDGET_DIVISOR = 4 };

const char *source_name(example_source origin) {
    return origin == FROM_LABELS ? "labels" : "good runs";
}

values sites_for_source(search_state *search, example_source origin) {
    values all = search->sites;
    if (origin == FROM_LABELS)
        return values_slice(all, all.count - 1, all.count);

    values distinct = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (!has_item(study_tuple(&search->study, distinct), all.items[i]))
            values_push(&search->study.pool, &distinct, all.items[i]);
    }
    return distinct;
}

size_t hunt_allowance(const example_hunt *hunt) {
    const search_state *search = hunt->search;
    return min_size(spare_calls(search), search->max_calls / BUDGET_DIVISOR);
}

/* ---- Finding rows that are worth showing ---- */

static outcome_list run_with_labels(example_hunt *hunt, candidate *subject, outcome_list rows) {
    search_state *search = hunt->search;
    label_answers answers = {
        .rows = rows_by_number(&search->study, rows),
        .site = values_get(search->sites, search->sites.count - 1),
        .labels = search->study.labels,
        .outputs = pool_take(&search->study.pool, sn_ir_outputs(search->ir)),
    };
    monitor_start_log(search->monitor, &hunt->log, label_substitute(&answers));
    outcome_list outcomes = run_on_training(search, subject, rows);
    monitor_stop_log(search->monitor);
    return outcomes;
}

static outcome_list run_with_model(example_hunt *hunt, candidate *subject, outcome_list rows) {
    search_state *search = hunt->search;
    monitor_start_log(search->monitor, &hunt->log, (model_substitute){0});
    outcome_list outcomes = score_on_training(search, subject, rows);
    monitor_stop_log(search->monitor);
    return outcomes;
}

/* The study's own metric may cost calls, or accept a near miss, so the exact one decides. */
static bool equals_labels(study_state *study, const row_outcome *outcome) {
    study_metric exact = {.built_in = &exact_metric};
    metric_verdict verdict = {0};
    sn_value *failure =
        metric_compare(&exact, study->labels, outcome->row->cells, outcome->output, &verdict);
    release(verdict.note);
    return study_check(study, failure) && verdict.score == 1;
}

/* If all the scores so far are equal, only full marks show that a run is good. */
static bool is_good_score(const search_state *search, double score) {
    double range = search->highest_score - search->lowest_score;
    if (score < search->highest_score - range / GOOD_RUN_DIVISOR)
        return false;
    return score >= 1 || range > 0;
}

static bool is_worth_showing(const example_hunt *hunt, const row_outcome *outcome) {
    study_state *study = &hunt->search->study;
    if (outcome->error != NULL || !study_ok(study))
        return false;
    if (hunt->origin == FROM_LABELS)
        return equals_labels(study, outcome);
    return is_scored(outcome) && is_good_score(hunt->search, outcome->score);
}

void hunt_run(example_hunt *hunt, outcome_list rows, size_t wanted) {
    search_state *search = hunt->search;
    /* Retrieved examples could not be told from a call's own messages. */
    candidate *subject = candidate_without_retrieval(search, hunt->parent, hunt->sites);
    if (subject == NULL)
        return;
    if (hunt->origin == FROM_LABELS) {
        rows = run_with_labels(hunt, subject, rows);
    } else {
        rows = run_with_model(hunt, subject, rows);
        hunt->known = known_labels_of(&search->study, search->train);
    }
    if (hunt->log.exhausted)
        study_check(&search->study, out_of_memory());
    call_log_sort(&hunt->log);

    size_t kept = 0;
    for (size_t i = 0; i < rows.count && kept < wanted; i++) {
        if (is_worth_showing(hunt, &rows.items[i])) {
            rows.items[kept] = rows.items[i];
            kept++;
        }
    }
    hunt->rows = outcomes_slice(rows, 0, kept);
}

void hunt_free(example_hunt *hunt) {
    call_log_free(&hunt->log);
    known_labels_free(&hunt->known);
}

/* ---- Making examples of their calls ---- */

/* Returns the last call that a row made at a site, or NULL if none can be an example. */
static const logged_call *call_to_show(const example_hunt *hunt, const job_row *row,
                                       const sn_value *site) {
    const call_log *log = &hunt->log;
    const logged_call *last = NULL;
    size_t end = call_log_find(log, row_number(row) + 1);
    for (size_t i = call_log_find(log, row_number(row)); i < end; i++) {
        const logged_call *call = &log->calls[i];
        if (!sn_equal(call->site, site))
            continue;
        if (call->reply.tool_call_count > 0)
            continue; /* An example must be an answer in words. */
        if (last != NULL && hunt->origin == FROM_LABELS)
            return NULL; /* A label can only be the answer of a site that was called once. */
        if (last == NULL || is_later_call(call, last))
            last = call;
    }
    return last;
}

/* Whether a message has only text, and so can be saved in a param. */
static bool is_plain_message(const sn_value *message) {
    const sn_value *content = sn_field(message, "content");
    return message->holds == 0 && (content == NULL || content->kind == SN_TEXT);
}

/* Returns the call's own messages: those after its system messages and the `old_count` messages of
 * the examples that it had. It returns no messages unless they are all plain. */
static values question_of(const logged_call *call, size_t old_count) {
    const sn_value *messages = call->request.messages;
    size_t start = opening_count(messages) + old_count;
    values question = values_slice(items_of(messages), start, count_before_rejections(messages));
    for (size_t i = 0; i < question.count; i++) {
        if (!is_plain_message(question.items[i]))
            return (values){0};
    }
    return question;
}

bool hunt_example(const example_hunt *hunt, size_t index, const sn_value *site,
                  worked_example *example) {
    study_state *study = &hunt->search->study;
    const row_outcome *outcome = &hunt->rows.items[index];
    const logged_call *call = call_to_show(hunt, outcome->row, site);
    if (call == NULL || contradicts_labels(study, &hunt->known, outcome, call))
        return false;

    size_t old_count = sn_length(sn_lookup(hunt->parent->params, site));
    *example = (worked_example){
        .row = outcome->row, .question = question_of(call, old_count), .answer = call->reply.text};
    return example->question.count > 0;
}

bool add_question(study_state *study, table *questions, const worked_example *example) {
    sn_value *key = study_tuple(study, example->question);
    void **slot = study_table_slot(study, questions, key);
    if (slot == NULL || *slot != NULL)
        return false;
    *slot = key;
    return true;
}
