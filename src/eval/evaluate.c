/* Scoring a program on labelled rows, alone or against another. */
#include "base/unicode.h"
#include "eval/study.h"
#include <math.h>
#include <string.h>

enum { ROWS_SHOWN = 5, LINE_CHARACTERS = 70, WIDEST_TABLE = 12, MIX_UPS_SHOWN = 10 };

/* ---- Confusion ---- */

/* Enters each choice of each enum in the program's schemas, under its folded form. */
static void note_choices(study *s, table *choices, sn_value *tree) {
    const code *c = tree->kind == SN_PROGRAM ? code_of(tree) : NULL;
    for (size_t i = 0; c && i < c->eqn_count; i++)
        note_choices(s, choices, c->eqns[i].params);
    const sn_value *listed = sn_field(tree, "enum");
    for (size_t i = 0; sn_item(listed, i); i++) {
        void **slot = table_slot(choices, own(s, folded(listed->items[i])));
        slot ? (void)(*slot = listed->items[i]) : (void)own(s, out_of_memory());
    }
    for (size_t i = 0; sn_item(tree, i); i++)
        note_choices(s, choices, tree->items[i]);
}

/* The place of a class among `classes`, which it joins if it is new. */
static size_t class_number(study *s, table *numbers, values *classes, sn_value *value) {
    sn_value *name = own(s, value ? cell_text(value) : sn_string(""));
    void **slot = table_slot(numbers, own(s, folded(name)));
    if (slot && !*slot) {
        values_push(s->pool->pool, classes, name);
        *slot = (void *)(uintptr_t)classes->count;
    }
    return slot ? (uintptr_t)*slot - 1 : (own(s, out_of_memory()), 0);
}

static sn_value *keyed(study *s, values keys, values items) {
    sn_value *tuple = tuple_of(s->pool, keys);
    return is_sound(s) ? own(s, sn_record(tuple, items.items)) : tuple;
}

/* From each label to how often it got each output; NULL unless the field is an enum or a bool. */
static sn_value *confusion_of(study *s, const table *choices, outcomes rows, size_t label) {
    enum { MOST_CLASSES = 500 };
    table numbers = {0};
    values classes = {0}, by_label = {0};
    size_t *pairs = pool_alloc(s->pool->pool, 2 * rows.count, sizeof *pairs), count = 0;
    for (size_t side = 0; side < 2; side++) { /* outputs first, so that the enum's spelling wins */
        count = 0;
        for (const outcome *o = rows.items; is_sound(s) && pairs && within(rows, o); o++) {
            sn_value *given = o->error ? NULL : field_of(o->output, s->labels->aux->items[label]);
            sn_value *right = label_of(s->labels, label, o->row->cells);
            if (!given || given->kind == SN_NONE)
                continue;
            sn_value *truth = given->kind == SN_BOOL ? conformed(TYPE_BOOL, right) : NULL;
            right = truth && !failed(truth) ? truth : releasing(truth, right);
            if (given->kind != SN_BOOL && !table_get(choices, own(s, folded(given))))
                pairs = NULL;
            else
                pairs[2 * count++ + side] =
                    class_number(s, &numbers, &classes, side ? right : given);
        }
    }
    table_free(&numbers, NULL);
    size_t size = classes.count;
    int64_t *counts = pairs && count && size <= MOST_CLASSES
                          ? pool_alloc(s->pool->pool, size * size, sizeof *counts)
                          : NULL;
    for (size_t i = 0; counts && is_sound(s) && i < count; i++)
        counts[pairs[2 * i + 1] * size + pairs[2 * i]]++;
    for (size_t right = 0; counts && right < size; right++) {
        values line = {0};
        for (size_t given = 0; given < size; given++)
            values_push(s->pool->pool, &line, own(s, sn_int(counts[right * size + given])));
        values_push(s->pool->pool, &by_label, keyed(s, classes, line));
    }
    return counts ? keyed(s, classes, by_label) : NULL;
}

static sn_value *confusion(study *s, sn_ir *ir, outcomes rows) {
    table choices = {0};
    values fields = {0}, tables = {0};
    note_choices(s, &choices, ir);
    for (size_t i = 0; is_sound(s) && i < s->labels->length; i++) {
        sn_value *found = confusion_of(s, &choices, rows, i);
        if (found) {
            values_push(s->pool->pool, &fields, s->labels->aux->items[i]);
            values_push(s->pool->pool, &tables, found);
        }
    }
    table_free(&choices, NULL);
    return keyed(s, fields, tables);
}

/* ---- The summary ---- */

/* On one line, and unable to steer a terminal. Gives how many characters it wrote. */
static int write_short(buffer *b, const sn_value *value, int most) {
    const char *at = value->kind == SN_TEXT ? value->bytes : NULL;
    short_repr shown = short_repr_of(value);
    int count = 0;
    for (at = at ? at : shown.text; *at && count < most; count++) {
        uint32_t c = next_character(&at);
        buffer_character(b, count == most - 1 && *at ? 0x2026 : is_printable(c) ? c : ' ');
    }
    return count;
}

static void write_table(buffer *b, const sn_value *counts) {
    const sn_value *classes = counts->aux;
    int width = 0;
    for (size_t i = 0; i < classes->length; i++)
        width = (int)classes->items[i]->length > width ? (int)classes->items[i]->length : width;
    width = width < 32 ? width : 32;
    buffer_printf(b, "%*s", width + 5, "");
    for (size_t i = 0; i < classes->length; i++)
        buffer_printf(b, "%5zu", i + 1);
    for (size_t i = 0; i < classes->length; i++) {
        buffer_printf(b, "\n  %2zu ", i + 1);
        buffer_printf(b, "%*s", width - write_short(b, classes->items[i], width), "");
        for (size_t j = 0; j < classes->length; j++) {
            long long count = counts->items[i]->items[j]->integer;
            count ? buffer_printf(b, "%5lld", count) : buffer_string(b, "    .");
        }
    }
    buffer_char(b, '\n');
}

/* The cells off the diagonal, the largest first. */
static void write_mix_ups(buffer *b, const sn_value *counts) {
    size_t size = counts->length, shown = 0;
    for (int64_t limit = INT64_MAX, next = 0; limit && shown < MIX_UPS_SHOWN;
         limit = next, next = 0) {
        for (size_t cell = 0; cell < size * size && shown < MIX_UPS_SHOWN; cell++) {
            int64_t count =
                cell % (size + 1) ? counts->items[cell / size]->items[cell % size]->integer : 0;
            next = count < limit && count > next ? count : next;
            if (count != limit)
                continue;
            buffer_printf(b, "%7lld  ", (long long)count);
            write_short(b, counts->aux->items[cell / size], 34);
            buffer_string(b, " -> ");
            write_short(b, counts->aux->items[cell % size], 34);
            buffer_char(b, '\n');
            shown++;
        }
    }
}

static void write_rows(buffer *b, const char *title, const sn_value *rows) {
    if (rows->length)
        buffer_printf(b, rows->length > ROWS_SHOWN ? "\n%s, the first %d of %zu:\n" : "\n%s:\n",
                      title, ROWS_SHOWN, rows->length);
    for (size_t i = 0; i < rows->length && i < ROWS_SHOWN; i++) {
        const sn_value *row = rows->items[i], *given = sn_field(row, "input"),
                       *error = sn_field(row, "error"), *note = sn_field(row, "note");
        buffer_printf(b, "  row %lld: ", (long long)sn_as_int(sn_field(row, "row")));
        if (given && !error) {
            write_short(b, given->length == 1 ? given->items[0] : given, LINE_CHARACTERS);
            buffer_string(b, sn_length(note) ? "\n      " : "\n      It gave ");
        }
        write_short(b,
                    error             ? error
                    : sn_length(note) ? note
                                      : sn_field(row, "output"),
                    2 * LINE_CHARACTERS);
        buffer_char(b, '\n');
    }
}

static void write_headline(buffer *b, const sn_value *result, bool share) {
    const sn_value *interval = sn_field(result, "interval");
    size_t misses = sn_length(sn_field(result, "misses")),
           failures = sn_length(sn_field(result, "failures"));
    write_score(b, sn_as_float(sn_field(result, "score")), share);
    size_t count = sn_length(sn_field(result, "scores"));
    buffer_printf(b, " on %zu row%s (95%% interval ", count, count == 1 ? "" : "s");
    write_score(b, interval->items[0]->real, share);
    buffer_string(b, " to ");
    write_score(b, interval->items[1]->real, share);
    buffer_printf(b, "); %zu missed, %zu failed%s", misses, failures,
                  !failures ? ""
                  : share   ? ", which scores 0"
                            : ", which scores no more than any answer");
    if (sn_length(sn_field(result, "skipped")))
        buffer_printf(b, "; %zu more left out", sn_length(sn_field(result, "skipped")));
    buffer_char(b, '\n');
}

static sn_value *summary(const sn_value *result, bool share) {
    const sn_value *tables = sn_field(result, "confusion"), *other = sn_field(result, "against");
    buffer b = {0};
    buffer_string(&b, "Score: ");
    write_headline(&b, result, share);
    if (other->kind != SN_NONE) {
        buffer_string(&b, "The other: ");
        write_headline(&b, other, share);
        buffer_string(&b, "The difference is ");
        write_comparison(&b, sn_field(result, "comparison"), share);
        buffer_char(&b, '\n');
    }
    write_spending(&b, result);
    buffer_char(&b, '\n');
    for (size_t i = 0; i < tables->length; i++) {
        bool fits = tables->items[i]->length <= WIDEST_TABLE;
        buffer_printf(&b,
                      fits ? "\n%s, with labels down and outputs across:\n"
                           : "\n%s, the most common mix-ups (label -> output):\n",
                      sn_as_text(tables->aux->items[i]));
        (fits ? write_table : write_mix_ups)(&b, tables->items[i]);
    }
    write_rows(&b, "Missed", sn_field(result, "misses"));
    write_rows(&b, "Failed", sn_field(result, "failures"));
    write_rows(&b, "Left out", sn_field(result, "skipped"));
    b.size -= b.size > 0;
    return buffer_finish(&b);
}

/* ---- Evaluating ---- */

static sn_value *list_of(study *s, values v) {
    return is_sound(s) ? own(s, sn_list(v.items, v.count)) : sn_none();
}

/* Each program counts afresh which stored replies have served it, so that two share their calls. */
static void run_all(study *s, sn_ir *ir, outcomes rows) {
    s->runtime = own(s, sn_runtime_afresh(s->runtime, NULL));
    run_forward(s, ir, rows, false);
    score_rows(s, rows);
}

static sn_value *findings(study *s, sn_ir *ir, outcomes rows, values skipped) {
    values scores = {0}, outputs = {0}, misses = {0}, failures = {0};
    sn_value *names = own(s, sn_ir_names(ir));
    double full = 1;
    for (size_t i = 0; i < rows.count; i++)
        full = rows.items[i].score > full ? rows.items[i].score : full;
    for (const outcome *o = rows.items; is_sound(s) && within(rows, o); o++) {
        int64_t number = (int64_t)o->row->index + 1;
        values_push(s->pool->pool, &scores, own(s, sn_float(o->score)));
        values_push(s->pool->pool, &outputs, o->output ? o->output : sn_none());
        if (o->error)
            values_push(s->pool->pool, &failures,
                        own(s, sn_build("{s:i, s:o, s:v}", "row", number, "input",
                                        sn_record(names, o->row->args->items), "error", o->error)));
        else if (o->score < full)
            values_push(s->pool->pool, &misses,
                        own(s, sn_build("{s:i, s:o, s:v, s:f, s:v}", "row", number, "input",
                                        sn_record(names, o->row->args->items), "output", o->output,
                                        "score", o->score, "note", o->note)));
    }
    return with_spending(
        s, own(s, sn_build("{s:f, s:o, s:v, s:v, s:v, s:v, s:v, s:v, s:n, s:n}", "score",
                           mean_score(rows), "interval", score_interval(rows), "scores",
                           list_of(s, scores), "outputs", list_of(s, outputs), "misses",
                           list_of(s, misses), "failures", list_of(s, failures), "skipped",
                           list_of(s, skipped), "confusion", confusion(s, ir, rows), "against",
                           "comparison")));
}

static sn_value *with_summary(study *s, sn_value *result, bool share) {
    return is_sound(s) ? own(s, record_with(result, "summary", own(s, summary(result, share))))
                       : result;
}

sn_value *sn_evaluate(sn_runtime *runtime, sn_ir *ir, sn_value *settings,
                      const sn_study_hooks *hooks) {
    study s = {.runtime = runtime, .doing = "evaluating"};
    sn_value *failure = study_open(&s, ir, settings, " against ", hooks);
    if (failure)
        return failure;
    values skipped = {0};
    sn_ir *other = setting(&s, "against");
    sn_value *labels = s.labels;
    sn_value *other_labels =
        other ? own(&s, labels_for(setting(&s, "label"), own(&s, sn_ir_outputs(other)))) : NULL;
    outcomes rows = load_rows(&s, ir, setting(&s, "rows"), 0, &skipped), other_rows = {0};
    s.labels = other_labels;
    if (other && is_sound(&s))
        other_rows = rebind_rows(&s, other, rows);
    check_models(&s, VALUES(ir, s.metric, other));
    if (other)
        run_all(&s, other, other_rows);
    s.labels = labels;
    run_all(&s, ir, rows);
    double lowest = fmin(lowest_score(rows), lowest_score(other_rows));
    score_failures(rows, lowest);
    score_failures(other_rows, lowest);
    sn_value *result = findings(&s, ir, rows, skipped);
    if (other) {
        s.labels = other_labels;
        sn_value *baseline = findings(&s, other, other_rows, skipped);
        result = own(
            &s, record_with(result, "against", with_summary(&s, baseline, is_share(other_rows))));
        result = own(&s, record_with(result, "comparison", own(&s, comparison(rows, other_rows))));
    }
    return study_close(&s, with_summary(&s, result, is_share(rows) && is_share(other_rows)));
}
