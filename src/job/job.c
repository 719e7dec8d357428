/* A job: a window of rows in flight, each a run of its own, between a source and a sink.
 *
 * What depends on no row runs once, before the first. Where rows meet at a batch rule, a run is a
 * chunk of them. With feedback, a row's forward run is replayed and then its backward run asked. */
#include "ir/builder.h"
#include "job/rows.h"
#include "runtime/call.h"
#include "runtime/core.h"
#include "transform/hoist.h"
#include <math.h>

enum { CHUNK_ROWS = 256, WINDOW_BYTES = 256 << 20, ROWS_PER_TICK = 256 };
enum { OWN_RUN = 1 << 30 }; /* a flag: the caller may start other runs on the same session */

/* The rows of one run. */
typedef struct flight {
    struct flight *previous, *next;
    bool backward;
    size_t count;
    job_row rows[];
} flight;

struct sn_job {
    sn_job_options options;
    sn_runtime *runtime;
    sn_session *session;
    source source;
    sink sink;
    sn_value *parts; /* see split_shared */
    sn_ir *backward;
    sn_ir
        *each; /* what a flight runs, or the failure of the shared part; NULL until that is done */
    bool meets, started;
    flight *flights;
    size_t flying, bytes, window;
    double least, most; /* a dry run's calls */
    sn_value *outcome;
    sn_request tick;
};

/* Takes `outcome`. Gives whether the job goes on. */
static bool goes_on(sn_job *job, sn_value *outcome) {
    job->outcome = failed(outcome) && !job->outcome ? outcome : releasing(outcome, job->outcome);
    return !job->outcome;
}

/* ---- Programs ---- */

static sn_value *prepare_feedback(sn_job *job, sn_ir *ir) {
    sn_value *params = sn_ir_params(ir);
    if (!sn_length(params))
        return failed(params)
                   ? params
                   : releasing(
                         params,
                         sn_fail(SN_FAULT_VALUE,
                                 "feedback goes to a program's params, and this one has none"));
    sn_value *halves =
        releasing(params, sn_vjp(ir, &(sn_pullback_options){sn_keys(params), .distinct = true}));
    if (failed(halves))
        return halves;
    job->backward = retain(halves->items[1]);
    return releasing(halves, retain(halves->items[0]));
}

static sn_value *prepare(sn_job *job, sn_ir *ir) {
    const sn_job_options *o = &job->options;
    sn_value *outcome = not_a_program(ir);
    if (outcome || (!job->source.given && failed(outcome = source_open(&job->source, ir, o))))
        return outcome;
    sn_value *models = o->run.flags & SN_RUN_OWN_MODELS ? empty_list() : sn_ir_models(ir);
    if (failed(outcome = releasing(models, sn_runtime_check(job->runtime, models))))
        return outcome;
    sn_ir *forward = o->feedback ? prepare_feedback(job, ir) : retain(ir);
    if (failed(forward))
        return forward;
    job->meets =
        has_meeting(code_of(forward)) && !(o->run.flags & SN_RUN_ROW_BY_ROW) && !o->feedback;
    job->parts = releasing(forward, split_shared(forward));
    return failed(job->parts) ? retain(job->parts) : sink_open(&job->sink, ir, &job->source);
}

/* From a list of rows' arguments to a list of their results. */
static sn_ir *for_chunks(sn_ir *ir) {
    sn_builder *b = failed(ir) ? NULL : sn_builder_new();
    if (!b)
        return failed(ir) ? retain(ir) : out_of_memory();
    const code *c = code_of(ir);
    sn_builder *row = builder_child(b);
    values types = {0};
    for (size_t i = 0; i < c->arg_count; i++)
        values_push(b->pool, &types, input_type(c, i));
    sn_value *params = builder_take(b, sn_build("{s:v}", "types", tree_of(b, c->in_shape, types)));
    values args = emit(row, &unpack_prim, VALUES(add_input(row, TYPE_ANY)), params);
    values out = walk(row, c, values_concat(b->pool, args, items_of(ir->aux)), copy_equation, NULL);
    sn_ir *body = builder_end(row, (signature){0}, VALUES(tree_of(b, c->out_shape, out)));
    out = emit(b, &map_prim, VALUES(add_input(b, type_list(TYPE_ANY))),
               builder_take(b, sn_build("{s:v, s:b}", "body", body, "rows", true)));
    return builder_free(b, builder_end(b, (signature){0}, out));
}

static void expect_calls(sn_job *job, sn_ir *ir, sn_value *args) {
    sn_value *cost = job->options.dry_run ? sn_cost(ir, args) : NULL;
    if (sn_item(cost, 1)) {
        job->least += sn_as_float(cost->items[0]);
        job->most += cost->items[1]->kind == SN_NONE ? INFINITY : sn_as_float(cost->items[1]);
    }
    release(cost);
}

/* ---- Flights ---- */

/* Takes `args`. A NULL flight is the shared part's. */
static void launch(sn_job *job, flight *f, sn_ir *ir, sn_value *args) {
    sn_run_options run = job->options.run;
    run.tag = f;
    const job_row *row = !f ? NULL : f->rows[0].origin ? f->rows[0].origin : f->rows;
    run.row = row ? row->index + 1 : 0;
    run.about = row && !job->meets ? row->args : NULL;
    run.flags |=
        OWN_RUN | (job->meets ? SN_RUN_KEEP : 0) |
        (job->options.dry_run || (job->options.feedback && !(f && f->backward)) ? SN_RUN_REPLAY
                                                                                : 0);
    if (!sn_exec_start(sn_session_exec(job->session), ir, args, &run))
        goes_on(job, out_of_memory());
    release(args);
}

static void flight_free(sn_job *job, flight *f) {
    *(f->previous ? &f->previous->next : &job->flights) = f->next;
    if (f->next)
        f->next->previous = f->previous;
    job->flying -= f->count;
    for (size_t i = 0; i < f->count; i++) {
        job->bytes -= f->rows[i].size;
        job_row_clear(&f->rows[i]);
    }
    mem_free(f);
}

/* Gives whether the row needs a run. If not, it is finished here. */
static bool needs_run(sn_job *job, job_row *row) {
    bool idle = job->options.feedback && !row->note;
    if (!idle && !failed(row->args)) {
        expect_calls(job, job->parts->items[1], row->args);
        if (job->backward)
            expect_calls(job, job->backward, NULL);
        return true;
    }
    goes_on(job, sink_put(&job->sink, &job->source, row, idle ? empty_record() : row->args));
    job_row_clear(row);
    return false;
}

static void start_flight(sn_job *job) {
    size_t room = job->meets ? CHUNK_ROWS : 1;
    flight *f = mem_zeroed(1, sizeof *f + room * sizeof(job_row));
    if (!f) {
        goes_on(job, out_of_memory());
        return;
    }
    if ((f->next = job->flights))
        f->next->previous = f;
    job->flights = f;
    sn_value *chunk = empty_list();
    for (job_row *row = f->rows;
         room-- && goes_on(job, source_next(&job->source, row)) && !job->source.ended;) {
        if (!needs_run(job, row))
            continue;
        chunk = job->meets ? list_append(chunk, retain(row->args)) : chunk;
        job->bytes += row++->size;
        job->flying++;
        f->count++;
    }
    if (f->count && !job->outcome)
        launch(job, f, job->each, job->meets ? sn_build("(v)", chunk) : retain(f->rows[0].args));
    else
        flight_free(job, f);
    release(chunk);
}

static sn_value *none_for_zero(sn_value *leaf, void *unused) {
    (void)unused;
    return is_zero(leaf) ? sn_none() : retain(leaf);
}

static void land(sn_job *job, flight *f, sn_value *result) {
    if (failed(result) && ends_run(result)) {
        goes_on(job, retain(result));
    } else if (!f) {
        sn_ir *rest = close_shared(job->parts->items[1], result);
        job->each = job->meets ? releasing(rest, for_chunks(rest)) : rest;
    } else if (job->backward && !f->backward && !failed(result)) {
        f->backward = true;
        launch(job, f, job->backward, sn_build("(vv)", result->items[1], f->rows[0].note));
    } else {
        for (size_t i = 0; i < f->count && !job->outcome; i++) {
            sn_value *own = job->meets && !failed(result) ? result->items[0]->items[i] : result;
            own = own->holds & HOLDS_FAILURE ? retain(first_failure(own))
                  : job->source.given        ? retain(own)
                                             : tree_map(own, none_for_zero, NULL);
            goes_on(job, releasing(own, sink_put(&job->sink, &job->source, &f->rows[i], own)));
        }
        flight_free(job, f);
    }
}

/* ---- The public functions ---- */

sn_job *job_over(sn_runtime *runtime, sn_ir *ir, const sn_job_options *options,
                 const job_row *rows) {
    sn_job *job = mem_zeroed(1, sizeof *job);
    if (!job)
        return NULL;
    sn_value *offline = options->dry_run ? sn_build("{s:b}", "offline", true) : NULL;
    job->options = *options;
    if (rows)
        job->source =
            (source){&job->options, .given = rows, .total = options->count, .counted = true};
    job->runtime =
        offline ? releasing(offline, sn_runtime_afresh(runtime, offline)) : retain(runtime);
    job->window = sn_runtime_window(job->runtime);
    job->tick.kind = SN_REQUEST_TICK;
    if (!(job->session = sn_session_new(job->runtime))) {
        sn_job_free(job);
        return NULL;
    }
    session_fault(job->session);
    goes_on(job, prepare(job, ir));
    return job;
}

sn_job *sn_job_new(sn_runtime *runtime, sn_ir *ir, const sn_job_options *options) {
    return job_over(runtime, ir, options, NULL);
}

void sn_job_free(sn_job *job) {
    if (!job)
        return;
    sn_session_free(job->session);
    while (job->flights)
        flight_free(job, job->flights);
    source_close(&job->source);
    sink_close(&job->sink);
    sn_value *owned[] = {job->runtime, job->parts, job->backward, job->each, job->outcome};
    for (size_t i = 0; i < sizeof owned / sizeof(void *); i++)
        release(owned[i]);
    mem_free(job);
}

static bool has_room(const sn_job *job) {
    return job->each && !job->source.ended &&
           (!job->flying || (job->flying < job->window + (job->meets ? CHUNK_ROWS : 0) &&
                             job->bytes < WINDOW_BYTES));
}

sn_request *sn_job_next(sn_job *job) {
    sn_exec *exec = sn_session_exec(job->session);
    if (!job->started && !job->outcome) {
        job->started = true;
        expect_calls(job, job->parts->items[0], NULL);
        launch(job, NULL, job->parts->items[0], empty_tuple());
    }
    for (size_t rows = 0; goes_on(job, retain(session_fault(job->session)));) {
        for (; has_room(job) && !job->outcome; start_flight(job))
            if (rows++ == ROWS_PER_TICK)
                return &job->tick;
        if (job->source.ended && !job->flights &&
            goes_on(job, sink_finish(&job->sink, &job->source)))
            job->outcome = sn_none();
        sn_request *r = job->outcome ? NULL : sn_session_next(job->session);
        if (!r && !session_fault(job->session))
            return NULL;
        if (r && r->kind == SN_REQUEST_DONE && r->flags & OWN_RUN) {
            land(job, r->tag, r->args);
            sn_exec_reply(exec, r, NULL);
        } else if (r && job->options.dry_run && r->kind < SN_REQUEST_TICK &&
                   !sn_prim_has_flag(r->prim, SN_PRIM_TOOL)) {
            job->least = -INFINITY; /* the journal may hold calls that come after this one */
            sn_value *refusal = sn_fail(SN_FAULT_WITHHELD, "a dry run calls no host code");
            sn_exec_reply(exec, r, refusal);
            release(refusal);
        } else if (r) {
            return r;
        }
    }
    return NULL;
}

sn_session *sn_job_session(sn_job *job) { return job->session; }
sn_value *sn_job_outcome(const sn_job *job) { return job->outcome; }

static sn_value *expected_calls(const sn_job *job) {
    sn_value *stats = sn_runtime_stats(job->runtime);
    double replayed = sn_as_float(sn_field(stats, "replayed")),
           withheld = sn_as_float(sn_field(stats, "withheld"));
    bool all_there = withheld == 0 && !job->sink.failures;
    double least = job->least - replayed > withheld ? job->least - replayed : withheld;
    double most = all_there ? 0 : job->most - replayed > least ? job->most - replayed : least;
    return releasing(stats, sn_build("(io)", all_there ? 0 : (int64_t)least,
                                     most < 0x1p63 ? sn_int((int64_t)most) : sn_none()));
}

sn_value *sn_job_progress(sn_job *job) {
    const sink *s = &job->sink;
    return sn_build(
        "{s:i, s:i, s:o, s:o, s:v, s:o}", "rows", (int64_t)s->rows, "failed", (int64_t)s->failures,
        "first_error", s->first_failure ? sn_string(s->first_failure->bytes) : NULL, "total",
        job->source.counted ? sn_int((int64_t)job->source.total) : NULL, "columns", s->names,
        "expected",
        job->options.dry_run && job->outcome && !failed(job->outcome) ? expected_calls(job) : NULL);
}

void job_work(sn_job *job) {
    while (!job->outcome) {
        sn_request *r = sn_job_next(job);
        if (r)
            serve_request(job->session, job->runtime, job->options.run.memo, r);
        else if (!job->outcome)
            sn_session_wait(job->session, -1);
    }
}

sn_value *sn_run_job(sn_runtime *runtime, sn_ir *ir, const sn_job_options *options) {
    sn_job *job = sn_job_new(runtime, ir, options);
    if (!job)
        return out_of_memory();
    job_work(job);
    sn_value *result = failed(job->outcome) ? retain(job->outcome) : sn_job_progress(job);
    sn_job_free(job);
    return result;
}
