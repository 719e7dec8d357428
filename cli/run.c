#include "command.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const flag flags[] = {
    {"output", TEXT, "FILE", "where the rows go: .csv, .tsv, .jsonl or .json"},
    {"input", MANY, "NAME=COLUMN", "feed the program's input NAME from another column"},
    {"limit", COUNT, "N", "run only the first N rows"},
    {"model", MANY, "[OLD=]NEW", "ask the model NEW instead, as in openai/gpt-4.1-mini"},
    {"feedback", TEXT, "COLUMN", "pull the notes in an earlier output back to the params"},
    {"dry-run", SWITCH, NULL, "show the first request and the calls to expect; send nothing", true},
    {"journal", TEXT, "FILE", "keep the answers here (default: OUTPUT.journal)"},
    {"no-journal", SWITCH, NULL, "keep no answers"},
    {"fresh", SWITCH, NULL, "ask again; the new answers win", true},
    {"offline", SWITCH, NULL, "only replay the journal", true},
    {"concurrency", COUNT, "N", "the most requests in flight (default: 64)", true},
    {"rpm", NUMBER, "N", "the most requests a minute", true},
    {"tpm", NUMBER, "N", "the most tokens a minute", true},
    {"timeout", NUMBER, "SECONDS", "for one attempt at a request (default: 600)", true},
    {"retries", COUNT, "N", "further attempts after a passing fault (default: 8)", true},
    {"max-calls", COUNT, "N", "send at most N requests, retries included", true},
    {"max-cost", NUMBER, "AMOUNT", "stop before spending more; needs --price", true},
    {"price", PRICE, "IN,OUT", "of a million input and a million output tokens", true},
    {"base-url", TEXT, "URL", "the server, instead of the provider's own or its variable", true},
    {"models", TEXT, "JSON", "settings by model: {\"openai/x\": {\"rpm\": 500}}"},
    {"encoding", TEXT, "NAME", "of the input, where it cannot be told"},
    {"raw-cells", SWITCH, NULL, "do not mark as text what a spreadsheet would run"},
    {0}};

static volatile sig_atomic_t interrupted;

static void on_signal(int number) { interrupted = number; }

static void on_notice(void *unused, const char *message) {
    (void)unused;
    say("%s", message);
}

/* ---- From flags to a program, a runtime and a job ---- */

static bool lists(const sn_value *models, const char *name, size_t size) {
    for (size_t i = 0; sn_item(models, i); i++)
        if (sn_length(sn_item(models, i)) == size &&
            !strncmp(sn_as_text(sn_item(models, i)), name, size))
            return true;
    return false;
}

/* Takes `ir`. */
static sn_ir *with_model(sn_ir *ir, const char *choice) {
    sn_value *models = sn_ir_models(ir), *shown = sn_repr(models), *result = NULL;
    const char *equals = strchr(choice, '=');
    char *old = equals ? strndup(choice, (size_t)(equals - choice)) : NULL;
    if (sn_failed(shown))
        result = sn_retain(shown);
    else if (equals && (!old || !lists(models, old, strlen(old))))
        result = sn_fail(SN_FAULT_KEY, "--model %s: the program's models are %s", choice,
                         sn_as_text(shown));
    else if (!equals && sn_length(models) > 1)
        result =
            sn_fail(SN_FAULT_VALUE, "the program asks several models, %s; write --model OLD=NEW",
                    sn_as_text(shown));
    else
        result = sn_replace_model(ir, old, equals ? equals + 1 : choice);
    free(old);
    sn_release(sn_build("(ooo)", ir, models, shown));
    return result;
}

static sn_value *columns_from(const sn_value *renames) {
    sn_value *columns = sn_build("{}");
    for (size_t i = 0; sn_item(renames, i); i++) {
        const char *rename = sn_as_text(sn_item(renames, i)), *equals = strchr(rename, '=');
        char *name = equals ? strndup(rename, (size_t)(equals - rename)) : NULL;
        columns =
            with(columns, name ? name : "",
                 name ? sn_string(equals + 1)
                      : sn_fail(SN_FAULT_VALUE, "--input takes NAME=COLUMN, not \"%s\"", rename));
        free(name);
    }
    return columns;
}

/* Feedback is about the run that wrote the input, so it takes that run's journal. */
static sn_value *journal_path(const sn_value *given, const char *input) {
    bool feedback = sn_field(given, "feedback"), named = sn_field(given, "journal");
    const char *beside = feedback ? input : text_of(given, "output");
    if (sn_field(given, "no-journal") && (named || feedback))
        return sn_fail(SN_FAULT_VALUE, "--no-journal does not go with --%s",
                       named ? "journal" : "feedback");
    if (feedback && sn_field(given, "fresh"))
        return sn_fail(
            SN_FAULT_VALUE,
            "--fresh does not go with --feedback, which is about the answers already given");
    if (sn_field(given, "no-journal") || (!named && !beside))
        return sn_none();
    char *path = NULL;
    if (asprintf(&path, named ? "%s" : "%s.journal", named ? text_of(given, "journal") : beside) <
        0)
        return sn_fail(SN_FAULT_MEMORY, "out of memory");
    bool clashes = !strcmp(path, input) ||
                   (sn_field(given, "output") && !strcmp(path, text_of(given, "output")));
    sn_value *result =
        clashes ? sn_fail(SN_FAULT_VALUE, "the journal needs a file of its own, not %s", path)
        : feedback && access(path, F_OK)
            ? sn_fail(SN_FAULT_IO,
                      "--feedback replays the run that wrote %s, but there is no %s; name "
                      "that run's journal with --journal",
                      input, path)
            : sn_string(path);
    free(path);
    return result;
}

static sn_value *settings_from(const sn_value *given, const char *input) {
    sn_value *settings = sn_build("{s:o}", "journal", journal_path(given, input)),
             *models = sn_field(given, "models");
    for (const flag *f = flags; f->name; f++) {
        char name[32];
        snprintf(name, sizeof name, "%s", f->name);
        if (strchr(name, '-'))
            *strchr(name, '-') = '_';
        if (f->is_setting && sn_field(given, f->name))
            settings = with(settings, name, sn_retain(sn_field(given, f->name)));
    }
    return models ? with(settings, "models", sn_from_json(sn_as_text(models), sn_length(models)))
                  : settings;
}

/* ---- Running ---- */

static void prepare_process(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a failed write is reported like any other */
    signal(SIGPIPE, SIG_IGN);
}

static void allow_more_files(void) {
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files)) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static void show_progress(sn_job *job, sn_runtime *runtime, double elapsed, size_t *notices) {
    sn_value *progress = sn_job_progress(job), *stats = sn_runtime_stats(runtime);
    for (const sn_value *notice; (notice = sn_item(sn_field(stats, "notices"), *notices));
         ++*notices)
        say("%s", sn_as_text(notice));
    draw_progress(progress, stats, elapsed);
    sn_release(progress);
    sn_release(stats);
}

static void work(sn_job *job, sn_runtime *runtime, double start) {
    size_t notices = 0;
    prepare_process();
    for (double shown = start; !sn_job_outcome(job) && !interrupted;) {
        if (!sn_job_next(job) &&
            !sn_job_outcome(job)) /* a saved program has no other request than a tick */
            sn_session_wait(sn_job_session(job), 100);
        if (seconds() - shown >= 0.1 || sn_job_outcome(job))
            show_progress(job, runtime, (shown = seconds()) - start, &notices);
    }
}

/* Takes the job. */
static int conclude(sn_job *job, sn_runtime *runtime, const sn_job_options *options,
                    const char *journal, double start) {
    sn_value *outcome = sn_retain(sn_job_outcome(job)), *progress = sn_job_progress(job);
    int status = !outcome ? (interrupted == SIGINT ? EXIT_INTERRUPTED : 128 + interrupted)
                 : sn_failed(outcome)
                     ? (sn_failure_fault(outcome) == SN_FAULT_CONFIG ? EXIT_USAGE : EXIT_STOPPED)
                 : sn_as_int(sn_field(progress, "failed")) && !options->dry_run ? EXIT_ROWS_FAILED
                                                                                : 0;
    if (status > EXIT_ROWS_FAILED)
        say("%s", outcome ? sn_failure_message(outcome) : "interrupted");
    sn_job_free(job);
    for (int waits = 0; !interrupted && !sn_runtime_drain(runtime, 100); waits++)
        if (waits == 20)
            say("waiting for the replies on their way, to keep them; Ctrl-C gives them up");
    sn_value *closed = sn_runtime_close(runtime), *stats = sn_runtime_stats(runtime);
    if (sn_failed(closed) && !sn_failed(outcome))
        say("%s", sn_failure_message(closed));
    if (options->dry_run && !status)
        print_dry_run(progress, stats);
    else
        print_summary(progress, stats, seconds() - start,
                      status > EXIT_ROWS_FAILED ? NULL : options->output);
    if (status && journal && *journal && !options->dry_run &&
        sn_as_int(sn_field(stats, "answered")))
        say("the answers so far are in %s; run the command again to ask only for the rest",
            journal);
    sn_release(sn_build("(oooo)", outcome, progress, closed, stats));
    return status;
}

static int run(char **operands, sn_value *given) {
    double start = seconds();
    const sn_value *limit = sn_field(given, "limit");
    if (!sn_field(given, "output") && !sn_field(given, "dry-run"))
        return report(sn_fail(SN_FAULT_VALUE, "say where the rows go: -o OUTPUT"), EXIT_USAGE);
    if (limit && !sn_as_int(limit))
        return report(sn_fail(SN_FAULT_VALUE, "--limit must be at least 1"), EXIT_USAGE);
    allow_more_files();
    sn_ir *ir = sn_ir_load(operands[0]);
    for (size_t i = 0; sn_item(sn_field(given, "model"), i); i++)
        ir = with_model(ir, sn_as_text(sn_item(sn_field(given, "model"), i)));
    sn_job_options options = {operands[1],
                              text_of(given, "encoding"),
                              .limit = (uint64_t)sn_as_int(limit),
                              .columns = columns_from(sn_field(given, "input")),
                              .output = text_of(given, "output"),
                              .raw_cells = sn_field(given, "raw-cells"),
                              .notice = on_notice,
                              .feedback = text_of(given, "feedback"),
                              .dry_run = sn_field(given, "dry-run")};
    sn_value *settings = settings_from(given, operands[1]),
             *parts = sn_build("(ooo)", ir, options.columns, settings);
    sn_runtime *runtime = sn_failed(parts) ? sn_retain(parts) : sn_runtime_new(settings);
    sn_job *job = sn_failed(runtime) ? NULL : sn_job_new(runtime, ir, &options);
    int status = EXIT_USAGE;
    if (job && !sn_job_outcome(job)) {
        work(job, runtime, start);
        status = conclude(job, runtime, &options, text_of(settings, "journal"), start);
    } else {
        say("%s", job                  ? sn_failure_message(sn_job_outcome(job))
                  : sn_failed(runtime) ? sn_failure_message(runtime)
                                       : "out of memory");
        sn_job_free(job);
    }
    sn_release(runtime);
    sn_release(parts);
    return status;
}

const command run_command = {
    "run",
    "PROGRAM INPUT -o OUTPUT",
    "Run a saved program over the rows of a file.\n"
    "INPUT is CSV, TSV, JSON Lines or JSON, or - for standard input. Its columns feed the "
    "program's\n"
    "inputs by name. Each output row is the input row, the program's outputs and, if it failed, "
    "its\n"
    "error. Run the same command again to resume: no answer is paid for twice.\n\n"
    "Exit status: 0; 1 if some rows failed; 2 for bad usage, program, input or key setting;\n"
    "3 if the run had to stop; 130 after Ctrl-C.",
    2,
    flags,
    run};
