/* Reading the `metric` setting, and scoring an output with a built-in metric. */
#include "eval/metric.h"
#include "dataset/cell.h"
#include "dataset/conform.h"
#include "eval/labels.h"
#include "eval/numeral.h"
#include "ir/program.h"
#include "value/repr.h"
#include "value/type.h"
#include <math.h>
#include <string.h>

/* ---- The setting ---- */

static sn_value *read_program(sn_ir *program, study_metric *metric) {
    enum { ARGUMENT_COUNT = 2 };
    if (code_of(program)->in_shape->length != ARGUMENT_COUNT)
        return sn_fail(SN_FAULT_CONFIG, "a metric takes two arguments: the row and the output");
    *metric = (study_metric){.program = program};
    return NULL;
}

/* `ordered` is NULL if it is not given. */
static sn_value *read_order(const sn_value *ordered, study_metric *metric) {
    if (ordered == NULL)
        return NULL;
    if (ordered->kind != SN_BOOL)
        return sn_fail(SN_FAULT_CONFIG, "ordered must be true or false, not %s", SHOW(ordered));
    if (metric->built_in != &exact_metric)
        return sn_fail(SN_FAULT_CONFIG, "ordered is a setting of exact, and not of %s",
                       metric->built_in->name);
    metric->options.unordered = sn_as_int(ordered) == 0;
    return NULL;
}

static sn_value *read_built_in(const sn_value *setting, study_metric *metric) {
    const sn_value *name = sn_field(setting, "kind");
    const built_in_metric *built_in = find_built_in_metric(name);
    if (setting->kind != SN_RECORD || built_in == NULL) {
        const sn_value *unknown = name != NULL ? name : setting;
        return sn_fail(SN_FAULT_CONFIG,
                       "there is no metric %s; the built-in ones are exact, f1, contains and close",
                       SHOW(unknown));
    }

    number_tolerance tolerance = {.absolute = sn_as_float(sn_field(setting, "tolerance")),
                                  .relative = sn_as_float(sn_field(setting, "relative"))};
    bool is_valid = tolerance.absolute >= 0 && tolerance.relative >= 0; /* False for NaN. */
    if (!is_valid)
        return sn_fail(SN_FAULT_CONFIG, "a tolerance must be a number of at least 0");
    *metric = (study_metric){.built_in = built_in, .options = {.tolerance = tolerance}};
    return read_order(given_field(setting, "ordered"), metric);
}

sn_value *metric_read(sn_value *setting, study_metric *metric) {
    if (setting == NULL) {
        *metric = (study_metric){.built_in = &exact_metric};
        return NULL;
    }
    if (setting->kind == SN_PROGRAM)
        return read_program(setting, metric);
    return read_built_in(setting, metric);
}

/* Whether a label is a text such as 1,000. As an input that is refused, since its comma may be a
 * decimal one. As the label of an int it can only mark thousands. */
static bool is_int_with_commas(sn_type *type, const sn_value *label) {
    if (type_present(type) != TYPE_INT || label->kind != SN_TEXT)
        return false;
    const char *text = after_spaces(label->bytes);
    buffer unused = {0};
    size_t size = read_numeral(&unused, text);
    buffer_free(&unused);
    return *after_spaces(text + size) == '\0' && strchr(text, ',') != NULL &&
           strchr(text, '.') == NULL;
}

sn_value *metric_check_label(const study_metric *metric, sn_value *field, sn_value *label) {
    const built_in_metric *built_in = metric->built_in;
    if (is_blank_cell(label) || built_in == NULL || built_in->label_type == NULL)
        return NULL;

    sn_type *type = built_in->label_type(field);
    if (is_int_with_commas(type, label))
        return NULL;
    sn_value *typed_label = conform_cell(type, label);
    if (failed(typed_label))
        return typed_label;
    release(typed_label);
    return NULL;
}

/* ---- Scoring ---- */

/* Appends a label or an output, which may be NULL, as a note shows it. */
static void write_answer(buffer *note, sn_value *answer) {
    if (answer == NULL || is_blank_cell(answer)) {
        buffer_string(note, "nothing");
        return;
    }

    sn_value *text = cell_text(answer);
    if (text == out_of_memory())
        note->exhausted = true;
    else if (failed(text))
        buffer_string(note, SHOW(answer));
    else if (answer->kind == SN_TEXT)
        buffer_printf(note, "\"%s\"", sn_as_text(text));
    else
        buffer_string(note, sn_as_text(text));
    release(text);
}

/* Appends a sentence on a field that is not quite right. A model reads it as feedback, so a change
 * to its words changes the requests in users' journals. */
static void write_mismatch(buffer *note, const built_in_metric *built_in, const sn_value *field,
                           sn_value *label, sn_value *given) {
    if (note->size > 0)
        buffer_char(note, ' ');
    buffer_printf(note, "The %s should %s ", sn_as_text(field), built_in->relation);
    write_answer(note, label);
    buffer_string(note, ", but it is ");
    write_answer(note, given);
    buffer_char(note, '.');
}

sn_value *metric_compare(const study_metric *metric, const sn_value *labels, sn_value *cells,
                         sn_value *output, metric_verdict *verdict) {
    double total = 0;
    buffer note = {0};
    for (size_t i = 0; i < label_count(labels); i++) {
        sn_value *label = label_cell(labels, i, cells);
        sn_value *given = labelled_output(labels, i, output);
        if (given == NULL)
            given = sn_none();

        double score = metric->built_in->compare(label, given, metric->options);
        total += score;
        if (score != 1)
            write_mismatch(&note, metric->built_in, label_field(labels, i), label, given);
    }
    if (isnan(total)) {
        buffer_free(&note);
        return out_of_memory();
    }

    sn_value *text = buffer_finish(&note);
    if (failed(text))
        return text;
    *verdict = (metric_verdict){.score = total / (double)label_count(labels), .note = text};
    return NULL;
}

/* ---- sn_score ---- */

static sn_value *score_row(const study_metric *metric, const sn_value *labels, sn_value *row,
                           sn_value *output) {
    if (failed(row))
        return retain(row);
    if (failed(output))
        return retain(output);
    if (metric->built_in == NULL || label_count(labels) == 0 || sn_keys(row) == NULL)
        return sn_fail(SN_FAULT_TYPE,
                       "scoring needs a built-in metric, a label, and a record for the row");
    for (size_t i = 0; i < label_count(labels); i++) {
        if (label_cell(labels, i, row) == NULL)
            return sn_fail(SN_FAULT_KEY, "the row has no column %s", SHOW(label_column(labels, i)));
    }

    metric_verdict verdict = {0};
    sn_value *failure = metric_compare(metric, labels, row, output, &verdict);
    if (failure != NULL)
        return failure;
    return sn_build("(fo)", verdict.score, verdict.note);
}

sn_value *sn_score(sn_value *settings, sn_value *row, sn_value *output) {
    study_metric metric = {0};
    sn_value *failure = metric_read(sn_field(settings, "metric"), &metric);
    if (failure != NULL)
        return failure;
    sn_value *labels = labels_read(sn_field(settings, "label"), output);
    if (failed(labels))
        return labels;

    sn_value *result = score_row(&metric, labels, row, output);
    release(labels);
    return result;
}
