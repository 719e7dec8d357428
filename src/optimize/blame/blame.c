/* sn_blame: an inquiry from its settings to its result. inquiry.h says what one is. */
#include "eval/enrolment.h"
#include "eval/samples.h"
#include "optimize/blame/cases.h"
#include "optimize/blame/findings.h"
#include "optimize/blame/investigate.h"
#include "optimize/blame/replay.h"
#include "optimize/blame/source.h"
#include "optimize/budgeted_study.h"
#include "optimize/monitor.h"
#include "optimize/random.h"
#include "runtime/runtime.h"
#include "transform/model/examples.h"
#include "value/repr.h"
#include <stdio.h>

enum {
    BATCH_ROWS = 40,    /* It runs so many rows at a time, */
    MAX_MISSES = 12,    /* until it has so many misses, */
    SEARCH_DIVISOR = 3, /* or has spent a third of the budget. */
    MIN_ROWS = 2,
    MIN_MISSES = 4,     /* The budget cuts the misses down to no fewer than this. */
    TRIALS_PER_STEP = 2 /* It should pay for so many on each miss. */
};

typedef struct {
    study_state study;
    blame_inquiry inquiry;
    outcome_list rows;    /* In the order in which they are run. */
    sn_value *max_calls;  /* The budget as an int, or NULL if there is none. */
    size_t calls_per_row; /* An estimate, which is at least 1. */
} blame_state;

/* ---- Setting up ---- */

static bool is_blame_setting(const sn_value *name) {
    static const char *const names[] = {"teacher", "step_labels", "max_calls", "seed", NULL};
    return is_listed_setting(name, names);
}

/* Without the setting, the budget is what the runtime's own cap still allows. */
static void set_budget(blame_state *state, const sn_value *setting) {
    study_state *study = &state->study;
    size_t budget = runtime_allowed_calls(study->runtime, SIZE_MAX);
    study_check(study, read_count_setting("max_calls", setting, 0, &budget));
    if (budget <= INT64_MAX)
        state->max_calls = pool_take(&study->pool, sn_int((int64_t)budget));

    state->inquiry.call_ceiling = budget;
    put_study_under_monitor(study, budget);
}

static void set_program(blame_state *state, sn_ir *ir) {
    study_state *study = &state->study;
    sited_program sited = {0};
    if (!study_check(study, add_example_sites(ir, &sited))) {
        sited_program_free(&sited);
        return;
    }
    state->inquiry.ir = pool_take(&study->pool, retain(sited.ir));
    sited_program_free(&sited);

    state->inquiry.steps = find_program_steps(study, state->inquiry.ir);
    if (state->inquiry.steps.count == 0)
        study_refuse(study, "the program makes no model call, so it has no step to blame");
    study_check_program(study, ir);
    study_check_program(study, study->metric.program);
}

static void set_teacher(blame_state *state, sn_value *teacher) {
    study_state *study = &state->study;
    state->inquiry.teacher = teacher;
    if (teacher != NULL && teacher->kind != SN_TEXT)
        study_refuse(study, "teacher must be a model's name, not %s", SHOW(teacher));
    else if (teacher != NULL)
        study_check_models(study, study_tuple(study, VALUES(teacher)));
}

/* The first rows of a file are no sample, so they are shuffled. */
static void set_rows(blame_state *state, sn_ir *ir, const sn_value *seed_setting) {
    study_state *study = &state->study;
    size_t seed = 0;
    if (!study_check(study, read_count_setting("seed", seed_setting, 0, &seed)))
        return;
    sample_set samples = load_samples(study, ir, study->labels, study->config.rows, 0);
    if (!study_ok(study))
        return;
    report_skipped_rows(study, samples.skipped, samples.skipped_count);
    enrol_rows(study);

    random_stream random = {.state = seed};
    state->rows = stratified_shuffle(study, &random, samples.rows, LABELS_IN_PROPORTION);
    state->calls_per_row = estimate_calls_per_row(study, ir, samples.rows.items[0].row);
    check_step_labels(&state->inquiry, state->rows);

    size_t needed = SEARCH_DIVISOR * MIN_ROWS * state->calls_per_row;
    if (state->inquiry.call_ceiling < needed)
        study_refuse(study,
                     "%zu calls are too few for any experiment, which takes at least %zu; "
                     "raise max_calls",
                     state->inquiry.call_ceiling, needed);
}

/* ---- Finding misses ---- */

static size_t affordable_misses(const blame_state *state) {
    size_t left = state->inquiry.call_ceiling - monitor_calls_spent(state->study.limiter.hook);
    size_t calls_per_miss = TRIALS_PER_STEP * state->inquiry.steps.count * state->calls_per_row;
    return min_size(max_size(left / calls_per_miss, MIN_MISSES), MAX_MISSES);
}

/* Runs the program as it is, and makes the inquiry's cases. Returns the rows that it has run. */
static outcome_list find_cases(blame_state *state) {
    study_state *study = &state->study;
    blame_inquiry *inquiry = &state->inquiry;
    call_list *calls = pool_alloc(&study->pool, state->rows.count, sizeof *calls);
    size_t allowance = inquiry->call_ceiling / SEARCH_DIVISOR;
    (void)snprintf(study->activity, sizeof study->activity, "looking for misses");

    outcome_list done = {.items = state->rows.items};
    while (inquiry_goes_on(inquiry) && count_misses(done) < MAX_MISSES) {
        size_t left = allowance - min_size(monitor_calls_spent(study->limiter.hook), allowance);
        size_t count = min_size(left / state->calls_per_row, BATCH_ROWS);
        outcome_list batch = outcomes_slice(state->rows, done.count, count);
        if (batch.count == 0)
            break;
        run_logged(inquiry, batch, NULL, calls + done.count);
        if (!inquiry_goes_on(inquiry))
            break;
        done.count += batch.count;
        if (count_without_verdict(batch) == batch.count)
            break;
        size_t spent = monitor_calls_spent(study->limiter.hook);
        state->calls_per_row = max_size((spent + done.count - 1) / done.count, 1);
    }
    if (done.count == 0)
        study_refuse(study, "%zu calls were too few to run the program as it is; raise max_calls",
                     inquiry->call_ceiling);
    if (study_ok(study))
        set_cases(inquiry, done, calls, affordable_misses(state));
    return done;
}

/* Rows that say nothing of the program must not pass for a program without a fault. */
static void require_cases(blame_state *state, outcome_list rows) {
    if (!study_ok(&state->study) || state->inquiry.cases.count > 0)
        return;
    const sn_value *error = first_row_error(rows);
    if (error == NULL)
        error = first_metric_error(rows);
    study_check(&state->study, sn_fail(SN_FAULT_STOPPED, "the program could not be scored: %s",
                                       sn_as_text(error)));
}

/* ---- The result ---- */

/* Returns what tells this inquiry from others in the same journal. */
static digest journal_key(blame_state *state, const sn_value *settings, outcome_list rows) {
    study_state *study = &state->study;
    buffer identity = {0};
    buffer_string(&identity, sn_as_text(pool_take(&study->pool, sn_ir_print(state->inquiry.ir))));
    buffer_repr(&identity, state->study.labels);
    buffer_string(&identity, SHOW(given_field(settings, "teacher")));
    for (size_t i = 0; i < rows.count; i++)
        buffer_repr(&identity, rows.items[i].row->cells);
    const sn_value *text = study_finish_text(study, &identity);
    return sha256(sn_as_text(text), failed(text) ? 0 : text->length);
}

static sn_value *finish_blame(blame_state *state, const blame_findings *findings,
                              const sn_value *settings) {
    study_state *study = &state->study;
    value_pool *pool = &study->pool;
    sn_value *record = findings_record(findings);
    sn_value *count = pool_take(pool, sn_int((int64_t)monitor_calls_spent(study->limiter.hook)));
    sn_value *budget = state->max_calls != NULL ? state->max_calls : sn_none();
    record = pool_take(pool, record_with(record, "spent", count));
    record = pool_take(pool, record_with(record, "max_calls", budget));
    digest key = journal_key(state, settings, findings->rows);
    if (study_ok(study))
        study_check(study, runtime_keep_result(study->runtime, "blame", key, record));

    spending spent = spending_since(pool, study->runtime, &study->spent_before);
    sn_value *summary = blame_summary(findings, &spent);
    record = record_with_spending(pool, record, &spent);
    return pool_take(pool, record_with(record, "summary", summary));
}

/* Returns the result's record, or NULL if the study fails first. */
static sn_value *run_blame(blame_state *state, sn_ir *ir, const sn_value *settings) {
    study_state *study = &state->study;
    state->inquiry = (blame_inquiry){
        .study = study, .step_labels = given_field(settings, "step_labels"), .is_thorough = true};
    set_budget(state, given_field(settings, "max_calls"));
    set_program(state, ir);
    set_teacher(state, given_field(settings, "teacher"));
    set_rows(state, ir, given_field(settings, "seed"));
    if (!study_ok(study))
        return NULL;

    blame_findings findings = {.inquiry = &state->inquiry};
    findings.rows = find_cases(state);
    require_cases(state, findings.rows);
    findings.verdict = investigate(&state->inquiry);
    if (!study_ok(study))
        return NULL;
    return finish_blame(state, &findings, settings);
}

sn_value *sn_blame(sn_runtime *runtime, sn_ir *ir, sn_value *settings,
                   const sn_study_hooks *hooks) {
    blame_state state = {0};
    sn_value *failure = study_open(&state.study, runtime, ir, settings, is_blame_setting, hooks);
    if (failure != NULL)
        return failure;

    sn_value *result = run_blame(&state, ir, settings);
    return study_close(&state.study, result);
}
