/* The move that gives model calls fixed sets of worked examples. example_hunt.h says where those
 * come from. */
#include "eval/labels.h"
#include "optimize/move.h"
#include "optimize/moves/example_hunt.h"
#include "optimize/moves/shown_rows.h"

enum {
    DEFAULT_MAX_EXAMPLES = 64,
    MAX_BYTES_PER_SITE = 16000,
    RUNS_PER_EXAMPLE = 2, /* From good runs, it tries so many rows for each example it wants. */
    DRAWN_PER_RUN = 16,   /* Among so many rows for each that it runs, it looks for rare labels. */
};

typedef struct {
    size_t max_examples; /* For one call. */
    size_t round_count;
    bool labels_unfit; /* They gave no example when they were tried, so they are not tried again. */
} examples_state;

/* ---- Choosing rows ---- */

static size_t affordable_rows(const example_hunt *hunt) {
    const search_state *search = hunt->search;
    size_t calls_per_row = search->calls_per_row;
    if (hunt->origin == FROM_LABELS && calls_per_row > 0)
        calls_per_row--;
    if (calls_per_row == 0)
        return SIZE_MAX;
    return hunt_allowance(hunt) / calls_per_row;
}

/* Returns the rows to run. They come from a random stretch of the training rows, with the labels as
 * evenly spread as can be, so that a rare label gets examples too. */
static outcome_list draw_rows(const example_hunt *hunt, size_t wanted) {
    search_state *search = hunt->search;
    size_t count = wanted;
    if (hunt->origin == FROM_GOOD_RUNS)
        count *= RUNS_PER_EXAMPLE;

    size_t stretch_size = min_size(DRAWN_PER_RUN * count, search->train.count);
    size_t start = random_below(&search->random, search->train.count - stretch_size + 1);
    outcome_list stretch = outcomes_slice(search->train, start, stretch_size);
    stretch = stratified_shuffle(&search->study, &search->random, stretch, LABELS_EVENLY);
    return outcomes_slice(stretch, 0, min_size(count, affordable_rows(hunt)));
}

/* ---- Making examples of their calls ---- */

/* Returns a tuple of the messages of an example's question, and then its answer. */
static sn_value *messages_of(study_state *study, const worked_example *example) {
    sn_value *answer = sn_build("{s:s, s:v}", "role", "assistant", "content", example->answer);
    values messages = example->question;
    values_push(&study->pool, &messages, pool_take(&study->pool, answer));
    return study_tuple(study, messages);
}

/* Returns an example for each of the hunt's rows whose question is new, as far as they fit. */
static values collect_examples(const example_hunt *hunt, const sn_value *site) {
    study_state *study = &hunt->search->study;
    values examples = {0};
    table questions = {0};
    size_t total_size = 0;
    bool has_repeats = false;

    for (size_t i = 0; i < hunt->rows.count && study_ok(study); i++) {
        worked_example found;
        if (!hunt_example(hunt, i, site, &found))
            continue;
        sn_value *example = messages_of(study, &found);
        size_t size = sn_length(pool_take(&study->pool, sn_repr(example)));
        if (total_size + size > MAX_BYTES_PER_SITE)
            continue;

        if (add_question(study, &questions, &found)) {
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
static sn_value *shuffled_messages(search_state *search, values examples) {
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

/* Returns a record with the new messages of each site that has got other examples than it had.
 * It sets `example_count` to the most examples that any one site has got. */
static sn_value *changes_to_sites(const example_hunt *hunt, size_t *example_count) {
    study_state *study = &hunt->search->study;
    values sites = hunt->search->sites;
    if (hunt->origin == FROM_LABELS)
        sites = hunt->sites;

    sn_value *changes = empty_record();
    for (size_t i = 0; i < sites.count && study_ok(study); i++) {
        const sn_value *site = sites.items[i];
        if (sn_lookup(changes, site) != NULL)
            continue; /* Calls of one name share a site, which is then listed for each. */
        const sn_value *old_messages = sn_lookup(hunt->parent->params, site);
        values examples = collect_examples(hunt, site);
        *example_count = max_size(*example_count, examples.count);
        sn_value *messages = shuffled_messages(hunt->search, examples);
        if (item_count(messages) > 0 && !sn_equal(messages, old_messages))
            changes = pool_take(&study->pool, record_with(changes, sn_as_text(site), messages));
    }
    return changes;
}

/* ---- The move ---- */

static const char move_name[] = "examples";

static void propose_examples(const example_hunt *hunt, sn_value *changes, size_t count) {
    search_state *search = hunt->search;
    sn_value *about = study_text(&search->study, "%zu example%s from %s", count,
                                 plural_ending(count), source_name(hunt->origin));
    proposal proposed = {
        .move = move_name, .parent = hunt->parent, .changes = changes, .about = about};

    candidate *challenger = candidate_for(search, &proposed);
    if (challenger != NULL)
        validate_proposal(search, &proposed, challenger);
}

/* Looks for examples, and proposes them if they are new. Returns how many it found. */
static size_t try_source(search_state *search, candidate *parent, example_source origin,
                         size_t wanted) {
    example_hunt hunt = {.search = search, .parent = parent, .origin = origin};
    hunt.sites = sites_for_source(search, origin);
    hunt_run(&hunt, draw_rows(&hunt, wanted), wanted);
    size_t example_count = 0;
    sn_value *changes = changes_to_sites(&hunt, &example_count);
    hunt_free(&hunt);

    if (item_count(changes) > 0 && can_spend(search, 0))
        propose_examples(&hunt, changes, example_count);
    return example_count;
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

const move_ops examples_move = {
    .name = move_name,
    .settings = examples_settings,
    .state_size = sizeof(examples_state),
    .read_settings = read_examples_settings,
    .open = open_with_model_call,
    .least_calls = calls_for_one_row,
    .play_round = play_examples_round,
};
