/* Candidates: making them, racing them on the validation rows, and keeping their history. */
#include "job/search.h"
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

outcomes mixed(search *o, outcomes rows) {
    study *s = &o->s;
    table seen = {0};
    shuffle(o, rows = outcomes_for(s, rows));
    for (size_t i = 0; is_sound(s) && s->labels->length && i < rows.count; i++) {
        void **count =
            table_slot(&seen, own(s, folded(label_of(s->labels, 0, rows.items[i].row->cells))));
        if (!count)
            own(s, out_of_memory());
        else /* the score serves as the key: its turn, and then its place */
            rows.items[i].score =
                (double)(uintptr_t)(*count = (void *)((uintptr_t)*count + 1)) * (double)rows.count +
                (double)i;
    }
    table_free(&seen, NULL);
    if (rows.count && s->labels->length)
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
    for (const outcome *row = rows.items; row < rows.items + rows.count; row++) {
        o->lowest = row->error ? o->lowest : fmin(o->lowest, row->score);
        o->highest = row->error ? o->highest : fmax(o->highest, row->score);
    }
}

bool is_miss(const search *o, const outcome *row) {
    return row->error || row->score < fmax(1, o->highest);
}

/* Where scores may be negative, a failure must not beat an answer. */
static void score_failures(const search *o, outcomes rows) {
    for (outcome *row = rows.items; row < rows.items + rows.count; row++)
        row->score = row->error ? fmin(0, o->lowest) : row->score;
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
        score_failures(o, rows);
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
    candidate *c = scratch(s->pool, 1, sizeof *c);
    own(s, ir);
    if (is_sound(s))
        *c = (candidate){.params = params, .ir = ir};
    return is_sound(s) ? c : NULL;
}

static void record(search *o, const proposal *p, const candidate *scored, const char *verdict,
                   const sn_value *why) {
    study *s = &o->s;
    if (!is_sound(s))
        return;
    size_t number = o->history.count, spent = meter_spent(s->meter);
    values before = {0};
    for (size_t i = 0; i < p->changes->length; i++)
        push(s->pool, &before, sn_lookup(p->parent->params, p->changes->aux->items[i]));
    push(
        s->pool, &o->history,
        own(s, sn_build("{s:i, s:o, s:s, s:v, s:v, s:o, s:v, s:s, s:v, s:o, s:i}", "number",
                        (int64_t)number, "parent",
                        p->parent ? sn_int((int64_t)p->parent->number) : NULL, "move", p->move,
                        "about", p->about, "changes", p->changes, "before",
                        before.count == p->changes->length ? sn_with_items(p->changes, before.items)
                                                           : NULL,
                        "feedback", p->feedback, "verdict", verdict, "reason", why, "score",
                        scored ? sn_float(scored->score) : NULL, "calls", (int64_t)spent)));
    buffer line = {0};
    buffer_printf(&line, "%*zu/%zu calls  %s: ", snprintf(NULL, 0, "%zu", o->budget), spent,
                  o->budget, sn_as_text(p->about));
    if (scored)
        write_score(&line, scored->score, o->lowest >= 0 && o->highest <= 1);
    buffer_printf(&line, "%s%s", scored ? "" : verdict,
                  scored == o->best && p->parent ? ", the best so far" : "");
    buffer_printf(&line, "%s%s", why ? ": " : "", sn_as_text(why));
    sn_value *text = own(s, buffer_finish(&line));
    if (s->hooks.step && is_sound(s))
        s->hooks.step(s->hooks.data, text->bytes);
    save_progress(o);
}

void reject(search *o, const proposal *p, const sn_value *why) {
    record(o, p, NULL, "rejected", why);
}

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

void validate(search *o, const proposal *p, candidate *c) {
    study *s = &o->s;
    size_t count = o->val.count, lap = !o->best                   ? count
                                       : count / LAPS > LEAST_LAP ? (count + LAPS - 1) / LAPS
                                                                  : LEAST_LAP;
    c->val = outcomes_for(s, o->val);
    sn_value *dropped = NULL;
    for (size_t done = 0; is_sound(s) && !dropped && done < count;) {
        outcomes rows = part_of(c->val, done, lap);
        say_doing(o, "validating");
        run_forward(s, c->ir, rows, false);
        score_rows(s, rows);
        if (meter_refused(s->meter)) {
            dropped = own_text(s, "the budget ran out");
            break;
        }
        note_range(o, rows);
        score_failures(o, rows);
        if ((done += rows.count) < count && is_sound(s) && is_behind(o, c, done))
            dropped = own_text(s, "clearly behind after %zu rows", done);
    }
    if (dropped)
        record(o, p, NULL, "dropped", dropped);
    if (!is_sound(s) || dropped)
        return;
    c->number = o->history.count;
    c->score = mean_score(c->val);
    c->older = o->kept;
    o->kept = c;
    o->first = o->first ? o->first : c;
    o->best = !o->best || c->score > o->best->score + 1e-9 ? c : o->best;
    record(o, p, c, "scored", NULL);
}
