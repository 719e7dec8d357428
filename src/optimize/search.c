/* Candidates: making them, racing them on the validation rows, and keeping their history. */
#include "optimize/search.h"
#include <math.h>
#include <stdlib.h>

enum { LEAST_LAP = 8, LAPS = 4 };

/* ---- Chance ---- */

size_t random_below(search *o, size_t bound) { /* SplitMix64 */
    uint64_t z = o->random += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return (z ^ z >> 31) % bound;
}

void shuffle(search *o, outcomes rows) {
    for (size_t i = rows.count; i > 1; i--) {
        outcome *other = &rows.items[random_below(o, i)], last = rows.items[i - 1];
        rows.items[i - 1] = *other;
        *other = last;
    }
}

static int by_score(const void *a, const void *b) {
    double x = ((const outcome *)a)->score, y = ((const outcome *)b)->score;
    return (x > y) - (x < y);
}

outcomes mixed(search *o, outcomes rows, bool in_proportion) {
    study *s = &o->s;
    table classes = {0};
    size_t **sizes = (size_t **)pool_alloc(s->pool->pool, rows.count, sizeof *sizes);
    shuffle(o, rows = outcomes_for(s, rows));
    for (size_t i = 0; is_sound(s) && i < rows.count; i++) {
        sn_value *label = s->labels->length
                              ? own(s, folded(label_of(s->labels, 0, rows.items[i].row->cells)))
                              : sn_none();
        void **size = table_slot(&classes, label);
        if (!size)
            own(s, out_of_memory());
        else if ((sizes[i] = *size = *size ? *size : pool_alloc(s->pool->pool, 1, sizeof(size_t))))
            rows.items[i].score = (double)(*sizes[i])++ + 0.5; /* the score serves as the key */
    }
    table_free(&classes, NULL);
    for (size_t i = 0; is_sound(s) && i < rows.count; i++)
        rows.items[i].score = rows.items[i].score / (in_proportion ? (double)*sizes[i] : 1) +
                              (double)i * 1e-6 / (double)rows.count;
    if (rows.count)
        qsort(rows.items, rows.count, sizeof *rows.items, by_score);
    return outcomes_for(s, rows);
}

/* ---- The budget ---- */

size_t spare_calls(const search *o) {
    size_t left = o->budget - meter_spent(o->s.meter);
    return left > o->reserve ? left - o->reserve : 0;
}

bool can_spend(const search *o, size_t calls) {
    return is_sound(&o->s) && !meter_refused(o->s.meter) &&
           meter_spent(o->s.meter) + o->reserve + calls <= o->budget;
}

static void say_doing(search *o, const char *what) {
    snprintf(o->s.doing, sizeof o->s.doing, "%zu/%zu calls, %s", meter_spent(o->s.meter), o->budget,
             what);
}

/* ---- Scores ---- */

static void note_range(search *o, outcomes rows) {
    for (const outcome *row = rows.items; within(rows, row); row++) {
        o->lowest = row->error ? o->lowest : fmin(o->lowest, row->score);
        o->highest = row->error ? o->highest : fmax(o->highest, row->score);
    }
}

bool is_miss(const search *o, const outcome *row) {
    return row->error || row->score < fmax(1, o->highest);
}

outcomes rehearse(search *o, candidate *c, outcomes rows, bool scored) {
    study *s = &o->s;
    if (!c->halves && o->prompts.count)
        c->halves = own(s, sn_vjp(c->ir, &(sn_pullback_options){tuple_of(s->pool, o->prompts),
                                                                setting(s, "teacher"), true}));
    rows = outcomes_for(s, rows);
    say_doing(o, "on training rows");
    if (is_sound(s))
        run_forward(s, c->halves ? c->halves->items[0] : c->ir, rows, c->halves);
    if (scored) {
        score_rows(s, rows);
        note_range(o, rows);
        score_failures(rows, o->lowest);
    }
    return rows;
}

/* ---- Candidates ---- */

candidate *candidate_for(search *o, const proposal *p) {
    study *s = &o->s;
    sn_value *params = p->parent ? p->parent->params : own(s, sn_ir_params(o->ir));
    for (size_t i = 0; i < sn_length(p->changes); i++)
        params =
            own(s, record_with(params, p->changes->aux->items[i]->bytes, p->changes->items[i]));
    sn_ir *ir = sn_ir_with_params(p->parent ? p->parent->ir : o->ir, p->changes);
    if (failed(ir) && !ends_run(ir))
        return reject(o, p, releasing(ir, own(s, sn_string(ir->bytes)))), NULL;
    candidate *c = pool_alloc(s->pool->pool, 1, sizeof *c);
    own(s, ir);
    if (is_sound(s))
        *c = (candidate){.params = params, .ir = ir};
    return is_sound(s) ? c : NULL;
}

static sn_value *first_error(const candidate *c) {
    for (const outcome *row = c->val.items; within(c->val, row); row++)
        if (row->error)
            return row->error;
    return NULL;
}

static void announce(search *o, const proposal *p, const candidate *c, const char *verdict,
                     const sn_value *why) {
    buffer line = {0};
    buffer_printf(&line, "%*zu/%zu calls  %s: ", snprintf(NULL, 0, "%zu", o->budget),
                  meter_spent(o->s.meter), o->budget, sn_as_text(p->about));
    why ? buffer_printf(&line, "%s: %s", verdict, why->bytes)
        : write_score(&line, c->score, o->lowest >= 0 && o->highest <= 1);
    buffer_string(&line, c && c == o->best && p->parent ? ", the best so far" : "");
    if (c && c->failures)
        buffer_printf(&line, "; %zu failed (%.200s)", c->failures, sn_as_text(first_error(c)));
    sn_value *text = own(&o->s, buffer_finish(&line));
    if (o->s.hooks.step && is_sound(&o->s))
        o->s.hooks.step(o->s.hooks.data, text->bytes);
}

/* `c` is NULL if it was rejected, and `why` if it was scored. */
static void record(search *o, const proposal *p, const candidate *c, const sn_value *why) {
    study *s = &o->s;
    const char *verdict = !c ? "rejected" : why ? "dropped" : "scored";
    values before = {0};
    for (size_t i = 0; is_sound(s) && i < p->changes->length; i++)
        values_push(s->pool->pool, &before,
                    sn_lookup(p->parent->params, p->changes->aux->items[i]));
    if (!is_sound(s))
        return;
    sn_value *made =
        sn_build("{s:i, s:o, s:s, s:v, s:v, s:o, s:v, s:s, s:v, s:o, s:i, s:v, s:i}", "number",
                 (int64_t)o->history.count, "parent",
                 p->parent ? sn_int((int64_t)p->parent->number) : NULL, "move", p->move, "about",
                 p->about, "changes", p->changes, "before", sn_with_items(p->changes, before.items),
                 "feedback", p->feedback, "verdict", verdict, "reason", why, "score",
                 why ? NULL : sn_float(c->score), "failed", (int64_t)(c ? c->failures : 0),
                 "first_error", c ? first_error(c) : NULL, "calls", (int64_t)meter_spent(s->meter));
    values_push(s->pool->pool, &o->history, own(s, made));
    announce(o, p, c, verdict, why);
    save_progress(o);
}

void reject(search *o, const proposal *p, const sn_value *why) { record(o, p, NULL, why); }

/* Whether, after so many rows, it is clearly behind the best. */
static bool is_behind(const search *o, const candidate *c, size_t count) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double gain = c->val.items[i].score - o->best->val.items[i].score;
        sum += gain;
        squares += gain * gain;
    }
    return sum + 1.5 * sqrt(squares) < 0;
}

/* Gives why it did not get through all the validation rows, or NULL. */
static sn_value *race(search *o, candidate *c) {
    study *s = &o->s;
    size_t count = o->val.count, lap = (count + LAPS - 1) / LAPS;
    lap = !o->best ? count : lap > LEAST_LAP ? lap : LEAST_LAP;
    c->val = outcomes_for(s, o->val);
    for (size_t done = 0; is_sound(s) && done < count;) {
        outcomes rows = part_of(c->val, done, lap);
        say_doing(o, "validating");
        run_forward(s, c->ir, rows, false);
        score_rows(s, rows);
        if (meter_refused(s->meter))
            return c->failures = c->val.count = 0, own_text(s, "the budget ran out");
        note_range(o, rows);
        score_failures(rows, o->lowest);
        for (const outcome *row = rows.items; within(rows, row); row++) {
            c->failures += row->error != NULL;
            if (row->unlucky && !o->best) /* any candidate would seem a gain */
                own(s, sn_fail(SN_FAULT_STOPPED, "the program as given could not be scored: %s",
                               sn_as_text(row->error)));
        }
        if ((done += rows.count) < count && is_sound(s) && is_behind(o, c, done))
            return own_text(s, "clearly behind after %zu rows", done);
    }
    return NULL;
}

/* A new lowest score may have changed what older failures count. */
bool beats(const search *o, outcomes these, outcomes those) {
    score_failures(these, o->lowest);
    score_failures(those, o->lowest);
    double lead = mean_score(these) - mean_score(those), fewer_failures = 0;
    for (size_t i = 0; i < these.count && i < those.count; i++)
        fewer_failures += !these.items[i].error - !those.items[i].error;
    return lead > 1e-9 || (lead > -1e-9 && fewer_failures > 0);
}

/* Among equals, the oldest. */
static void choose_best(search *o) {
    o->best = o->kept;
    for (candidate *c = o->kept; c; c = c->older) {
        o->best = beats(o, o->best->val, c->val) ? o->best : c;
        c->score = mean_score(c->val);
    }
}

void validate(search *o, const proposal *p, candidate *c) {
    sn_value *dropped = race(o, c);
    if (!dropped && is_sound(&o->s)) {
        c->number = o->history.count;
        c->older = o->kept;
        o->kept = c;
        o->first = o->first ? o->first : c;
        choose_best(o);
    }
    record(o, p, c, dropped);
}
