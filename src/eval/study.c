#include "eval/study.h"
#include "optimize/meter.h"
#include "runtime/call.h"
#include <math.h>
#include <string.h>

static const char common_settings[] = " rows label metric inputs encoding limit ";
static const char *const spending[] = {"calls", "replayed", "input_tokens", "output_tokens",
                                       "cost"};

static sn_value *formatted(const char *format, va_list args) __attribute__((format(printf, 1, 0)));
static sn_value *formatted(const char *format, va_list args) {
    buffer text = {0};
    buffer_vprintf(&text, format, args);
    return buffer_finish(&text);
}

sn_value *own_text(study *s, const char *format, ...) {
    va_list args;
    va_start(args, format);
    sn_value *text = own(s, formatted(format, args));
    va_end(args);
    return text;
}

void refuse(study *s, const char *format, ...) {
    va_list args;
    va_start(args, format);
    own(s, sn_fail_with(SN_FAULT_CONFIG, sn_as_text(own(s, formatted(format, args))), NULL));
    va_end(args);
}

void tell(study *s, const sn_value *notice) {
    if (s->hooks.notice && is_sound(s))
        s->hooks.notice(s->hooks.data, notice->bytes);
}

/* ---- Settings ---- */

sn_value *setting(const study *s, const char *name) {
    sn_value *value = sn_field(s->settings, name);
    return value && value->kind != SN_NONE ? value : NULL;
}

size_t count_setting(study *s, const char *name, size_t least, size_t otherwise) {
    const sn_value *value = setting(s, name);
    if (value && (value->kind != SN_INT || value->integer < (int64_t)least))
        refuse(s, "%s must be a whole number of at least %zu, not %s", name, least, SHOW(value));
    return value && is_sound(s) ? (size_t)value->integer : otherwise;
}

sn_value *study_open(study *s, sn_ir *ir, sn_value *settings, const char *more,
                     const sn_study_hooks *hooks) {
    sn_value *failure = failed(settings) ? retain(settings) : not_a_program(ir);
    if (failure || !(s->pool = sn_builder_new()))
        return failure ? failure : out_of_memory();
    s->settings = settings;
    s->hooks = hooks ? *hooks : (sn_study_hooks){0};
    for (size_t i = 0; sn_item(sn_keys(settings), i); i++) {
        const char *name = sn_as_text(own_text(s, " %s ", sn_as_text(sn_keys(settings)->items[i])));
        if (!strstr(common_settings, name) && !strstr(more, name))
            refuse(s, "there is no setting %s", SHOW(sn_keys(settings)->items[i]));
    }
    s->metric = own(s, checked_metric(setting(s, "metric")));
    s->labels = own(s, labels_for(setting(s, "label"), own(s, sn_ir_outputs(ir))));
    if (s->metric->kind == SN_RECORD && !sn_length(s->labels))
        refuse(s, "name the column of right answers with label, or give a metric that needs none");
    s->stats = own(s, sn_runtime_stats(s->runtime));
    return is_sound(s) ? NULL : study_close(s, NULL);
}

sn_value *study_close(study *s, sn_value *result) { return builder_free(s->pool, result); }

void check_models(study *s, values programs) {
    for (size_t i = 0; !(s->hooks.flags & SN_RUN_OWN_MODELS) && i < programs.count; i++)
        if (is_sound(s) && programs.items[i] && programs.items[i]->kind == SN_PROGRAM)
            own(s, sn_runtime_check(s->runtime, own(s, sn_ir_models(programs.items[i]))));
}

sn_value *with_spending(study *s, sn_value *record) {
    sn_value *now = own(s, sn_runtime_stats(s->runtime));
    for (size_t i = 0; is_sound(s) && i < sizeof spending / sizeof *spending; i++) {
        const sn_value *before = sn_field(s->stats, spending[i]),
                       *after = sn_field(now, spending[i]);
        sn_value *spent = own(s, after->kind == SN_INT ? sn_int(after->integer - before->integer)
                                                       : sn_float(after->real - before->real));
        record = own(s, record_with(record, spending[i], spent));
    }
    return record;
}

void write_spending(buffer *b, const sn_value *record) {
    long long n[4];
    for (size_t i = 0; i < 4; i++)
        n[i] = sn_as_int(sn_field(record, spending[i]));
    buffer_printf(b, "%lld call%s sent", n[0], n[0] == 1 ? "" : "s");
    if (n[1])
        buffer_printf(b, ", %lld answered from the journal", n[1]);
    buffer_printf(b, "; %lld tokens in, %lld out", n[2], n[3]);
    if (sn_as_float(sn_field(record, "cost")) > 0)
        buffer_printf(b, "; cost %.4g", sn_as_float(sn_field(record, "cost")));
}

/* ---- Jobs ---- */

outcomes outcomes_for(study *s, outcomes rows) {
    outcome *items = pool_alloc(s->pool->pool, rows.count, sizeof *items);
    for (size_t i = 0; items && i < rows.count; i++)
        items[i].row = rows.items[i].row;
    return (outcomes){items, items ? rows.count : 0};
}

typedef struct {
    study *s;
    outcome **waiting;
    bool scoring;
} stage;

/* A metric may ask a model, and that may fail; any other failure of one is a mistake in it. An
 * optimisation cannot do without a call that its journal lacks. */
static bool ends_study(const stage *now, const sn_value *failure) {
    if (failure->detail == SN_FAULT_WITHHELD)
        return now->s->meter && !meter_refused(now->s->meter);
    return now->scoring && failure->detail != SN_FAULT_MODEL && failure->detail != SN_FAULT_VALUE;
}

static sn_value *on_finished(void *data, uint64_t index, sn_value *cells, sn_value *result) {
    (void)cells;
    stage *now = data;
    outcome *o = now->waiting[index];
    const char *who = now->scoring ? "the metric: " : "";
    if (!failed(result)) {
        o->output = own(now->s, retain(result));
    } else if (ends_study(now, result)) {
        own(now->s, failure_prefixed(retain(result), "row %llu: %s",
                                     (unsigned long long)o->row->index + 1, who));
    } else {
        o->error = own_text(now->s, "%s%s", who, result->bytes);
        o->unlucky = is_transient(result);
    }
    return is_sound(now->s) ? sn_none() : retain(build_failure(now->s->pool));
}

static void run_stage(study *s, sn_ir *ir, outcomes rows, const values *args, bool scoring) {
    job_row *given = pool_alloc(s->pool->pool, rows.count, sizeof *given);
    stage now = {s, (outcome **)pool_alloc(s->pool->pool, rows.count, sizeof(void *)), scoring};
    sn_job_options options = {
        .finished = on_finished, .data = &now, .run = {s->hooks.flags, .parent = s->meter}};
    options.run.flags |=
        s->meter ? SN_RUN_ROW_BY_ROW : 0; /* a row must not depend on its company */
    for (size_t i = 0; is_sound(s) && i < rows.count; i++) {
        const job_row *row = rows.items[i].row;
        if (!rows.items[i].error) {
            now.waiting[options.count] = &rows.items[i];
            given[options.count++] =
                (job_row){.args = args ? values_get(*args, i) : row->args, .origin = row};
        }
    }
    if (!is_sound(s) || !options.count)
        return;
    sn_job *job = job_over(s->runtime, ir, &options, given);
    if (job && s->hooks.work)
        own(s, s->hooks.work(s->hooks.data, &(sn_stage){job, s->runtime, s->doing}));
    else if (job)
        job_work(job);
    own(s, !job                  ? out_of_memory()
           : sn_job_outcome(job) ? retain(sn_job_outcome(job))
                                 : sn_fail(SN_FAULT_CANCELLED, "interrupted"));
    sn_job_free(job);
}

void run_rows(study *s, sn_ir *ir, outcomes rows, const values *args) {
    run_stage(s, ir, rows, args, false);
}

void run_forward(study *s, sn_ir *ir, outcomes rows, bool halved) {
    run_rows(s, ir, rows, NULL);
    for (size_t i = 0; halved && is_sound(s) && i < rows.count; i++) {
        rows.items[i].residuals = sn_item(rows.items[i].output, 1);
        rows.items[i].output = sn_item(rows.items[i].output, 0);
    }
}

/* ---- Scores ---- */

static void read_verdict(study *s, outcome *o, sn_value *verdict) {
    sn_value *score = is_keyed(verdict)     ? sn_field(verdict, "score")
                      : sn_item(verdict, 0) ? verdict->items[0]
                                            : verdict;
    sn_value *note = is_keyed(verdict) ? sn_field(verdict, "note") : sn_item(verdict, 1);
    if (score && score->kind == SN_ARRAY)
        score = own(s, type_admit(type_cell(sn_type_of(score)), score));
    note = note && note->kind != SN_NONE ? note : NULL;
    if (!score || score->kind < SN_BOOL || score->kind > SN_FLOAT ||
        !isfinite(sn_as_float(score)) || (note && note->kind != SN_TEXT) ||
        (is_container(verdict) &&
         verdict->length > 1 + (size_t)(is_keyed(verdict) ? !!sn_field(verdict, "note") : 1)))
        own(s, sn_fail(SN_FAULT_TYPE,
                       "the metric must give a number, a (number, note) pair, or a dict of score "
                       "and note; for row %llu it gave %s",
                       (unsigned long long)o->row->index + 1, SHOW(verdict)));
    o->score = sn_as_float(score);
    o->note = sn_length(note) ? note : NULL;
}

static void score_by_program(study *s, outcomes rows) {
    sn_value *wanted = own(s, sn_ir_inputs(s->metric));
    outcomes verdicts = outcomes_for(s, rows);
    values args = {0};
    for (size_t i = 0; is_sound(s) && i < rows.count; i++) {
        const outcome *o = &rows.items[i];
        verdicts.items[i].error = o->error;
        values_push(
            s->pool->pool, &args,
            o->error
                ? NULL
                : own(s, failure_prefixed(
                             sn_build("(oo)",
                                      failure_prefixed(conformed(wanted->items[0], o->row->cells),
                                                       "its row"),
                                      failure_prefixed(conformed(wanted->items[1], o->output),
                                                       "its output")),
                             "the metric cannot take ")));
    }
    run_stage(s, s->metric, verdicts, &args, true);
    for (size_t i = 0; is_sound(s) && i < rows.count; i++) {
        rows.items[i].unlucky |= verdicts.items[i].unlucky;
        if (!(rows.items[i].error = verdicts.items[i].error))
            read_verdict(s, &rows.items[i], verdicts.items[i].output);
    }
}

void score_rows(study *s, outcomes rows) {
    if (s->metric->kind == SN_PROGRAM)
        score_by_program(s, rows);
    for (outcome *o = rows.items; is_sound(s) && within(rows, o); o++)
        if (!o->error && s->metric->kind == SN_RECORD)
            read_verdict(s, o,
                         own(s, built_in_score(s->metric, s->labels, o->row->cells, o->output)));
}

double lowest_score(outcomes rows) {
    double lowest = INFINITY;
    for (const outcome *o = rows.items; within(rows, o); o++)
        lowest = o->error ? lowest : fmin(lowest, o->score);
    return lowest;
}

void score_failures(outcomes rows, double lowest) {
    for (outcome *o = rows.items; within(rows, o); o++)
        o->score = o->error ? fmin(0, lowest) : o->score;
}
