/* sennit eval and sennit optimize. */
#include "command.h"
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCORING_FLAGS                                                                              \
    {"label", MANY, "[FIELD=]COLUMN", "the right answers; with several outputs, name each field"}, \
    {                                                                                              \
        "metric", TEXT, "METRIC",                                                                  \
            "exact (default), f1, contains, close:TOLERANCE, judge:MODEL or a saved program"       \
    }

static sn_value *label_from(const sn_value *given) {
    const sn_value *labels = sn_field(given, "label");
    bool lone = sn_length(labels) == 1 && !strchr(sn_as_text(sn_item(labels, 0)), '=');
    return !labels ? sn_none()
           : lone  ? sn_retain(sn_item(labels, 0))
                   : columns_from(given, "label");
}

static sn_value *metric_from(const char *text) {
    if (!text || !strncmp(text, "judge:", strlen("judge:")))
        return text ? sn_judge(strchr(text, ':') + 1, NULL) : sn_none();
    if (strncmp(text, "close:", strlen("close:")))
        return strpbrk(text, "./") ? sn_ir_load(text) : sn_build("{s:s}", "kind", text);
    char *end;
    double tolerance = strtod(text + strlen("close:"), &end);
    if (end == text + strlen("close:") || (*end && strcmp(end, "%")))
        return sn_fail(SN_FAULT_VALUE, "write a tolerance as in close:0.5 or close:2%%, not %s",
                       text);
    return sn_build("{s:s, s:f}", "kind", "close", *end ? "relative" : "tolerance",
                    *end ? tolerance / 100 : tolerance);
}

static void on_step(void *unused, const char *line) {
    (void)unused;
    say("%s", line);
}

/* Takes `more`, the command's own settings. Gives the result, or NULL with the status set. */
static sn_value *study(const command *c, char **operands, sn_value *given, sn_value *more,
                       int *status) {
    sn_value *settings = with(more, "rows", sn_string(operands[1]));
    settings = with(with(settings, "label", label_from(given)), "metric",
                    metric_from(text_of(given, "metric")));
    settings = with(settings, "inputs", columns_from(given, "input"));
    for (size_t i = 0; i < 2; i++) {
        const char *name = i ? "limit" : "encoding";
        settings = with(settings, name, sn_build("v", sn_field(given, name)));
    }
    sn_value *parts =
        sn_build("(ooo)", program_from(operands[0], given), settings,
                 journal_from(given, c == &eval_command ? operands[0] : text_of(given, "output"),
                              operands[1]));
    sn_runtime *runtime =
        sn_failed(parts) ? sn_retain(parts) : runtime_from(c, given, sn_item(parts, 2));
    if (sn_failed(runtime))
        return *status = report(runtime, EXIT_USAGE), instead_of(parts, NULL);
    sn_value *result = (c == &eval_command ? sn_evaluate : sn_optimize)(
        runtime, sn_item(parts, 0), settings, &(sn_study_hooks){work, on_notice, on_step});
    *status = status_of(result);
    close_runtime(runtime, result);
    *status ? say_how_to_resume(runtime, sn_item(parts, 2)) : clear_progress();
    sn_release(instead_of(parts, runtime));
    return *status ? instead_of(result, NULL) : result;
}

static int print_result(const sn_value *given, sn_value *result) {
    if (!sn_field(given, "json"))
        return print_text(sn_retain(sn_field(result, "summary")));
    sn_value *plain = sn_field(result, "program")
                          ? with(sn_retain(result), "program", sn_retain(sn_field(given, "output")))
                          : sn_retain(result);
    return print_text(instead_of(plain, sn_to_json(plain)));
}

static int eval(char **operands, sn_value *given) {
    int status;
    sn_value *more =
        sn_build("{s:o}", "against",
                 text_of(given, "against") ? program_from(text_of(given, "against"), given) : NULL);
    sn_value *result = study(&eval_command, operands, given, more, &status);
    if (result && !(status = print_result(given, result)) &&
        sn_length(sn_field(result, "failures")))
        status = EXIT_ROWS_FAILED;
    sn_release(result);
    return status;
}

/* Known before any call is paid for. */
static sn_value *unwritable(const char *path, const char *data, const char *val) {
    struct stat file, input;
    char *copy = strdup(path);
    bool exists = !stat(path, &file), writable = exists
                                                     ? !S_ISDIR(file.st_mode) && !access(path, W_OK)
                                                     : copy && !access(dirname(copy), W_OK);
    free(copy);
    for (const char *const *rows = (const char *[]){data, val, NULL}; exists && *rows; rows++)
        if (!stat(*rows, &input) && file.st_dev == input.st_dev && file.st_ino == input.st_ino)
            return sn_fail(SN_FAULT_VALUE, "%s is the input; write the output to another file",
                           path);
    return writable ? NULL : sn_fail(SN_FAULT_IO, "cannot write %s", path);
}

static int optimize(char **operands, sn_value *given) {
    const char *output = text_of(given, "output");
    sn_value *failure =
        !output ? sn_fail(SN_FAULT_VALUE, "say where the tuned program goes: -o TUNED")
        : !sn_field(given, "max-calls")
            ? sn_fail(SN_FAULT_VALUE, "say how many calls it may make: --max-calls N")
            : unwritable(output, operands[1], text_of(given, "val"));
    if (failure)
        return report(failure, EXIT_USAGE);
    int status;
    sn_value *more =
        sn_build("{s:v, s:v, s:v, s:v, s:v, s:v, s:v}", "max_calls", sn_field(given, "max-calls"),
                 "val", sn_field(given, "val"), "teacher", sn_field(given, "teacher"), "seed",
                 sn_field(given, "seed"), "moves", sn_field(given, "move"), "params",
                 sn_field(given, "param"), "max_examples", sn_field(given, "max-examples"));
    sn_value *result = study(&optimize_command, operands, given, more, &status);
    sn_value *saved = result ? sn_ir_save(sn_field(result, "program"), output) : NULL;
    if (result && !(status = status_of(saved)) && !(status = print_result(given, result)))
        say("wrote %s", output);
    sn_release(instead_of(saved, result));
    return status;
}

static const flag eval_flags[] = {
    SCORING_FLAGS,
    {"against", TEXT, "PROGRAM", "compare it, row by row, with another program"},
    {"json", SWITCH, NULL, "print the whole result as JSON"},
    {"max-calls", COUNT, "N", "send at most N requests, retries included", true},
    {0}};

static const flag optimize_flags[] = {
    {"output", TEXT, "TUNED", "where the tuned program goes"},
    {"max-calls", COUNT, "N", "the budget: each distinct call counts once, paid or replayed"},
    SCORING_FLAGS,
    {"val", TEXT, "FILE", "the rows that choose the winner (default: a part of DATA)"},
    {"teacher", TEXT, "MODEL", "a stronger model, to write the feedback and the rewrites"},
    {"move", MANY, "NAME", "use only this move: examples or rewrite"},
    {"param", MANY, "NAME", "rewrite only this param"},
    {"max-examples", COUNT, "N", "for one model call (default: 64)"},
    {"seed", COUNT, "N", "for the split and the search (default: 0)"},
    {"json", SWITCH, NULL, "print the whole result as JSON"},
    {0}};

const command eval_command = {
    "eval",
    "PROGRAM DATA --label COLUMN",
    "Score a saved program on labelled rows.\n"
    "It prints the score with its interval, a confusion table for an enum, and the first misses.\n"
    "The answers are kept in PROGRAM.journal. The exit status is that of sennit run.",
    2,
    eval_flags,
    eval,
    true};

const command optimize_command = {
    "optimize",
    "PROGRAM DATA --label COLUMN -o TUNED --max-calls N",
    "Tune a saved program's prompts, and give its model calls worked examples.\n"
    "The tuned program is never worse on the validation rows. The answers are kept in\n"
    "TUNED.journal: the same command resumes for free, and sennit report shows what was tried.",
    2,
    optimize_flags,
    optimize,
    true};
