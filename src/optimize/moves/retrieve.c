/* The move that gives model calls a pool of examples, from which each input is shown the nearest.
 *
 * It makes pools from each source of examples once, and has a round for each count that it tries.
 * Where the answers are like labels, it tries the first count again with the examples as choices,
 * and keeps to that layout if it is then the best.
 *
 * The pools that are scored come from the training rows alone. The rows that the search has held
 * out join them only in the tuned program. */
#include "eval/labels.h"
#include "optimize/move.h"
#include "optimize/moves/example_pool.h"
#include "optimize/moves/shown_rows.h"
#include "transform/model/models.h"
#include "transform/model/retrieval.h"

/* The counts of examples that are tried, in this order. */
static const size_t counts[] = {4, 8, 20};

typedef struct {
    sn_value *embedder;  /* The setting, or NULL. */
    size_t max_examples; /* The setting, or SIZE_MAX. */
    size_t sources_tried;
    bool has_label_pool;
    values scored_pools; /* Each pool that has been made, */
    values whole_pools;  /* and what takes its place in the tuned program. */

    /* The pools that are being tried. */
    example_source origin;
    candidate *parent;
    sn_value *changes;   /* A record of the params for all but the counts and the layouts. */
    values count_names;  /* The params for the counts. */
    values layout_names; /* The params that ask for choices, at the sites where that may help. */
    size_t pool_size;    /* That of the largest pool. */
    size_t next_count;   /* An index into `counts`. */
    size_t last_count;   /* What the last round showed, or 0. */
    bool has_tried_choices;
    bool prefers_choices;
} retrieve_state;

static const char move_name[] = "retrieve";

/* ---- Making pools ---- */

/* The labels answer one call. If the program has no other, any number of rows costs nothing. */
static size_t affordable_rows(const example_hunt *hunt) {
    const search_state *search = hunt->search;
    size_t calls_per_row = search->calls_per_row;
    if (hunt->origin == FROM_LABELS) {
        if (search->sites.count == 1 && !program_embeds(hunt->parent->ir))
            return SIZE_MAX;
        calls_per_row -= min_size(calls_per_row, 1);
    }
    return hunt_allowance(hunt) / max_size(calls_per_row, 1);
}

static void set_param(study_state *study, retrieve_state *state, const sn_value *name,
                      sn_value *value) {
    state->changes = pool_take(&study->pool, record_with(state->changes, sn_as_text(name), value));
}

/* A site that embeds its questions already goes on doing so. */
static sn_value *embedder_for(const retrieve_state *state, const sn_value *name) {
    if (state->embedder != NULL)
        return state->embedder;
    return sn_lookup(state->parent->params, name);
}

/* Adds a site's pool to the changes, unless the hunt has no example for it. */
static void add_pool(const example_hunt *hunt, retrieve_state *state, const sn_value *site) {
    search_state *search = hunt->search;
    study_state *study = &search->study;
    const sn_value *embedder_name = retrieval_param_name(&study->pool, site, RETRIEVAL_EMBEDDER);
    sn_value *embedder = embedder_for(state, embedder_name);
    example_pool made = make_example_pool(hunt, site, embedder);
    sn_value *pool = made.scored;
    if (item_count(pool) == 0)
        return;
    values_push(&study->pool, &state->scored_pools, pool);
    values_push(&study->pool, &state->whole_pools, made.whole);

    set_param(study, state, retrieval_param_name(&study->pool, site, RETRIEVAL_POOL), pool);
    if (embedder != NULL)
        set_param(study, state, embedder_name, embedder);
    /* The pool takes the place of any fixed examples that the search has added. */
    sn_value *given_examples = sn_lookup(search->first->params, site);
    if (!sn_equal(given_examples, sn_lookup(state->parent->params, site)))
        set_param(study, state, site, given_examples);

    sn_value *count_name = retrieval_param_name(&study->pool, site, RETRIEVAL_COUNT);
    values_push(&study->pool, &state->count_names, count_name);
    state->pool_size = max_size(state->pool_size, item_count(pool));

    /* A new pool starts as turns, whatever layout the old one had. */
    sn_value *layout_name = retrieval_param_name(&study->pool, site, RETRIEVAL_AS_CHOICES);
    if (sn_lookup(state->parent->params, layout_name) != NULL)
        set_param(study, state, layout_name, sn_bool(false));
    if (has_recurring_answers(study, pool))
        values_push(&study->pool, &state->layout_names, layout_name);
}

/* Good runs are for the sites that labels gave no pool. */
static values sites_to_fill(search_state *search, const retrieve_state *state) {
    values sites = sites_for_source(search, state->origin);
    if (!state->has_label_pool)
        return sites;

    values others = {0};
    const sn_value *last = values_get(search->sites, search->sites.count - 1);
    for (size_t i = 0; i < sites.count; i++) {
        if (!sn_equal(sites.items[i], last))
            values_push(&search->study.pool, &others, sites.items[i]);
    }
    return others;
}

/* The training rows are in such an order that any number from the start is a fair sample. Held-out
 * rows come last, so they get only the calls that are left. Validation rows that the caller gave
 * are never used, since the caller may want to score on them again. */
static outcome_list rows_for_pools(search_state *search) {
    outcome_list train = search->train;
    if (!search->val_is_held_out)
        return train;

    outcome_list rows = outcomes_new(&search->study, train.count + search->val.count);
    for (size_t i = 0; i < rows.count; i++)
        rows.items[i] = i < train.count ? train.items[i] : search->val.items[i - train.count];
    return rows;
}

static void make_pools(search_state *search, retrieve_state *state, example_source origin) {
    state->origin = origin;
    state->parent = search->best;
    state->changes = empty_record();
    state->count_names = (values){0};
    state->pool_size = 0;
    state->next_count = 0;
    state->last_count = 0;
    state->layout_names = (values){0};
    state->has_tried_choices = false;
    state->prefers_choices = false;

    example_hunt hunt = {.search = search, .parent = state->parent, .origin = origin};
    hunt.sites = sites_to_fill(search, state);
    if (hunt.sites.count == 0 || (origin == FROM_LABELS && label_count(search->study.labels) == 0))
        return;
    hunt_run(&hunt, outcomes_slice(rows_for_pools(search), 0, affordable_rows(&hunt)), SIZE_MAX);
    for (size_t i = 0; i < hunt.sites.count && can_spend(search, 0); i++)
        add_pool(&hunt, state, hunt.sites.items[i]);
    hunt_free(&hunt);

    if (origin == FROM_LABELS)
        state->has_label_pool = state->pool_size > 0;
    /* If the budget cannot pay for each count, the smallest is the least likely to win. */
    if (!can_spend(search, (COUNT_OF(counts) - 1) * search->calls_per_validation))
        state->next_count = 1;
}

/* ---- Trying counts and layouts ---- */

/* Returns the next count to try with the pools, or 0 if none is left. */
static size_t take_count(retrieve_state *state) {
    if (state->next_count == COUNT_OF(counts))
        return 0;
    size_t most = min_size(state->pool_size, state->max_examples);
    size_t count = min_size(counts[state->next_count], most);
    if (count == state->last_count)
        return 0;
    state->next_count++;
    state->last_count = count;
    return count;
}

/* Returns the changes with one value for each of the named params. */
static sn_value *with_each(study_state *study, sn_value *changes, values names, sn_value *value) {
    for (size_t i = 0; i < names.count; i++)
        changes = pool_take(&study->pool, record_with(changes, sn_as_text(names.items[i]), value));
    return changes;
}

/* Validates the pools with this count and layout. Returns whether that is the best so far. */
static bool propose(search_state *search, retrieve_state *state, size_t count, bool as_choices) {
    study_state *study = &search->study;
    sn_value *count_value = pool_take(&study->pool, sn_int((int64_t)count));
    sn_value *changes = with_each(study, state->changes, state->count_names, count_value);
    if (as_choices)
        changes = with_each(study, changes, state->layout_names, sn_bool(true));

    sn_value *about = study_text(study, "the nearest %zu of %zu example%s from %s%s", count,
                                 state->pool_size, plural_ending(state->pool_size),
                                 source_name(state->origin), as_choices ? ", as choices" : "");
    proposal proposed = {
        .move = move_name, .parent = state->parent, .changes = changes, .about = about};
    candidate *challenger = candidate_for(search, &proposed);
    if (challenger == NULL)
        return false;
    validate_proposal(search, &proposed, challenger);
    return search->best == challenger;
}

static bool is_time_for_choices(const retrieve_state *state) {
    return state->last_count > 0 && state->layout_names.count > 0 && !state->has_tried_choices;
}

/* Pools are made only once, so they are for the best candidate, whichever parent was drawn. */
static void play_retrieve_round(search_state *search, void *own_state, candidate *parent) {
    static const example_source sources[] = {FROM_LABELS, FROM_GOOD_RUNS};
    (void)parent;
    retrieve_state *state = own_state;
    if (is_time_for_choices(state)) {
        state->has_tried_choices = true;
        state->prefers_choices = propose(search, state, state->last_count, true);
        return;
    }

    size_t count = take_count(state);
    while (count == 0 && state->sources_tried < COUNT_OF(sources) && can_spend(search, 0)) {
        make_pools(search, state, sources[state->sources_tried]);
        state->sources_tried++;
        count = take_count(state);
    }
    if (count > 0 && can_spend(search, 0))
        propose(search, state, count, state->prefers_choices);
}

/* ---- The tuned program ---- */

/* Returns the whole pool if a param's value is a pool that was scored, or else the value. */
static sn_value *whole_pool_for(const retrieve_state *state, sn_value *value) {
    for (size_t i = 0; i < state->scored_pools.count; i++) {
        if (sn_equal(state->scored_pools.items[i], value))
            return state->whole_pools.items[i];
    }
    return value;
}

/* Someone who tunes on new rows may expect them to be added to the old pool. */
static void remark_on_lost_pools(search_state *search, tuned_params *tuned) {
    study_state *study = &search->study;
    for (size_t i = 0; i < item_count(tuned->changes); i++) {
        const sn_value *name = record_key(tuned->changes, i);
        size_t old_size = item_count(sn_lookup(search->first->params, name));
        if (old_size == 0 || !is_retrieval_param(search, name, RETRIEVAL_POOL))
            continue;
        sn_value *remark = study_text(study, "The new %s replaces the %zu example%s that it had.",
                                      sn_as_text(name), old_size, plural_ending(old_size));
        values_push(&study->pool, &tuned->remarks, remark);
    }
}

static void complete_pools(search_state *search, void *own_state, tuned_params *tuned) {
    remark_on_lost_pools(search, tuned);
    study_state *study = &search->study;
    const sn_value *scored = tuned->changes;
    for (size_t i = 0; i < item_count(scored) && study_ok(study); i++) {
        sn_value *whole = whole_pool_for(own_state, scored->items[i]);
        size_t added = item_count(whole) - item_count(scored->items[i]);
        if (added == 0)
            continue;
        const char *name = sn_as_text(record_key(scored, i));
        tuned->changes = pool_take(&study->pool, record_with(tuned->changes, name, whole));
        sn_value *remark = study_text(
            study, "After the scoring, %zu validation row%s joined %s, which now has %zu.", added,
            plural_ending(added), name, item_count(whole));
        values_push(&study->pool, &tuned->remarks, remark);
    }
}

/* ---- Setting up ---- */

static const char *const retrieve_settings[] = {"embedder", "max_examples", NULL};

static void read_retrieve_settings(search_state *search, void *own_state,
                                   const sn_value *settings) {
    retrieve_state *state = own_state;
    state->embedder = given_field(settings, "embedder");
    state->max_examples = SIZE_MAX;
    const sn_value *setting = given_field(settings, "max_examples");
    study_check(&search->study,
                read_count_setting("max_examples", setting, 1, &state->max_examples));
}

static void check_retrieve_settings(search_state *search, void *own_state) {
    study_state *study = &search->study;
    const retrieve_state *state = own_state;
    if (state->embedder == NULL)
        return;
    if (state->embedder->kind != SN_TEXT)
        study_refuse(study, "embedder must be a model's name, not %s", SHOW(state->embedder));
    else
        study_check_program(study, embedding_program(study, state->embedder));
}

/* A search that did not ask for this move must make the calls that its journal has, and must not
 * put all its training rows in the program. */
static bool has_embedder(const void *own_state) {
    const retrieve_state *state = own_state;
    return state->embedder != NULL;
}

const move_ops retrieve_move = {
    .name = move_name,
    .settings = retrieve_settings,
    .state_size = sizeof(retrieve_state),
    .when_done = "each count of retrieved examples has been tried",
    .read_settings = read_retrieve_settings,
    .check_settings = check_retrieve_settings,
    .is_default = has_embedder,
    .open = open_with_model_call,
    .least_calls = calls_for_one_row,
    .play_round = play_retrieve_round,
    .complete = complete_pools,
};
