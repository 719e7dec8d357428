#include "command.h"
#include <unistd.h>

static const flag flags[] = {
    {"output", TEXT, "FILE", "where the rows go: .csv, .tsv, .jsonl or .json"},
    {"feedback", TEXT, "COLUMN", "pull the notes in an earlier output back to the params"},
    {"dry-run", SWITCH, NULL, "show the first request and the calls to expect; send nothing", true},
    {"max-calls", COUNT, "N", "send at most N requests, retries included", true},
    {"raw-cells", SWITCH, NULL, "do not mark as text what a spreadsheet would run"},
    {0}};

/* Feedback is about the run that wrote the input, so it takes that run's journal. */
static sn_value *journal_path(const sn_value *given, const char *input) {
    if (!sn_field(given, "feedback"))
        return journal_from(given, text_of(given, "output"), input);
    if (sn_field(given, "no-journal"))
        return sn_fail(SN_FAULT_VALUE, "--no-journal does not go with --feedback");
    if (sn_field(given, "fresh"))
        return sn_fail(
            SN_FAULT_VALUE,
            "--fresh does not go with --feedback, which is about the answers already given");
    sn_value *path = journal_from(given, input, input);
    if (sn_failed(path) || !access(sn_as_text(path), F_OK))
        return path;
    return instead_of(path,
                      sn_fail(SN_FAULT_IO,
                              "--feedback replays the run that wrote %s, but there is no %s; name "
                              "that run's journal with --journal",
                              input, sn_as_text(path)));
}

/* Takes the job. */
static int finish(sn_job *job, sn_runtime *runtime, const sn_job_options *options,
                  const sn_value *journal, double start) {
    sn_value *outcome = work(NULL, &(sn_stage){job, runtime}), *progress = sn_job_progress(job);
    int status = status_of(outcome);
    sn_job_free(job);
    close_runtime(runtime, outcome);
    sn_value *stats = sn_runtime_stats(runtime);
    if (options->dry_run && !status)
        print_dry_run(progress, stats);
    else
        print_summary(progress, stats, seconds() - start, status ? NULL : options->output);
    if (!status && !options->dry_run && sn_as_int(sn_field(progress, "failed")))
        status = EXIT_ROWS_FAILED;
    if (status)
        say_how_to_resume(runtime, journal);
    sn_release(sn_build("(ooo)", outcome, progress, stats));
    return status;
}

static int run(char **operands, sn_value *given) {
    double start = seconds();
    const sn_value *limit = sn_field(given, "limit");
    if (!sn_field(given, "output") && !sn_field(given, "dry-run"))
        return report(sn_fail(SN_FAULT_VALUE, "say where the rows go: -o OUTPUT"), EXIT_USAGE);
    if (limit && !sn_as_int(limit))
        return report(sn_fail(SN_FAULT_VALUE, "--limit must be at least 1"), EXIT_USAGE);
    sn_ir *ir = program_from(operands[0], given);
    sn_job_options options = {operands[1],
                              text_of(given, "encoding"),
                              .limit = (uint64_t)sn_as_int(limit),
                              .columns = columns_from(given, "input"),
                              .output = text_of(given, "output"),
                              .raw_cells = sn_field(given, "raw-cells"),
                              .notice = on_notice,
                              .feedback = text_of(given, "feedback"),
                              .dry_run = sn_field(given, "dry-run")};
    sn_value *journal = journal_path(given, operands[1]),
             *parts = sn_build("(ooo)", ir, options.columns, journal);
    sn_runtime *runtime =
        sn_failed(parts) ? sn_retain(parts) : runtime_from(&run_command, given, journal);
    sn_job *job = sn_failed(runtime) ? NULL : sn_job_new(runtime, ir, &options);
    int status = EXIT_USAGE;
    if (job && !sn_job_outcome(job)) {
        status = finish(job, runtime, &options, journal, start);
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
    "error. The answers are kept in OUTPUT.journal, so the same command resumes, and pays for none "
    "twice.\n\n"
    "Exit status: 0; 1 if some rows failed; 2 for bad usage, program, input or key setting;\n"
    "3 if the run had to stop; 130 after Ctrl-C.",
    2,
    flags,
    run,
    true};
