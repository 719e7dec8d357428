/* The functions of _core that run a program over a data set. The stub describes the record
 * `options`, which the job keeps as the data of its callbacks. */
#include "binding.h"
#include "host_object.h"
#include "sessions.h"

/* ---- The job's callbacks, each of which calls the Python function of that name ---- */

static sn_value *call_read(void *options) {
    sn_value *row = call_python_function(sn_field(options, "read"), sn_build("()"));
    return null_if_none(row);
}

static sn_value *call_rewind(void *options) {
    return call_python_function(sn_field(options, "rewind"), sn_build("()"));
}

static void call_notice(void *options, const char *message) {
    tell_python(sn_field(options, "notice"), message);
}

/* Returns the tuple (index, row, failed, result). It takes two steps, because the result may be a
 * failure and only sn_with_items accepts one as an item. */
static sn_value *finished_arguments(uint64_t index, sn_value *row, sn_value *result) {
    sn_value *row_failed = sn_bool(sn_failed(result));
    sn_value *with_gap = sn_build("(ivvn)", (int64_t)index, row, row_failed);
    if (sn_failed(with_gap))
        return with_gap;

    sn_value *index_value = sn_item(with_gap, 0);
    sn_value *items[] = {index_value, row, row_failed, result};
    sn_value *args = sn_with_items(with_gap, items);
    sn_release(with_gap);
    return args;
}

static sn_value *call_finished(void *options, uint64_t index, sn_value *row, sn_value *result) {
    sn_value *args = finished_arguments(index, row, result);
    return call_python_function(sn_field(options, "finished"), args);
}

/* ---- Jobs ---- */

/* The result borrows from `options`. */
static sn_job_options read_job_options(sn_value *options) {
    sn_job_options job_options = {
        .input = text_or_null(sn_field(options, "input")),
        .encoding = text_or_null(sn_field(options, "encoding")),
        .read = call_read,
        .count = (uint64_t)sn_as_int(sn_field(options, "count")),
        .limit = (uint64_t)sn_as_int(sn_field(options, "limit")),
        .columns = null_if_none(sn_field(options, "columns")),
        .output = text_or_null(sn_field(options, "output")),
        .raw_cells = sn_as_int(sn_field(options, "raw_cells")) != 0,
        .notice = call_notice,
        .data = options,
        .feedback = text_or_null(sn_field(options, "feedback")),
        .dry_run = sn_as_int(sn_field(options, "dry_run")) != 0,
        .run.flags = (unsigned)sn_as_int(sn_field(options, "flags")),
        .run.memo = null_if_none(sn_field(options, "memo")),
        .run.parent = null_if_none(sn_field(options, "parent")),
    };
    if (null_if_none(sn_field(options, "finished")) != NULL)
        job_options.finished = call_finished;
    return job_options;
}

static sn_value *job_new(sn_value *runtime, sn_ir *ir, sn_value *options) {
    sn_job_options job_options = read_job_options(options);
    sn_job *job = sn_job_new(null_if_none(runtime), ir, &job_options);
    if (job == NULL)
        return no_memory_failure();
    if (null_if_none(sn_field(options, "rewind")) != NULL)
        sn_job_preview(job, call_rewind);

    session_slot contents = {
        .session = sn_job_session(job),
        .job = job,
        .job_options = sn_retain(options),
    };
    return session_value_new(contents);
}

static sn_value *job_runtime(sn_value *job) {
    sn_runtime *runtime = sn_job_runtime(session_slot_of(job)->job);
    if (runtime == NULL)
        return sn_none();
    return sn_retain(runtime);
}

static sn_value *job_progress(sn_value *job) { return sn_job_progress(session_slot_of(job)->job); }

static sn_value *job_is_over(sn_value *job) {
    sn_value *outcome = sn_job_outcome(session_slot_of(job)->job);
    if (outcome == NULL)
        return sn_bool(false);
    if (sn_failed(outcome))
        return sn_retain(outcome);
    return sn_bool(true);
}

static sn_value *check_files(sn_value *paths) {
    sn_files files = {.program = text_or_null(sn_field(paths, "program")),
                      .input = text_or_null(sn_field(paths, "input")),
                      .output = text_or_null(sn_field(paths, "output")),
                      .journal = text_or_null(sn_field(paths, "journal"))};
    return sn_check_files(&files);
}

const binding job_bindings[] = {
    {BIND(job_new), .releases_gil = true},
    {BIND(job_runtime)},
    {BIND(job_progress)},
    {BIND(job_is_over)},
    {BIND(check_files), .releases_gil = true},
    {0},
};
