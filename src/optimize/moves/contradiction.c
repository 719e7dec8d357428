/* Comparing the answer of any call with the labels, which are for the program's output. */
#include "optimize/moves/contradiction.h"
#include "eval/labels.h"
#include "eval/normal_form.h"

typedef sn_value *normal_form(sn_value *value);

/* A value that has no normal form, such as a host's object, stands for itself. */
static sn_value *form_of(study_state *study, normal_form *normal, sn_value *value) {
    sn_value *form = normal(value);
    if (!failed(form) || form == out_of_memory())
        return pool_take(&study->pool, form);
    release(form);
    return value;
}

known_labels known_labels_of(study_state *study, outcome_list rows) {
    size_t count = label_count(study->labels);
    table *sets = pool_alloc(&study->pool, count, sizeof *sets);
    if (sets == NULL)
        return (known_labels){0};

    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < rows.count && study_ok(study); j++) {
            sn_value *label = label_cell(study->labels, i, rows.items[j].row->cells);
            sn_value *words = form_of(study, normal_words, label);
            void **slot = study_table_slot(study, &sets[i], words);
            if (slot != NULL)
                *slot = sets; /* It is a set, so any item but NULL will do. */
        }
    }
    return (known_labels){.sets = sets, .count = count};
}

void known_labels_free(known_labels *known) {
    for (size_t i = 0; i < known->count; i++)
        table_free(&known->sets[i], NULL);
    *known = (known_labels){0};
}

/* One label of one row, and what an answer has been found to say of it. */
typedef struct {
    study_state *study;
    const table *known;
    const row_outcome *outcome;
    size_t label;

    bool has_field; /* It has a field of the label's name, */
    bool has_wrong_field;
    bool gives_own; /* and among its texts are the row's label, or that of other rows. */
    bool gives_other;
} label_check;

static sn_value *own_label(const label_check *check) {
    return label_cell(check->study->labels, check->label, check->outcome->row->cells);
}

static bool are_alike(study_state *study, normal_form *normal, sn_value *one, sn_value *other) {
    const sn_value *one_form = form_of(study, normal, one);
    const sn_value *other_form = form_of(study, normal, other);
    return sn_equal(one_form, other_form);
}

static bool is_known_label(const label_check *check, sn_value *value) {
    const sn_value *words = form_of(check->study, normal_words, value);
    return sn_length(words) > 0 && table_get(check->known, words) != NULL;
}

/* A metric may accept other words than the label's, as for a summary. So what the program gave is
 * right too, unless it is the label of other rows, or the exact metric has found fault. */
static bool is_right(const label_check *check, sn_value *value) {
    study_state *study = check->study;
    if (are_alike(study, normal_text, value, own_label(check)))
        return true;

    const row_outcome *outcome = check->outcome;
    sn_value *output = labelled_output(study->labels, check->label, outcome->output);
    if (!are_alike(study, normal_text, value, output))
        return false;
    if (study->metric.built_in == &exact_metric && outcome->score == 1)
        return true;
    return study->metric.built_in != &exact_metric && !is_known_label(check, value);
}

static bool names_label(const label_check *check, const sn_value *key) {
    const sn_value *labels = check->study->labels;
    return sn_equal(key, label_field(labels, check->label)) ||
           sn_equal(key, label_column(labels, check->label));
}

static void read_answer(label_check *check, sn_value *answer) {
    if (answer->kind == SN_TEXT) {
        if (are_alike(check->study, normal_words, answer, own_label(check)))
            check->gives_own = true;
        else if (is_known_label(check, answer))
            check->gives_other = true;
    }

    for (size_t i = 0; i < item_count(answer); i++) {
        if (answer->kind != SN_RECORD || !names_label(check, record_key(answer, i))) {
            read_answer(check, answer->items[i]);
            continue;
        }
        check->has_field = true;
        if (!is_right(check, answer->items[i]))
            check->has_wrong_field = true;
    }
}

/* Returns the answer as a record or a list if it is the JSON of one, and otherwise as its text. */
static sn_value *answer_of(study_state *study, const logged_call *call) {
    sn_value *text = call->reply.text;
    if (text == NULL)
        return sn_none();
    sn_value *json = sn_from_json(sn_as_text(text), sn_length(text));
    if (is_container(json) || json == out_of_memory())
        return pool_take(&study->pool, json);
    release(json);
    return text;
}

bool contradicts_labels(study_state *study, const known_labels *known, const row_outcome *outcome,
                        const logged_call *call) {
    for (size_t i = 0; i < known->count; i++) {
        label_check check = {
            .study = study, .known = &known->sets[i], .outcome = outcome, .label = i};
        read_answer(&check, answer_of(study, call));
        if (check.has_wrong_field || (!check.has_field && check.gives_other && !check.gives_own))
            return true;
    }
    return false;
}
