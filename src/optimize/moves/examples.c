/* The move that gives model calls worked examples.
 *
 * An example is what a call asked and was told on a training row that went well. There are two
 * sources. From good runs, the model answers, and the row must score well. From labels, the
 * program's last call is not made: it is answered with the row's labels, and the program's output
 * must then equal them. */
#include "eval/labels.h"
#include "model/rejection.h"
#include "optimize/move.h"
#include "optimize/moves/label_answers.h"
#include "prim/model/model.h"

enum {
    DEFAULT_MAX_EXAMPLES = 64,
    MAX_BYTES_PER_SITE = 16000,
    RUNS_PER_EXAMPLE = 2, /* From good runs, it tries so many rows for each example it wants. */
    DRAWN_PER_RUN = 16,   /* Among so many rows for each that it runs, it looks for rare labels. */
    BUDGET_DIVISOR = 4,   /* One round's runs take no more than a quarter of the budget. */
    GOOD_RUN_DIVISOR = 10 /* A good run scores in the top tenth of the range of scores. */
};

typedef struct {
    size_t max_examples; /* For one call. */
    size_t round_count;
    bool labels_unfit; /* They gave no example when they were tried, so they are not tried again. */
} examples_state;

typedef enum { FROM_LABELS, FROM_GOOD_RUNS } example_source;

/* One attempt to find a set of examples. */
typedef struct {
    search_state *search;
    candidate *parent;
    example_source origin;
    size_t wanted; /* The number of examples for each site. */

    outcome_list rows;    /* Those that are worth showing, */
    call_log log;         /* and the calls of all that were run. */
    size_t example_count; /* The most examples that any one site has got. */
} example_hunt;

/* ---- Finding rows that are worth showing ---- */

static size_t affordable_rows(const example_hunt *hunt) {
    const search_state *search = hunt->search;
    size_t calls_per_row = search->calls_per_row;
    if (hunt->origin == FROM_LABELS && calls_per_row > 0)
        calls_per_row--;
    if (calls_per_row == 0)
        return SIZE_MAX;
    size_t calls = min_size(spare_calls(search), search->max_calls / BUDGET_DIVISOR);
    return calls / calls_per_row;
}

/* Returns the rows to run. They come from a random stretch of the training rows, with the labels as
 * evenly spread as can be, so that a rare label gets examples too. */
static outcome_list draw_rows(const example_hunt *hunt) {
    search_state *search = hunt->search;
    size_t count = hunt->wanted;
    if (hunt->origin == FROM_GOOD_RUNS)
        count *= RUNS_PER_EXAMPLE;

    size_t stretch_size = min_size(DRAWN_PER_RUN * count, search->train.count);
    size_t start = random_below(&search->random, search->train.count - stretch_size + 1);
    outcome_list stretch = outcomes_slice(search->train, start, stretch_size);
    stretch = stratified_shuffle(&search->study, &search->random, stretch, LABELS_EVENLY);
    return outcomes_slice(stretch, 0, min_size(count, affordable_rows(hunt)));
}

static outcome_list run_with_labels(example_hunt *hunt, outcome_list rows) {
    search_state *search = hunt->search;
    label_answers answers = {
        .rows = rows,
        .site = values_get(search->sites, search->sites.count - 1),
        .labels = search->study.labels,
        .outputs = pool_take(&search->study.pool, sn_ir_outputs(search->ir)),
    };
    monitor_start_log(search->monitor, &hunt->log, label_substitute(&answers));
    outcome_list outcomes = run_on_training(search, hunt->parent, rows);
    monitor_stop_log(search->monitor);
    return outcomes;
}

static outcome_list run_with_model(example_hunt *hunt, outcome_list rows) {
    search_state *search = hunt->search;
    monitor_start_log(search->monitor, &hunt->log, (model_substitute){0});
    outcome_list outcomes = score_on_training(search, hunt->parent, rows);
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

/* Runs some training rows, and sets the hunt's `rows` and `log`. */
static void find_rows(example_hunt *hunt) {
    outcome_list rows = draw_rows(hunt);
    if (hunt->origin == FROM_LABELS)
        rows = run_with_labels(hunt, rows);
    else
        rows = run_with_model(hunt, rows);
    if (hunt->log.exhausted)
        study_check(&hunt->search->study, out_of_memory());

    size_t kept = 0;
    for (size_t i = 0; i < rows.count && kept < hunt->wanted; i++) {
        if (is_worth_showing(hunt, &rows.items[i])) {
            rows.items[kept] = rows.items[i];
            kept++;
        }
    }
    hunt->rows = outcomes_slice(rows, 0, kept);
}

/* ---- Making examples of their calls ---- */

/* Returns the last call that a row made at a site, or NULL if none can be an example. */
static const logged_call *call_to_show(const example_hunt *hunt, const job_row *row,
                                       const sn_value *site) {
    const logged_call *last = NULL;
    for (size_t i = 0; i < hunt->log.count; i++) {
        const logged_call *call = &hunt->log.calls[i];
        if (call->row_number != row_number(row) || !sn_equal(call->site, site))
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

/* Returns an example: a tuple of the messages of the question, and then the answer. */
static sn_value *make_example(study_state *study, values question, const logged_call *call) {
    sn_value *answer = sn_build("{s:s, s:v}", "role", "assistant", "content", call->reply.text);
    values messages = question;
    values_push(&study->pool, &messages, pool_take(&study->pool, answer));
    return study_tuple(study, messages);
}

/* Adds a question to a set of them. Returns false if it was there already, or if the study fails.
 */
static bool add_question(study_state *study, table *questions, values question) {
    sn_value *key = study_tuple(study, question);
    void **slot = study_table_slot(study, questions, key);
    if (slot == NULL || *slot != NULL)
        return false;
    *slot = key;
    return true;
}

/* Returns an example for each of the hunt's rows whose question is new, as far as they fit. */
static values collect_examples(const example_hunt *hunt, const sn_value *site, size_t old_count) {
    study_state *study = &hunt->search->study;
    values examples = {0};
    table questions = {0};
    size_t total_size = 0;
    bool has_repeats = false;

    for (size_t i = 0; i < hunt->rows.count && study_ok(study); i++) {
        const logged_call *call = call_to_show(hunt, hunt->rows.items[i].row, site);
        if (call == NULL)
            continue;
        values question = question_of(call, old_count);
        if (question.count == 0)
            continue;
        sn_value *example = make_example(study, question, call);
        size_t size = sn_length(pool_take(&study->pool, sn_repr(example)));
        if (total_size + size > MAX_BYTES_PER_SITE)
            continue;

        if (add_question(study, &questions, question)) {
            values_push(&study->pool, &examples, example);
            total_size += size;
        } else {
            has_repeats = true;
        }
    }
    table_free(&questions, NULL);

    /* If all the rows ask the same, then what differs between them is in the system message, and an
     * example would teach nothing. */
    if (examples.count == 1 && has_repeats)
        return (values){0};
    return examples;
}

/* Returns a list of the messages of all the examples for a site, as its param holds them. */
static sn_value *messages_for_site(example_hunt *hunt, const sn_value *site, size_t old_count) {
    search_state *search = hunt->search;
    values examples = collect_examples(hunt, site, old_count);
    hunt->example_count = max_size(hunt->example_count, examples.count);

    /* The rows came with their labels in turn, and that order would hint at the next answer. */
    random_shuffle(&search->random, (void *)examples.items, examples.count, sizeof(sn_value *));
    sn_value *messages = empty_list();
    for (size_t i = 0; i < examples.count; i++) {
        const sn_value *example = examples.items[i];
        for (size_t j = 0; j < item_count(example); j++)
            messages = list_append(messages, retain(sn_item(example, j)));
    }
    return pool_take(&search->study.pool, messages);
}

/* Returns a record with the new messages of each site that has got other examples than it had. */
static sn_value *changes_to_sites(example_hunt *hunt) {
    study_state *study = &hunt->search->study;
    values sites = hunt->search->sites;
    if (hunt->origin == FROM_LABELS)
        sites = values_slice(sites, sites.count - 1, sites.count);

    sn_value *changes = empty_record();
    for (size_t i = 0; i < sites.count && study_ok(study); i++) {
        const sn_value *site = sites.items[i];
        if (sn_lookup(changes, site) != NULL)
            continue; /* Calls of one name share a site, which is then listed for each. */
        const sn_value *old_messages = sn_lookup(hunt->parent->params, site);
        sn_value *messages = messages_for_site(hunt, site, sn_length(old_messages));
        if (item_count(messages) > 0 && !sn_equal(messages, old_messages))
            changes = pool_take(&study->pool, record_with(changes, sn_as_text(site), messages));
    }
    return changes;
}

/* ---- The move ---- */

static const char move_name[] = "examples";

static void propose_examples(const example_hunt *hunt, sn_value *changes) {
    search_state *search = hunt->search;
    const char *origin = hunt->origin == FROM_LABELS ? "labels" : "good runs";
    sn_value *about = study_text(&search->study, "%zu example%s from %s", hunt->example_count,
                                 plural_ending(hunt->example_count), origin);
    proposal proposed = {
        .move = move_name, .parent = hunt->parent, .changes = changes, .about = about};

    candidate *challenger = candidate_for(search, &proposed);
    if (challenger != NULL)
        validate_proposal(search, &proposed, challenger);
}

/* Looks for examples, and proposes them if they are new. Returns how many it found. */
static size_t try_source(search_state *search, candidate *parent, example_source origin,
                         size_t wanted) {
    example_hunt hunt = {.search = search, .parent = parent, .origin = origin, .wanted = wanted};
    find_rows(&hunt);
    sn_value *changes = changes_to_sites(&hunt);
    call_log_free(&hunt.log);

    if (item_count(changes) > 0 && can_spend(search, 0))
        propose_examples(&hunt, changes);
    return hunt.example_count;
}

/* The rounds take turns to try a large set, a small one, and one between. */
static size_t set_size(const search_state *search, const examples_state *state, size_t round) {
    static const size_t divisors[] = {1, 4, 2};
    size_t divisor = divisors[round % COUNT_OF(divisors)];
    size_t largest = min_size(state->max_examples, search->train.count);
    return (largest + divisor - 1) / divisor;
}

/* Labels serve only the last call. So if there are others, every second round is left to them. */
static bool is_turn_of_labels(const search_state *search, const examples_state *state,
                              size_t round) {
    if (label_count(search->study.labels) == 0 || state->labels_unfit)
        return false;
    return search->sites.count == 1 || round % 2 == 0;
}

static void play_examples_round(search_state *search, void *own_state, candidate *parent) {
    examples_state *state = own_state;
    size_t round = state->round_count;
    state->round_count++;
    size_t wanted = set_size(search, state, round);

    if (is_turn_of_labels(search, state, round)) {
        size_t found = try_source(search, parent, FROM_LABELS, wanted);
        if (found > 0 || !can_spend(search, 0))
            return;
        state->labels_unfit = true;
    }
    try_source(search, parent, FROM_GOOD_RUNS, wanted);
}

static const char *const examples_settings[] = {"max_examples", NULL};

static void read_examples_settings(search_state *search, void *own_state,
                                   const sn_value *settings) {
    examples_state *state = own_state;
    const sn_value *setting = given_field(settings, "max_examples");
    state->max_examples = DEFAULT_MAX_EXAMPLES;
    study_check(&search->study,
                read_count_setting("max_examples", setting, 1, &state->max_examples));
}

static move_obstacle open_examples(search_state *search, void *own_state) {
    (void)own_state;
    if (search->sites.count == 0)
        return (move_obstacle){.reason = study_text(&search->study, "the program calls no model")};
    return (move_obstacle){0};
}

/* One run gives one example. */
static size_t least_examples_calls(const search_state *search) { return search->calls_per_row; }

const move_ops examples_move = {
    .name = move_name,
    .settings = examples_settings,
    .state_size = sizeof(examples_state),
    .read_settings = read_examples_settings,
    .open = open_examples,
    .least_calls = least_examples_calls,
    .play_round = play_examples_round,
};
