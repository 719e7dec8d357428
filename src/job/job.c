/* A job: a program, run over the rows of a data set. This file has its life from start to end, and
 * state.h shows its parts. */
#include "job/job.h"
#include "job/runs.h"
#include "runtime/batch/batches.h"
#include "runtime/call.h"
#include "runtime/runtime.h"
#include "runtime/session.h"
#include "transform/model/models.h"

/* Rows that need no model could keep the thread for long. So after starting this many runs,
 * sn_job_next returns a tick, at which its caller can look for signals. */
enum { RUNS_PER_TICK = 256 };

/* ---- Making and freeing ---- */

/* Returns NULL if the runtime can reach the models that the program names, and else a failure. */
static sn_value *check_models(const sn_job *job, sn_ir *ir) {
    sn_value *models = empty_list();
    if ((job->options.run.flags & SN_RUN_OWN_MODELS) == 0)
        models = sn_ir_models(ir);
    sn_value *outcome = sn_runtime_check(job->runtime, models);
    release(models);
    if (failed(outcome))
        return outcome;
    release(outcome);
    return NULL;
}

/* Returns NULL if the job's files leave each other alone and its output can be written, and else a
 * failure. */
static sn_value *check_files(const sn_job *job) {
    sn_files files = {.input = job->options.input,
                      .output = job->options.output,
                      .journal = runtime_journal_path(job->runtime)};
    sn_value *outcome = sn_check_files(&files);
    if (failed(outcome))
        return outcome;
    return NULL;
}

/* Puts the rows on the roster, if the program can make calls. Returns NULL or a failure. */
static sn_value *start_listing(sn_job *job, sn_ir *ir) {
    if (job->source.kind == SOURCE_GIVEN || code_of(ir)->effects == 0)
        return NULL;
    job->listing.is_of_output = job->options.feedback != NULL;
    sn_value *failure = listing_open(&job->listing, job->runtime);
    if (failure != NULL)
        return failure;
    return listing_look_ahead(&job->listing, &job->source, NULL);
}

/* Opens all the parts of a job, so that whatever is amiss is known before any request. Returns NULL
 * or a failure. */
static sn_value *open_parts(sn_job *job, sn_ir *ir) {
    sn_value *failure = not_a_program(ir);
    if (failure == NULL)
        failure = check_files(job);
    if (failure == NULL && job->source.kind != SOURCE_GIVEN)
        failure = source_open(&job->source, ir, &job->options);
    if (failure == NULL)
        failure = check_models(job, ir);
    if (failure == NULL)
        failure = plan_init(&job->plan, ir, &job->options);
    if (failure == NULL)
        failure = sink_open(&job->sink, ir, &job->source);
    if (failure == NULL)
        failure = start_listing(job, ir);
    return failure;
}

void job_size_window(sn_job *job, sn_ir *ir) {
    job->window.max_rows = sn_runtime_window(job->runtime);
    if (program_embeds(ir))
        job->window.max_rows += MAX_AWAITED_TEXTS;
    /* The rows of a chunk finish together, so the next must be running by then. */
    if (job->plan.in_chunks)
        job->window.max_rows += CHUNK_ROWS;
}

sn_job *job_new_over_rows(sn_runtime *runtime, sn_ir *ir, const sn_job_options *options,
                          const job_row *rows) {
    sn_job *job = mem_zeroed(1, sizeof *job);
    if (job == NULL)
        return NULL;
    job->ir = retain(ir);
    job->options = *options;
    job->tick.kind = SN_REQUEST_TICK;
    /* Rows that are given are one stage of a study, which counts for all its stages together. */
    if (rows != NULL)
        job->runtime = retain(runtime);
    else
        job->runtime = runtime_for_job(runtime, options);
    job->session = sn_session_new(job->runtime);
    if (job->session == NULL) {
        sn_job_free(job);
        return NULL;
    }
    /* From this first call on, a fault of the whole run holds for all the session's calls. */
    session_fault(job->session);

    if (rows != NULL)
        source_open_given(&job->source, rows, &job->options);
    job_stop_on(job, open_parts(job, ir));
    job_size_window(job, ir);
    return job;
}

sn_job *sn_job_new(sn_runtime *runtime, sn_ir *ir, const sn_job_options *options) {
    return job_new_over_rows(runtime, ir, options, NULL);
}

void sn_job_preview(sn_job *job, sn_value *(*rewind)(void *data)) {
    job->rewind = rewind;
    if (!job->started && !job_is_over(job))
        job_stop_on(job, listing_look_ahead(&job->listing, &job->source, rewind));
}

void sn_job_free(sn_job *job) {
    if (job == NULL)
        return;
    /* The session goes first, because its runs point at the rows in the window. */
    sn_session_free(job->session);
    window_clear(&job->window);
    source_close(&job->source);
    sink_close(&job->sink);
    plan_free(&job->plan);
    router_free(&job->router);
    release(job->ir);
    release(job->runtime);
    release(job->outcome);
    mem_free(job);
}

/* ---- Working ---- */

static bool can_start_rows(const sn_job *job) {
    bool shared_run_is_done = job->plan.for_rows != NULL;
    return shared_run_is_done && !job_is_over(job) && !job->source.ended &&
           window_has_room(&job->window);
}

/* A batch takes hours however small it is, so a job whose rows all wait for one takes on more rows.
 * It does so in steps, to see how large their requests are. Returns whether it has made room. */
static bool widen_window_for_batch(sn_job *job) {
    enum { ROWS_PER_STEP = 1024 };
    row_window *window = &job->window;
    if (window->row_count < window->max_rows || window->max_rows >= MAX_BATCHED_CALLS ||
        !session_is_filling_batch(job->session))
        return false;
    window->max_rows = min_size(window->max_rows + ROWS_PER_STEP, MAX_BATCHED_CALLS);
    return can_start_rows(job);
}

static bool has_rows_left(const sn_job *job) {
    return !job->source.ended || job->window.first != NULL;
}

/* Writes the output, unless the job has stopped: an older output must then stay as it was. */
static void finish_job(sn_job *job) {
    if (job_is_over(job))
        return;
    session_pause(job->session);
    job_stop_on(job, sink_finish(&job->sink));
    if (!job_is_over(job))
        job->outcome = sn_none();
}

/* Stops the job if its session has met a fault of the whole run, such as a key that is refused. */
static void check_session(sn_job *job) { job_stop_on(job, retain(session_fault(job->session))); }

/* Whether a dry run must refuse a request, which would run the host's code. A tool's request is
 * let through, because the journal answers it, and so is a pure one, which does no harm. */
static bool is_refused_in_dry_run(const sn_request *request) {
    if (request->kind == SN_REQUEST_TICK || request->kind == SN_REQUEST_DONE)
        return false;
    return !sn_prim_has_flag(request->prim, SN_PRIM_TOOL) &&
           !sn_prim_has_flag(request->prim, SN_PRIM_PURE);
}

static void refuse_host_code(sn_job *job, sn_request *request) {
    job->estimate.stopped_at_host_code = true;
    sn_value *refusal = sn_fail(SN_FAULT_WITHHELD, "a dry run calls no host code");
    sn_exec_reply(sn_session_exec(job->session), request, refusal);
    release(refusal);
}

/* Answers a request if it is the job's to answer, and says whether it was. */
static bool answer_request(sn_job *job, sn_request *request) {
    if (is_own_run_done(request)) {
        finish_run(job, request);
        return true;
    }
    bool runs_no_host_code = job->options.dry_run || (request->flags & RUN_RECALL) != 0;
    if (runs_no_host_code && is_refused_in_dry_run(request)) {
        refuse_host_code(job, request);
        return true;
    }
    return false;
}

/* The caller's functions may take any time, so the session pauses before each row meets them. */
static sn_request *next_of_session(sn_job *job) {
    if (job->options.read != NULL || job->options.finished != NULL)
        return sn_session_next(job->session);
    return session_next_without_pause(job->session);
}

static sn_request *work_until_request(sn_job *job) {
    if (!job->started && !job_is_over(job)) {
        job->started = true;
        start_shared_run(job);
    }

    size_t runs_started = 0;
    check_session(job);
    while (!job_is_over(job)) {
        while (can_start_rows(job)) {
            if (runs_started == RUNS_PER_TICK)
                return &job->tick;
            start_next_rows(job);
            session_note_work(job->session);
            runs_started++;
        }
        if (!has_rows_left(job))
            finish_job(job);
        if (job_is_over(job))
            break;

        sn_request *request = next_of_session(job);
        if (request != NULL && !answer_request(job, request))
            return request;
        check_session(job);
        if (request == NULL && !widen_window_for_batch(job))
            break;
    }
    return NULL;
}

sn_request *sn_job_next(sn_job *job) {
    sn_request *request = work_until_request(job);
    session_pause(job->session);
    return request;
}

void job_run_to_end(sn_job *job) {
    enum { WAIT_FOR_EVER = -1 };
    while (!job_is_over(job)) {
        sn_request *request = sn_job_next(job);
        if (request != NULL)
            serve_request(job->session, job->runtime, job->options.run.memo, request);
        else if (!job_is_over(job))
            sn_session_wait(job->session, WAIT_FOR_EVER);
    }
}

/* ---- What the caller can ask ---- */

bool job_is_in_chunks(const sn_job *job) { return job->plan.in_chunks; }

sn_session *sn_job_session(sn_job *job) { return job->session; }

sn_runtime *sn_job_runtime(sn_job *job) { return job->runtime; }

sn_value *sn_job_outcome(const sn_job *job) { return job->outcome; }

/* Takes the record of a job's progress, and returns it with what its routes add. */
static sn_value *with_findings(const sn_job *job, sn_value *progress) {
    if (!job_has_routes(job))
        return progress;

    const sn_value *findings = job->router.findings;
    sn_value *count = sn_int((int64_t)job->sink.stood_in_count);
    replace_value(&progress, record_with(progress, "stood_in", count));
    release(count);
    for (size_t i = 0; i < findings->length; i++) {
        const char *name = sn_as_text(record_key(findings, i));
        replace_value(&progress, record_with(progress, name, findings->items[i]));
    }
    return progress;
}

sn_value *sn_job_progress(sn_job *job) {
    /* sn_build makes none of each that stays NULL. */
    const row_sink *sink = &job->sink;
    sn_value *first_error = NULL;
    if (sink->first_failure != NULL)
        first_error = sn_string(sn_failure_message(sink->first_failure));

    sn_value *total = NULL;
    if (job->source.knows_total)
        total = sn_int((int64_t)job->source.total);

    sn_value *expected = NULL;
    if (job->options.dry_run && job_is_over(job) && !failed(job->outcome))
        expected = estimate_calls_to_send(&job->estimate, job->runtime, sink->failure_count > 0);

    sn_value *progress =
        sn_build("{s:i, s:i, s:o, s:o, s:v, s:o}", "rows", (int64_t)sink->row_count, "failed",
                 (int64_t)sink->failure_count, "first_error", first_error, "total", total,
                 "columns", sink->added_names, "expected", expected);
    return with_findings(job, progress);
}

sn_value *sn_run_job(sn_runtime *runtime, sn_ir *ir, const sn_job_options *options) {
    sn_job *job = sn_job_new(runtime, ir, options);
    if (job == NULL)
        return out_of_memory();
    job_run_to_end(job);

    sn_value *result;
    if (failed(job->outcome))
        result = retain(job->outcome);
    else
        result = sn_job_progress(job);
    sn_job_free(job);
    return result;
}
