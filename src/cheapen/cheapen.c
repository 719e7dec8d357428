/* sn_cheapen: a cheapening from its settings to its result. state.h says what one is made of. */
#include "cheapen/probe.h"
#include "cheapen/result.h"
#include "cheapen/sample.h"
#include "runtime/runtime.h"
#include <math.h>

/* ---- Settings ---- */

enum { DEFAULT_MAX_CALLS = 3000 };
static const double DEFAULT_SHARE = 0.95;

bool is_cheapen_setting(const sn_value *name) {
    static const char *const names[] = {"agree",    "confidence", "max_calls", "seed",
                                        "embedder", "cheaper",    NULL};
    return is_listed_setting(name, names);
}

static double read_share(study_state *study, const sn_value *settings, const char *name) {
    const sn_value *value = given_field(settings, name);
    if (value == NULL)
        return DEFAULT_SHARE;
    if (value->kind == SN_FLOAT && value->real > 0 && value->real < 1)
        return value->real;
    study_refuse(study, "%s must be a number above 0 and below 1, such as 0.95, not %s", name,
                 SHOW(value));
    return DEFAULT_SHARE;
}

static sn_value *read_model(study_state *study, const sn_value *settings, const char *name) {
    sn_value *value = given_field(settings, name);
    if (value != NULL && (value->kind != SN_TEXT || value->length == 0))
        study_refuse(study, "%s must be the name of a model, not %s", name, SHOW(value));
    return value;
}

cheapen_config cheapen_config_read(study_state *study, const sn_value *settings) {
    cheapen_config config = {.max_calls = DEFAULT_MAX_CALLS};
    config.promise.agree = read_share(study, settings, "agree");
    config.promise.confidence = read_share(study, settings, "confidence");
    const sn_value *max_calls = given_field(settings, "max_calls");
    study_check(study, read_count_setting("max_calls", max_calls, 0, &config.max_calls));
    study_check(study, read_count_setting("seed", given_field(settings, "seed"), 0, &config.seed));
    config.embedder = read_model(study, settings, "embedder");
    config.cheaper = read_model(study, settings, "cheaper");
    return config;
}

/* The rows beyond the budget are those among which the classifiers find their doubts. */
size_t rows_to_sample(const cheapen_config *config) {
    enum { ROWS_PER_CALL = 2, MORE_ROWS = 9000, MOST_CALLS = 500000 };
    return min_size(config->max_calls, MOST_CALLS) * ROWS_PER_CALL + MORE_ROWS;
}

/* ---- Before any call ---- */

static double least_calls_per_row(cheapening *self) {
    const sn_value *bounds = pool_take(&self->study->pool, sn_cost(self->ir, NULL));
    return fmax(1, sn_as_float(sn_item(bounds, 0)));
}

static sn_value *program_obstacle(cheapening *self) {
    if (self->step_count == 0)
        return study_text(self->study, "the program has no call of a language model");
    if (count_open_steps(self) > 0)
        return NULL;
    return study_text(self->study,
                      "no call of the program can have a stand-in; %s cannot, since %s",
                      sn_as_text(self->steps[0].chain.name), sn_as_text(self->steps[0].reason));
}

/* Fills `self` with all that needs no call, and returns the obstacle or NULL. */
static sn_value *prepare(cheapening *self, study_state *study, sn_ir *ir,
                         const cheapen_config *config, outcome_list sample) {
    *self = (cheapening){.study = study, .config = config, .ir = ir};
    self->max_calls = config->max_calls;
    if (!config->stops_at_caps)
        self->max_calls = runtime_allowed_calls(study->runtime, config->max_calls);

    find_steps(self);
    find_distinct_rows(self, sample);
    if (!study_ok(study))
        return NULL;
    sn_value *obstacle = program_obstacle(self);
    if (obstacle != NULL)
        return obstacle;
    return plan_obstacle(self, least_calls_per_row(self));
}

sn_value *cheapen_obstacle(study_state *study, sn_ir *ir, const cheapen_config *config,
                           outcome_list sample) {
    cheapening self;
    return prepare(&self, study, ir, config, sample);
}

static void check_models(cheapening *self) {
    study_state *study = self->study;
    study_check_program(study, self->ir);
    if (self->config->embedder != NULL)
        study_check_models(study, study_list(study, VALUES(self->config->embedder)));
    if (self->config->cheaper != NULL)
        study_check_models(study, study_list(study, VALUES(self->config->cheaper)));
}

/* ---- Cheapening ---- */

static sn_value *learn_and_calibrate(cheapening *self) {
    learn_stand_ins(self, least_calls_per_row(self));
    if (!study_ok(self->study))
        return NULL;
    choose_chains(self);
    calibration test = calibrate(self);
    return finish_cheapening(self, &test);
}

sn_value *cheapen_rows(study_state *study, sn_ir *ir, const cheapen_config *config,
                       outcome_list sample) {
    cheapening self;
    const sn_value *obstacle = prepare(&self, study, ir, config, sample);
    if (obstacle != NULL)
        study_refuse(study, "%s", sn_as_text(obstacle));
    check_models(&self);
    self.probe = pool_take(&study->pool, probe_new(self.step_count, self.max_calls));
    if (!study_ok(study))
        return NULL;

    call_limiter outer = study->limiter;
    study->limiter = (call_limiter){.hook = self.probe, .has_refused = probe_has_refused};
    sn_value *result = learn_and_calibrate(&self);
    study->limiter = outer;
    table_free(&self.rows_by_number, NULL);
    table_free(&self.vectors, NULL);
    return result;
}

sn_value *sn_cheapen(sn_runtime *runtime, sn_ir *ir, sn_value *settings,
                     const sn_study_hooks *hooks) {
    study_state study;
    sn_value *failure =
        study_open_unlabelled(&study, runtime, ir, settings, is_cheapen_setting, hooks);
    if (failure != NULL)
        return failure;
    cheapen_config config = cheapen_config_read(&study, settings);
    study_replay_failures(&study);
    sn_ir *original = pool_take(&study.pool, without_stand_ins(ir));
    if (!study_ok(&study))
        return study_close(&study, NULL);

    outcome_list sample = sample_data(&study, original, rows_to_sample(&config), config.seed);
    if (!study_ok(&study))
        return study_close(&study, NULL);
    return study_close(&study, cheapen_rows(&study, original, &config, sample));
}
