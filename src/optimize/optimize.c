/* An optimisation from start to end: its rows, its budget, the choice of moves, and its result. */
#include "optimize/search.h"
#include "runtime/core.h"
#include "transform/model/examples.h"
#include <math.h>
#include <string.h>

enum {
    PATIENCE = 20,
    VALIDATIONS = 6
}; /* rounds without a gain; candidates that a split affords */

static const char exposure[] =
    "the validation rows are not all new to the program, so their score is too high";

typedef struct {
    const char *name;
    void (*run)(search *o, candidate *parent);
    bool open, stuck;   /* the latter until another move brings a gain */
    double gain, calls; /* an older gain counts for less */
} move;
enum { EXAMPLES, REWRITE, MOVES };

/* ---- Setting up ---- */

static void choose_prompts(search *o, sn_ir *ir) {
    study *s = &o->s;
    sn_value *params = own(s, sn_ir_params(ir)), *models = own(s, sn_ir_models(ir)),
             *named = setting(s, "params");
    for (size_t i = 0; named && i < (is_container(named) ? named->length : 1); i++) {
        const sn_value *name = is_container(named) ? named->items[i] : named,
                       *value = sn_lookup(params, name);
        if (!value || value->kind != SN_TEXT || name == named)
            refuse(s, "params must list params of text, which %s is not", SHOW(name));
    }
    for (size_t i = 0; sn_item(params, i); i++)
        if (named ? has_item(named, params->aux->items[i])
                  : params->items[i]->kind == SN_TEXT && !has_item(models, params->items[i]))
            values_push(s->pool->pool, &o->prompts, params->aux->items[i]);
    o->setbacks = pool_alloc(s->pool->pool, o->prompts.count, sizeof *o->setbacks);
    o->writer = setting(s, "teacher") ? setting(s, "teacher") : sn_item(models, 0);
    if (o->writer && o->writer->kind != SN_TEXT)
        refuse(s, "teacher must be a model's name, not %s", SHOW(o->writer));
    else if (o->writer && !(s->hooks.flags & SN_RUN_OWN_MODELS))
        own(s, sn_runtime_check(s->runtime, tuple_of(s->pool, VALUES(o->writer))));
}

/* Why no prompt can be rewritten, or NULL. */
static sn_value *obstacle_to_rewrites(search *o) {
    study *s = &o->s;
    if (!o->prompts.count || !o->writer)
        return own_text(s, o->prompts.count ? "the program names no model; give a teacher"
                                            : "the program has no param of text");
    sn_value *halves = sn_vjp(o->ir, &(sn_pullback_options){tuple_of(s->pool, o->prompts)});
    return releasing(halves, failed(halves) ? own(s, ends_run(halves) ? retain(halves)
                                                                      : sn_string(halves->bytes))
                                            : NULL);
}

static void open_moves(search *o, sn_ir *ir, move *moves) {
    study *s = &o->s;
    sn_value *pair = own(s, with_sites(ir)), *named = setting(s, "moves");
    if (!is_sound(s))
        return;
    o->ir = pair->items[0];
    o->sites = items_of(pair->items[1]);
    size_t known = 0;
    for (move *m = moves; m < moves + MOVES; m++)
        known += m->open = !named || has_item(named, own_text(s, "%s", m->name));
    if (named && (!known || known != sn_length(named)))
        refuse(s, "moves must list \"examples\", \"rewrite\" or both, not %s", SHOW(named));
    choose_prompts(o, ir);
    sn_value *obstacle = moves[REWRITE].open && is_sound(s) ? obstacle_to_rewrites(o) : NULL;
    moves[EXAMPLES].open &= o->sites.count > 0;
    moves[REWRITE].open &= !obstacle;
    if (!moves[EXAMPLES].open && !moves[REWRITE].open)
        refuse(s, "there is nothing to tune: %s",
               obstacle ? sn_as_text(obstacle) : "the program calls no model");
    if (obstacle && o->prompts.count)
        tell(s, own_text(s, "no prompt will be rewritten: %s", sn_as_text(obstacle)));
    o->prompts.count *= moves[REWRITE].open;
}

static size_t least_calls(study *s, sn_ir *ir, sn_value *args) {
    return ir->kind == SN_PROGRAM ? (size_t)sn_as_int(sn_item(own(s, sn_cost(ir, args)), 0)) : 0;
}

/* A proposal must not see a validation row, even as a copy. */
static void drop_copies(search *o) {
    study *s = &o->s;
    table held = {0};
    outcomes rest = outcomes_for(s, o->train);
    size_t count = 0;
    for (size_t i = 0; i < o->val.count; i++) {
        void **slot = table_slot(&held, o->val.items[i].row->args);
        slot ? (void)(*slot = slot) : (void)own(s, out_of_memory());
    }
    for (size_t i = 0; i < rest.count; i++)
        if (!table_get(&held, rest.items[i].row->args))
            rest.items[count++] = rest.items[i];
    table_free(&held, NULL);
    o->train = count ? part_of(rest, 0, count) : o->train;
    o->exposed = !count;
}

/* All that the examples of the program as given say. */
static sn_value *given_examples(search *o) {
    sn_value *params = own(&o->s, sn_ir_params(o->ir));
    buffer b = {0};
    for (size_t i = 0; i < o->sites.count; i++)
        for (size_t j = 0; sn_item(sn_lookup(params, o->sites.items[i]), j); j++)
            buffer_printf(
                &b, "%s\n",
                sn_as_text(sn_field(sn_lookup(params, o->sites.items[i])->items[j], "content")));
    return own(&o->s, buffer_finish(&b));
}

/* Whether the longest text among the arguments is in `shown`. */
static bool is_among(const sn_value *args, const sn_value *shown) {
    const sn_value *longest = NULL;
    for (size_t i = 0; sn_item(args, i); i++)
        longest = args->items[i]->kind == SN_TEXT && args->items[i]->length > sn_length(longest)
                      ? args->items[i]
                      : longest;
    return longest && sn_length(shown) && strstr(shown->bytes, longest->bytes);
}

/* Takes the validation rows from the training rows, passing over those that are examples already.
 */
static void hold_out(search *o, const sn_value *shown) {
    size_t third = (o->train.count + 2) / 3, wanted = o->budget / (VALIDATIONS * o->per_row),
           count = 0;
    wanted = wanted > REWRITE_ROWS ? wanted : REWRITE_ROWS;
    for (size_t i = 0; i < o->train.count && count < wanted && count < third; i++) {
        outcome row = o->train.items[i];
        if (!is_among(row.row->args, shown)) {
            o->train.items[i] = o->train.items[count];
            o->train.items[count++] = row;
        }
    }
    if (!count || count == o->train.count)
        refuse(&o->s,
               "it takes a row to learn from, and another to check on that is not an example yet");
    o->val = part_of(o->train, 0, count);
    o->train = part_of(o->train, count, SIZE_MAX);
}

static void split_rows(search *o, sn_ir *ir) {
    study *s = &o->s;
    values skipped = {0};
    o->train = load_rows(s, ir, setting(s, "rows"), 0, &skipped);
    o->row_count = o->train.count + skipped.count;
    if (setting(s, "val"))
        o->val = mixed(o, load_rows(s, ir, setting(s, "val"), o->row_count, &skipped), true);
    o->row_count = o->train.count + o->val.count + skipped.count;
    if (!is_sound(s))
        return;
    if (skipped.count)
        tell(s, own_text(s, "left out %zu of the rows; the first is row %lld: %s", skipped.count,
                         (long long)sn_as_int(sn_field(skipped.items[0], "row")),
                         sn_as_text(sn_field(skipped.items[0], "error"))));
    size_t calls = least_calls(s, ir, o->train.items[0].row->args);
    o->per_row = (calls ? calls : 1) + least_calls(s, s->metric, NULL);
    o->train = mixed(o, o->train, true);
    sn_value *shown = given_examples(o);
    if (!o->val.count)
        hold_out(o, shown);
    drop_copies(o);
    for (const outcome *row = o->val.items; within(o->val, row); row++)
        o->exposed |= is_among(row->row->args, shown);
    if (o->exposed)
        tell(s, own_text(s, "%s", exposure));
}

static void set_budget(search *o) {
    study *s = &o->s;
    double allowance = runtime_allowance(s->runtime);
    if (!setting(s, "max_calls") && !isfinite(allowance))
        refuse(s, "say how many calls it may make, with max_calls");
    o->budget = count_setting(s, "max_calls", 0, (size_t)fmin(allowance, 0x1p53));
    s->meter = own(s, meter_new(o->budget));
    s->runtime =
        own(s, sn_runtime_afresh(s->runtime, own(s, sn_build("{s:b}", "replay_failures", true))));
}

/* Scoring the program, making one proposal from one row, and scoring that. */
static size_t smallest_round(const search *o, const move *moves) {
    return 2 * o->val.count * o->per_row + (moves[EXAMPLES].open ? o->per_row : 3 * o->per_row + 1);
}

/* ---- Searching ---- */

/* Of the candidates that do best on a random row, the one that does best overall. */
static candidate *choose_parent(search *o) {
    size_t row = random_below(o, o->val.count);
    candidate *parent = o->best;
    for (candidate *c = o->kept; c; c = c->older) {
        double lead = c->val.items[row].score - parent->val.items[row].score;
        parent = lead > 0 || (lead == 0 && c->score > parent->score) ? c : parent;
    }
    return parent;
}

/* The most gain for a call. A hoped-for gain keeps each in the running. */
static move *choose_move(const search *o, move *moves) {
    double hope = (o->highest > o->lowest ? o->highest - o->lowest : 1) / 10, most = 0;
    move *chosen = NULL;
    for (move *m = moves; m < moves + MOVES; m++) {
        double rate = (m->gain + hope) / (m->calls + (double)o->reserve + 1);
        chosen = m->open && !m->stuck && rate > most ? (most = rate, m) : chosen;
    }
    return chosen;
}

static bool is_perfect(const search *o) {
    for (size_t i = 0; i < o->val.count; i++)
        if (o->best->val.items[i].score != 1)
            return false;
    return o->highest == 1;
}

static const char *work(search *o, move *moves) {
    study *s = &o->s;
    proposal given = {"none", NULL, empty_record(), own_text(s, "as given")};
    candidate *first = candidate_for(o, &given);
    if (first)
        validate(o, &given, first);
    if (!o->best)
        return refuse(s, "%zu calls were too few to score the program as it is; raise max_calls",
                      o->budget),
               "";
    o->reserve = meter_spent(s->meter);
    o->per_row = (o->reserve + o->val.count - 1) / o->val.count;
    for (size_t idle = 0; !is_perfect(o); idle++) {
        move *m = choose_move(o, moves);
        if (!can_spend(o, m ? 0 : 3 * o->per_row + 1))
            return "the budget cannot pay for another round";
        if (!m || idle == PATIENCE)
            return m ? "20 rounds brought no gain"
                     : "the training rows give no miss to learn from, and no example that fits";
        double before = o->best->score, spent = (double)meter_spent(s->meter);
        size_t proposals = o->history.count;
        m->run(o, choose_parent(o));
        m->stuck = o->history.count == proposals;
        m->gain = m->gain / 2 + fmax(0, o->best->score - before);
        m->calls += fmax((double)meter_spent(s->meter) - spent, (double)o->reserve / 4 + 1);
        if (o->best->score > before) {
            moves[EXAMPLES].stuck = moves[REWRITE].stuck = false;
            idle = SIZE_MAX;
        }
    }
    return "every validation row is right";
}

/* ---- The result ---- */

static sn_value *changed_params(search *o) {
    sn_value *changed = empty_record(), *params = o->best->params;
    for (size_t i = 0; i < params->length; i++)
        if (!sn_equal(params->items[i], sn_lookup(o->first->params, params->aux->items[i])))
            changed =
                own(&o->s, record_with(changed, params->aux->items[i]->bytes, params->items[i]));
    return changed;
}

static sn_value *findings(search *o, const char *stopped) {
    study *s = &o->s;
    return own(s, sn_build("{s:f, s:f, s:i, s:o, s:v, s:i, s:o, s:i, s:i, s:o}", "score",
                           o->best->score, "baseline", o->first->score, "val_rows",
                           (int64_t)o->val.count, "comparison",
                           comparison(o->best->val, o->first->val), "changes", changed_params(o),
                           "winner", (int64_t)o->best->number, "candidates",
                           sn_list(o->history.items, o->history.count), "spent",
                           (int64_t)meter_spent(s->meter), "max_calls", (int64_t)o->budget,
                           "stopped", stopped ? sn_string(stopped) : NULL));
}

void save_progress(search *o) {
    size_t count = o->history.count; /* ever more rarely, since each time it writes them all */
    if (o->best && is_sound(&o->s) && (count < 32 || !(count & (count - 1))))
        own(&o->s, runtime_note(o->s.runtime, o->key, findings(o, NULL)));
}

static sn_value *summary(search *o, const sn_value *result) {
    const sn_value *changes = sn_field(result, "changes");
    bool share = o->lowest >= 0 && o->highest <= 1;
    buffer b = {0};
    buffer_printf(&b, "On %zu validation row%s: ", o->val.count, o->val.count == 1 ? "" : "s");
    write_score(&b, o->first->score, share);
    buffer_string(&b, changes->length
                          ? " before, "
                          : ". No candidate did better, so the program is unchanged.\n");
    if (changes->length) {
        write_score(&b, o->best->score, share);
        buffer_string(&b, " after.\nThe gain is ");
        write_comparison(&b, sn_field(result, "comparison"), share);
        buffer_string(&b, "\nThose rows chose the winner, so evaluate it on others too.\nChanged:");
    }
    for (size_t i = 0; i < changes->length; i++)
        buffer_printf(&b, " %s%s", changes->aux->items[i]->bytes,
                      i + 1 < changes->length ? "," : ".\n");
    if (o->first->failures || o->best->failures)
        buffer_printf(
            &b, "Of those rows, %zu failed before and %zu after. The first error: %.300s\n",
            o->first->failures, o->best->failures,
            sn_as_text(sn_field(values_get(o->history, o->best->failures ? o->best->number : 0),
                                "first_error")));
    if (o->exposed)
        buffer_printf(&b, "Beware: %s.\n", exposure);
    buffer_printf(&b, "It stopped after %zu of %zu calls: %s.\n", meter_spent(o->s.meter),
                  o->budget, sn_field(result, "stopped")->bytes);
    write_spending(&b, result);
    return own(&o->s, buffer_finish(&b));
}

/* What tells this optimisation from others in the same journal. */
static digest key_of(search *o, sn_ir *ir) {
    buffer b = {0};
    buffer_string(&b, sn_as_text(own(&o->s, sn_ir_print(ir))));
    for (size_t i = 0; i < o->val.count + o->train.count; i++)
        buffer_repr(
            &b, (i < o->val.count ? o->val.items[i] : o->train.items[i - o->val.count]).row->cells);
    for (size_t i = 0; i < sn_length(o->s.settings); i++)
        buffer_string(&b, SHOW(o->s.settings->items[i]));
    digest key = sha256(b.bytes ? b.bytes : "", b.size);
    return buffer_free(&b), key;
}

/* A cap of the runtime's own ends the search as its budget would. */
static bool is_capped(search *o) {
    sn_value *failure = build_failure(o->s.pool);
    if (!failure || failure->detail != SN_FAULT_STOPPED || !o->best ||
        runtime_allowance(o->s.runtime) > 0)
        return false;
    release(pool_rewind(o->s.pool->pool, SIZE_MAX, NULL));
    return true;
}

sn_value *sn_optimize(sn_runtime *runtime, sn_ir *ir, sn_value *settings,
                      const sn_study_hooks *hooks) {
    search o = {{.runtime = runtime}, .lowest = INFINITY, .highest = -INFINITY};
    study *s = &o.s;
    move moves[MOVES] = {{"examples", move_examples}, {"rewrite", move_rewrite}};
    sn_value *failure = study_open(s, ir, settings,
                                   " val max_calls teacher seed moves params max_examples ", hooks);
    if (failure)
        return failure;
    o.random = count_setting(s, "seed", 0, 0);
    count_setting(s, "max_examples", 1, 0);
    set_budget(&o);
    open_moves(&o, ir, moves);
    split_rows(&o, ir);
    check_models(s, VALUES(ir, s->metric));
    if (is_sound(s) && o.budget < smallest_round(&o, moves))
        refuse(s,
               "%zu calls are too few for one round, which takes about %zu with %zu validation "
               "rows; raise max_calls",
               o.budget, smallest_round(&o, moves), o.val.count);
    o.key = key_of(&o, ir);
    const char *stopped = is_sound(s) ? work(&o, moves) : NULL;
    stopped = is_capped(&o) ? "the runtime's own cap was reached" : stopped;
    if (!is_sound(s))
        return study_close(s, NULL);
    sn_value *result = findings(&o, stopped);
    own(s, runtime_note(s->runtime, o.key, result));
    result = with_spending(s, result);
    if (is_sound(s))
        result = own(s, record_with(result, "summary", summary(&o, result)));
    if (is_sound(s))
        result = own(s, record_with(result, "program",
                                    own(s, sn_ir_with_params(ir, sn_field(result, "changes")))));
    return study_close(s, result);
}
