/* An evaluation as text for a terminal: its score, its confusion, and a few rows that went wrong.
 */
#include "eval/clipped.h"
#include "eval/evaluation.h"
#include "value/repr.h"
#include <inttypes.h>

enum {
    ROWS_SHOWN = 5,
    MIX_UPS_SHOWN = 10,
    MAX_TABLE_CLASSES = 12 /* A matrix with more is too wide, and is shown as a list of mix-ups. */
};

/* Widths, in characters. */
enum {
    INPUT_WIDTH = 70,
    REMARK_WIDTH = 140, /* For a note, an output or an error. */
    TABLE_NAME_WIDTH = 32,
    TABLE_CELL_WIDTH = 5, /* The number before a class's name takes as much. */
    MIX_UP_NAME_WIDTH = 34
};

static void write_spaces(buffer *out, size_t count) { buffer_printf(out, "%*s", (int)count, ""); }

/* ---- The score ---- */

static void write_headline(buffer *out, const evaluation *result, bool as_percentage) {
    size_t row_count = result->samples.rows.count;
    write_score(out, result->score, as_percentage);
    buffer_printf(out, " on %zu row%s (95%% interval ", row_count, plural_ending(row_count));
    write_score(out, result->interval.low, as_percentage);
    buffer_string(out, " to ");
    write_score(out, result->interval.high, as_percentage);
    buffer_printf(out, "); %zu missed, %zu failed", result->misses.count, result->failures.count);

    if (result->failures.count > 0 && as_percentage)
        buffer_string(out, ", which scores 0");
    else if (result->failures.count > 0)
        buffer_string(out, ", which scores no more than any answer");
    if (result->samples.skipped_count > 0)
        buffer_printf(out, "; %zu more left out", result->samples.skipped_count);
    buffer_char(out, '\n');
}

static void write_scores(buffer *out, const evaluation *result, const evaluation *baseline) {
    bool as_percentage = scores_are_fractions(result->samples.rows);
    if (baseline != NULL && !scores_are_fractions(baseline->samples.rows))
        as_percentage = false;

    buffer_string(out, "Score: ");
    write_headline(out, result, as_percentage);
    if (baseline == NULL)
        return;

    buffer_string(out, "The other: ");
    write_headline(out, baseline, as_percentage);
    paired_comparison comparison = compare_scores(result->samples.rows, baseline->samples.rows);
    buffer_string(out, "The difference is ");
    write_comparison(out, &comparison, as_percentage);
    buffer_char(out, '\n');
}

/* ---- Confusion ---- */

static void write_title(buffer *out, const confusion_matrix *matrix, const char *subject) {
    buffer_char(out, '\n');
    write_clipped(out, matrix->field, REMARK_WIDTH);
    buffer_printf(out, ", %s:\n", subject);
}

static size_t name_column_width(values classes) {
    size_t width = 0;
    for (size_t i = 0; i < classes.count; i++)
        width = max_size(width, sn_length(classes.items[i]));
    return min_size(width, TABLE_NAME_WIDTH);
}

static void write_table_line(buffer *out, const confusion_matrix *matrix, size_t label,
                             size_t name_width) {
    buffer_printf(out, "  %2zu ", label + 1);
    size_t written = write_clipped(out, matrix->classes.items[label], name_width);
    write_spaces(out, name_width - written);

    for (size_t output = 0; output < matrix->classes.count; output++) {
        int64_t count = confusion_count(matrix, label, output);
        if (count == 0)
            buffer_printf(out, "%*s", TABLE_CELL_WIDTH, ".");
        else
            buffer_printf(out, "%*" PRId64, TABLE_CELL_WIDTH, count);
    }
    buffer_char(out, '\n');
}

/* Each line has a number and a class's name, and the columns are headed by those numbers. */
static void write_table(buffer *out, const confusion_matrix *matrix) {
    write_title(out, matrix, "with labels down and outputs across");
    size_t name_width = name_column_width(matrix->classes);
    write_spaces(out, TABLE_CELL_WIDTH + name_width);
    for (size_t output = 0; output < matrix->classes.count; output++)
        buffer_printf(out, "%*zu", TABLE_CELL_WIDTH, output + 1);
    buffer_char(out, '\n');

    for (size_t label = 0; label < matrix->classes.count; label++)
        write_table_line(out, matrix, label, name_width);
}

/* A cell of a matrix that is off its diagonal. */
typedef struct {
    size_t label;
    size_t output;
    int64_t count;
} mix_up;

/* Puts `found` in its place among the largest so far, which are sorted with the largest first. The
 * earlier of two equals stays ahead. Unused places have the count 0. */
static void rank_mix_up(mix_up largest[MIX_UPS_SHOWN], mix_up found) {
    size_t rank = MIX_UPS_SHOWN;
    while (rank > 0 && largest[rank - 1].count < found.count)
        rank--;
    if (rank == MIX_UPS_SHOWN)
        return;
    for (size_t i = MIX_UPS_SHOWN - 1; i > rank; i--)
        largest[i] = largest[i - 1];
    largest[rank] = found;
}

static void write_mix_ups(buffer *out, const confusion_matrix *matrix) {
    mix_up largest[MIX_UPS_SHOWN] = {0};
    for (size_t label = 0; label < matrix->classes.count; label++) {
        for (size_t output = 0; output < matrix->classes.count; output++) {
            int64_t count = confusion_count(matrix, label, output);
            if (label != output)
                rank_mix_up(largest, (mix_up){.label = label, .output = output, .count = count});
        }
    }

    write_title(out, matrix, "the most common mix-ups (label -> output)");
    for (size_t i = 0; i < MIX_UPS_SHOWN && largest[i].count > 0; i++) {
        buffer_printf(out, "%7" PRId64 "  ", largest[i].count);
        write_clipped(out, matrix->classes.items[largest[i].label], MIX_UP_NAME_WIDTH);
        buffer_string(out, " -> ");
        write_clipped(out, matrix->classes.items[largest[i].output], MIX_UP_NAME_WIDTH);
        buffer_char(out, '\n');
    }
}

static void write_confusion(buffer *out, confusion_list matrices) {
    for (size_t i = 0; i < matrices.count; i++) {
        const confusion_matrix *matrix = &matrices.items[i];
        if (matrix->classes.count <= MAX_TABLE_CLASSES)
            write_table(out, matrix);
        else
            write_mix_ups(out, matrix);
    }
}

/* ---- Rows that went wrong ---- */

/* Appends the title of a list of `count` rows, unless it is empty. Returns how many to show. */
static size_t start_row_list(buffer *out, const char *title, size_t count) {
    if (count > ROWS_SHOWN)
        buffer_printf(out, "\n%s, the first %d of %zu:\n", title, ROWS_SHOWN, count);
    else if (count > 0)
        buffer_printf(out, "\n%s:\n", title);
    return min_size(count, ROWS_SHOWN);
}

/* `inputs` is a record of the row's arguments. A lone one is shown without its name. */
static void write_miss(buffer *out, const row_outcome *miss, const sn_value *inputs) {
    if (item_count(inputs) == 1)
        inputs = inputs->items[0];
    buffer_printf(out, "  row %" PRIu64 ": ", row_number(miss->row));
    write_clipped(out, inputs, INPUT_WIDTH);

    buffer_string(out, "\n      ");
    if (miss->note != NULL) {
        write_clipped(out, miss->note, REMARK_WIDTH);
    } else {
        buffer_string(out, "It gave ");
        write_clipped(out, miss->output, REMARK_WIDTH);
    }
    buffer_char(out, '\n');
}

static void write_row_error(buffer *out, uint64_t number, const sn_value *error) {
    buffer_printf(out, "  row %" PRIu64 ": ", number);
    write_clipped(out, error, REMARK_WIDTH);
    buffer_char(out, '\n');
}

static void write_misses(study_state *study, buffer *out, const evaluation *result) {
    size_t shown = start_row_list(out, "Missed", result->misses.count);
    for (size_t i = 0; i < shown; i++) {
        const row_outcome *miss = &result->misses.items[i];
        write_miss(out, miss, named_inputs(study, result, miss->row));
    }
}

static void write_failures(buffer *out, outcome_list failures) {
    size_t shown = start_row_list(out, "Failed", failures.count);
    for (size_t i = 0; i < shown; i++)
        write_row_error(out, row_number(failures.items[i].row), failures.items[i].error);
}

static void write_skipped(buffer *out, const sample_set *samples) {
    size_t shown = start_row_list(out, "Left out", samples->skipped_count);
    for (size_t i = 0; i < shown; i++)
        write_row_error(out, samples->skipped[i].number, samples->skipped[i].error);
}

/* ---- The whole ---- */

sn_value *evaluation_summary(study_state *study, const evaluation *result,
                             const evaluation *baseline) {
    buffer out = {0};
    write_scores(&out, result, baseline);
    write_spending(&out, &result->spent);
    buffer_char(&out, '\n');
    write_confusion(&out, result->confusion);
    write_misses(study, &out, result);
    write_failures(&out, result->failures);
    write_skipped(&out, &result->samples);

    /* The last line has no line break. */
    if (out.size > 0)
        out.size--;
    return study_finish_text(study, &out);
}
