/* sn_optimize: an optimisation from its settings to its result. search.h says what one is. */
#include "optimize/budgeted_study.h"
#include "optimize/result.h"
#include "optimize/rounds.h"
#include "optimize/split.h"
#include "runtime/runtime.h"
#include "transform/model/examples.h"
#include "transform/model/stand_ins.h"
#include <math.h>

/* ---- Settings ---- */

/* The settings beyond those of any study, and those of the moves. The fields are borrowed, and NULL
 * where the setting is absent or none. */
typedef struct {
    sn_value *val;       /* The validation rows: a file's path, or a list of records. */
    sn_value *max_calls; /* The budget. */
    sn_value *seed;
    sn_value *moves; /* A list of the names of the moves that it may use. */
} search_config;

static const char *const search_settings[] = {"val", "max_calls", "seed", "moves", NULL};

static bool is_search_setting(const sn_value *name) {
    return is_listed_setting(name, search_settings) || is_move_setting(name);
}

static search_config search_config_of(const sn_value *settings) {
    return (search_config){
        .val = given_field(settings, "val"),
        .max_calls = given_field(settings, "max_calls"),
        .seed = given_field(settings, "seed"),
        .moves = given_field(settings, "moves"),
    };
}

/* ---- Setting up ---- */

static void set_seed(search_state *search, const sn_value *setting) {
    size_t seed = 0;
    study_check(&search->study, read_count_setting("seed", setting, 0, &seed));
    search->random.state = seed;
}

/* Without the setting, the budget is what the runtime's own cap still allows. */
static void set_budget(search_state *search, const sn_value *setting) {
    /* A float holds each count up to this one, and so does a size_t. */
    static const size_t LARGEST_BUDGET = (size_t)1 << 53;
    study_state *study = &search->study;
    if (setting == NULL && !isfinite(runtime_allowance(study->runtime)))
        study_refuse(study, "say how many calls it may make, with max_calls");

    search->max_calls = runtime_allowed_calls(study->runtime, LARGEST_BUDGET);
    study_check(study, read_count_setting("max_calls", setting, 0, &search->max_calls));
    search->monitor = put_study_under_monitor(study, search->max_calls);
}

static void set_program(search_state *search) {
    study_state *study = &search->study;
    sited_program sited = {0};
    sn_value *failure = add_example_sites(search->given_ir, &sited);
    if (failure != NULL) {
        study_check(study, failure);
        return;
    }
    search->ir = pool_take(&study->pool, sited.ir);
    search->sites = items_of(pool_take(&study->pool, sited.sites));
    release(sited.pooled_sites);
}

/* A stand-in would go on giving the old prompt's answers, whatever the search tried. */
static void drop_stand_ins(search_state *search) {
    study_state *study = &search->study;
    if (!sn_has_stand_ins(search->given_ir))
        return;
    study_notify(study, "the program is tuned without its stand-ins, since they know only its "
                        "present answers; cheapen the tuned program anew");
    sn_ir *original = pool_take(&study->pool, without_stand_ins(search->given_ir));
    if (study_ok(study))
        search->given_ir = original;
}

/* Checks all that can be checked before any call, and returns the moves. */
static move_set prepare_search(search_state *search, const sn_value *settings) {
    study_state *study = &search->study;
    drop_stand_ins(search);
    search_config config = search_config_of(settings);
    set_seed(search, config.seed);
    move_set moves = move_set_new(search, settings);
    set_budget(search, config.max_calls);
    set_program(search);
    move_set_open(search, moves, config.moves);
    if (!study_ok(study))
        return moves;

    split_rows(search, config.val);
    study_check_program(study, search->given_ir);
    study_check_program(study, study->metric.program);
    if (!study_ok(study))
        return moves;

    require_budget_for_one_round(search, moves);
    search->journal_key = search_journal_key(search, settings);
    return moves;
}

/* ---- Searching ---- */

/* Returns the result's record, or NULL if the study fails first. */
static sn_value *run_search(search_state *search, const sn_value *settings) {
    study_state *study = &search->study;
    move_set moves = prepare_search(search, settings);
    if (!study_ok(study))
        return NULL;
    score_baseline(search);
    if (!study_ok(study))
        return NULL;

    const char *stop_reason = play_rounds(search, moves);
    move_set_play_last_rounds(search, moves);
    /* A cap of the runtime's own ends the search as its budget would, with the best so far. */
    if (study_go_on_after_cap(study))
        stop_reason = "the runtime's own cap was reached";
    if (!study_ok(study))
        return NULL;
    return finish_search(search, moves, stop_reason);
}

sn_value *sn_optimize(sn_runtime *runtime, sn_ir *ir, sn_value *settings,
                      const sn_study_hooks *hooks) {
    search_state search = {.given_ir = ir, .lowest_score = INFINITY, .highest_score = -INFINITY};
    sn_value *failure = study_open(&search.study, runtime, ir, settings, is_search_setting, hooks);
    if (failure != NULL)
        return failure;

    sn_value *result = run_search(&search, settings);
    return study_close(&search.study, result);
}
