/* What the commands eval, optimize, blame and cheapen share. */
#include "study.h"
#include "arguments.h"
#include "json_result.h"
#include "output.h"
#include "progress.h"
#include "records.h"
#include "setup.h"
#include "work.h"
#include <stdlib.h>
#include <string.h>

/* ---- Settings ---- */

/* Returns none, the name of one column, or a record with a column for each field. Among several
 * labels, a column that is named alone is for the field of its name. */
static sn_value *label_setting(const sn_value *labels) {
    if (labels == NULL)
        return sn_none();
    sn_value *first = sn_item(labels, 0);
    if (sn_length(labels) == 1 && strchr(sn_as_text(first), '=') == NULL)
        return sn_retain(first);

    sn_value *columns = sn_build("{}");
    for (size_t i = 0; i < sn_length(labels); i++) {
        sn_value *label = sn_item(labels, i);
        if (strchr(sn_as_text(label), '=') == NULL)
            set_field(&columns, sn_as_text(label), sn_retain(label));
        else
            set_pair(&columns, sn_as_text(label));
    }
    return columns;
}

/* Returns the rest of `text` if it starts with `prefix`, and else NULL. */
static const char *after_prefix(const char *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (strncmp(text, prefix, size) != 0)
        return NULL;
    return text + size;
}

/* `tolerance` is the part of `metric` after "close:". */
static sn_value *close_metric(const char *metric, const char *tolerance) {
    const double per_cent = 100;
    char *unit;
    double amount = strtod(tolerance, &unit);
    if (unit > tolerance && strcmp(unit, "") == 0)
        return sn_build("{s:s, s:f}", "kind", "close", "tolerance", amount);
    if (unit > tolerance && strcmp(unit, "%") == 0)
        return sn_build("{s:s, s:f}", "kind", "close", "relative", amount / per_cent);
    return sn_fail(SN_FAULT_VALUE, "write a tolerance as in close:0.5 or close:2%%, not %s",
                   metric);
}

/* Returns none, a record that names a built-in metric, or a program. */
static sn_value *metric_setting(const char *metric) {
    if (metric == NULL)
        return sn_none();

    const char *judge_model = after_prefix(metric, "judge:");
    if (judge_model != NULL)
        return sn_judge(judge_model, NULL);
    const char *tolerance = after_prefix(metric, "close:");
    if (tolerance != NULL)
        return close_metric(metric, tolerance);
    if (strcmp(metric, "exact:unordered") == 0)
        return sn_build("{s:s, s:b}", "kind", "exact", "ordered", false);

    bool is_path = strpbrk(metric, "./") != NULL;
    if (is_path)
        return sn_ir_load(metric);
    return sn_build("{s:s}", "kind", metric);
}

static sn_value *study_settings(const arguments *args, const study_request *request) {
    sn_value *settings = request->own_settings(args);
    set_field(&settings, "rows", sn_string(args->operands[OPERAND_ROWS]));
    set_field(&settings, "label", label_setting(args->flags[FLAG_LABEL]));
    set_field(&settings, "metric", metric_setting(flag_text(args, FLAG_METRIC)));
    set_field(&settings, "inputs", column_record(args->flags[FLAG_INPUT], "input"));
    set_field(&settings, "encoding", flag_or_none(args, FLAG_ENCODING));
    set_field(&settings, "limit", flag_or_none(args, FLAG_LIMIT));
    return settings;
}

/* ---- Running ---- */

/* What a study is made of. Each value is NULL until it is made. */
typedef struct {
    sn_ir *program;
    sn_value *settings;
    sn_value *journal; /* Its path, or none. */
    sn_value *verdict; /* That of check_study_files. */
    sn_runtime *runtime;
} study_setup;

/* Returns none, or a failure. The program is not among the files that the output must spare, since
 * a tuned program may take the place of its original. */
static sn_value *check_study_files(const arguments *args, const sn_value *journal) {
    const char *inputs[] = {args->operands[OPERAND_ROWS], flag_text(args, FLAG_VAL)};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        sn_files files = {.input = inputs[i], .output = flag_text(args, FLAG_OUTPUT)};
        sn_value *verdict = check_files(files, journal);
        if (sn_failed(verdict))
            return verdict;
    }
    return check_files((sn_files){.program = args->operands[OPERAND_PROGRAM]}, journal);
}

/* Returns NULL, or the first value that turned out to be a failure, borrowed from `setup`. */
static const sn_value *make_setup(study_setup *setup, const arguments *args,
                                  const study_request *request) {
    setup->program = load_program(args, args->operands[OPERAND_PROGRAM]);
    if (sn_failed(setup->program))
        return setup->program;

    setup->settings = study_settings(args, request);
    if (sn_failed(setup->settings))
        return setup->settings;

    setup->journal = choose_journal(args, request->journal_beside);
    if (sn_failed(setup->journal))
        return setup->journal;

    setup->verdict = check_study_files(args, setup->journal);
    if (sn_failed(setup->verdict))
        return setup->verdict;

    setup->runtime = open_runtime(args, setup->journal);
    if (sn_failed(setup->runtime))
        return setup->runtime;
    return NULL;
}

static void free_setup(study_setup *setup) {
    sn_release(setup->runtime);
    sn_release(setup->verdict);
    sn_release(setup->journal);
    sn_release(setup->settings);
    sn_release(setup->program);
}

/* Returns 0 after setting `*result`, which the caller then owns. Otherwise it says what went wrong,
 * and returns the exit status. */
static int complete_study(const study_setup *setup, const study_request *request,
                          sn_value **result) {
    sn_study_hooks hooks = {
        .work = work_on_stage, .notice = say_for_engine, .step = say_for_engine};
    sn_value *outcome = request->study(setup->runtime, setup->program, setup->settings, &hooks);
    int status = report_outcome(outcome);
    close_runtime(setup->runtime, outcome);
    add_json_spending(setup->runtime, setup->journal);
    if (status != 0) {
        say_how_to_resume(setup->runtime, setup->journal);
        sn_release(outcome);
        return status;
    }

    clear_progress();
    *result = outcome;
    return 0;
}

int run_study(const arguments *args, const study_request *request) {
    study_setup setup = {0};
    sn_value *result = NULL;
    const sn_value *failure = make_setup(&setup, args, request);
    int status;
    if (failure != NULL)
        status = report_misuse(sn_failure_message(failure));
    else
        status = complete_study(&setup, request, &result);
    free_setup(&setup);
    if (status != 0)
        return status;

    status = request->deliver(args, result);
    sn_release(result);
    return status;
}

int print_study_result(const arguments *args, sn_value *result) {
    if (!has_flag(args, FLAG_JSON))
        return print_result(sn_retain(sn_field(result, "summary")));

    /* JSON cannot hold a tuned program, so the path at which it was saved stands for it. */
    sn_value *plain = sn_retain(result);
    const sn_value *program = sn_field(result, "program");
    if (program != NULL && sn_kind_of(program) == SN_PROGRAM)
        set_field(&plain, "program", flag_or_none(args, FLAG_OUTPUT));
    add_json_fields(plain);
    return 0;
}

int deliver_program(const arguments *args, sn_value *result) {
    const char *output = flag_text(args, FLAG_OUTPUT);
    sn_value *saved = sn_ir_save(sn_field(result, "program"), output);
    int status = report_outcome(saved);
    sn_release(saved);
    if (status != 0)
        return status;

    status = print_study_result(args, result);
    if (status == 0)
        say("wrote %s", output);
    return status;
}
