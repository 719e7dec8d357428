/* Counting how often each label got each output. */
#include "eval/confusion.h"
#include "dataset/cell.h"
#include "dataset/conform.h"
#include "eval/labels.h"
#include "eval/normal_form.h"
#include "ir/program.h"
#include "value/type.h"

/* A field with more classes gets no matrix, whose size is the square of their number. */
enum { MAX_CLASSES = 500 };

/* ---- Which outputs are classes ---- */

/* Adds to the set `choices` the normal text of each choice of each enum in `tree`, which is a
 * program or a part of an equation's params, such as a schema or a sub-program. */
static void collect_choices(study_state *study, table *choices, sn_value *tree) {
    if (tree->kind == SN_PROGRAM) {
        const code *program = code_of(tree);
        for (size_t i = 0; i < program->eqn_count; i++)
            collect_choices(study, choices, program->eqns[i].params);
        return;
    }

    const sn_value *listed = sn_field(tree, "enum");
    for (size_t i = 0; i < item_count(listed); i++) {
        sn_value *choice = pool_take(&study->pool, normal_text(sn_item(listed, i)));
        void **slot = study_table_slot(study, choices, choice);
        if (slot != NULL)
            *slot = choice;
    }
    for (size_t i = 0; i < item_count(tree); i++)
        collect_choices(study, choices, tree->items[i]);
}

static bool is_class(study_state *study, const table *choices, sn_value *output) {
    if (output->kind == SN_BOOL)
        return true;
    const sn_value *choice = pool_take(&study->pool, normal_text(output));
    return table_get(choices, choice) != NULL;
}

/* One row that counts in a matrix. */
typedef struct {
    sn_value *output;
    sn_value *label; /* NULL if the row lacks it. */
    size_t output_class;
    size_t label_class;
} observation;

typedef struct {
    observation *items;
    size_t count;
} observation_list;

/* Returns a label such as "yes" or 1 as a bool, or as it is if it cannot be read as one. */
static sn_value *label_as_bool(study_state *study, sn_value *label) {
    sn_value *truth = conform_cell(TYPE_BOOL, label);
    if (failed(truth) && !ends_run(truth)) {
        release(truth);
        return label;
    }
    return pool_take(&study->pool, truth);
}

/* Returns what each row has for label `index`, or nothing if any output is not a class. */
static observation_list observe_field(study_state *study, const table *choices,
                                      const sn_value *labels, size_t index, outcome_list rows) {
    observation_list seen = {.items = pool_alloc(&study->pool, rows.count, sizeof(observation))};
    if (seen.items == NULL)
        return seen;

    for (size_t i = 0; i < rows.count; i++) {
        const row_outcome *outcome = &rows.items[i];
        if (outcome->error != NULL)
            continue;
        sn_value *output = labelled_output(labels, index, outcome->output);
        if (output == NULL || output->kind == SN_NONE)
            continue;
        if (!is_class(study, choices, output))
            return (observation_list){0};

        sn_value *label = label_cell(labels, index, outcome->row->cells);
        if (output->kind == SN_BOOL)
            label = label_as_bool(study, label);
        seen.items[seen.count] = (observation){.output = output, .label = label};
        seen.count++;
    }
    return seen;
}

/* ---- Numbering the classes ---- */

typedef struct {
    values names;
    table numbers; /* From a name's normal text to its index plus 1, so that NULL means new. */
} class_numbering;

/* Returns the index of a value's class, and adds the class if it is new. `value` may be NULL. */
static size_t class_index(study_state *study, class_numbering *classes, sn_value *value) {
    sn_value *name;
    if (value == NULL)
        name = pool_take(&study->pool, sn_string(""));
    else
        name = pool_take(&study->pool, cell_text(value));

    sn_value *key = pool_take(&study->pool, normal_text(name));
    void **slot = study_table_slot(study, &classes->numbers, key);
    if (slot == NULL)
        return 0;
    if (*slot == NULL) {
        values_push(&study->pool, &classes->names, name);
        *slot = (void *)(uintptr_t)classes->names.count;
    }
    return (uintptr_t)*slot - 1;
}

/* Sets the classes of each observation, and returns their names. A class keeps the spelling in
 * which it is first met. So all the outputs go first, since they are spelt as in the enum. */
static values number_classes(study_state *study, observation_list seen) {
    class_numbering classes = {0};
    for (size_t i = 0; i < seen.count; i++)
        seen.items[i].output_class = class_index(study, &classes, seen.items[i].output);
    for (size_t i = 0; i < seen.count; i++)
        seen.items[i].label_class = class_index(study, &classes, seen.items[i].label);
    table_free(&classes.numbers, NULL);
    return classes.names;
}

/* ---- Matrices ---- */

/* Sets the classes and the counts of `matrix`. Returns false if the field gets no matrix. */
static bool count_observations(study_state *study, observation_list seen,
                               confusion_matrix *matrix) {
    matrix->classes = number_classes(study, seen);
    size_t size = matrix->classes.count;
    if (!study_ok(study) || size == 0 || size > MAX_CLASSES)
        return false;
    matrix->counts = pool_alloc(&study->pool, size * size, sizeof(int64_t));
    if (matrix->counts == NULL)
        return false;

    for (size_t i = 0; i < seen.count; i++)
        matrix->counts[seen.items[i].label_class * size + seen.items[i].output_class]++;
    return true;
}

confusion_list confusion_matrices(study_state *study, sn_ir *ir, const sn_value *labels,
                                  outcome_list rows) {
    confusion_list matrices = {
        .items = pool_alloc(&study->pool, label_count(labels), sizeof(confusion_matrix))};
    if (matrices.items == NULL)
        return matrices;

    table choices = {0};
    collect_choices(study, &choices, ir);
    for (size_t i = 0; i < label_count(labels) && study_ok(study); i++) {
        observation_list seen = observe_field(study, &choices, labels, i, rows);
        confusion_matrix matrix = {.field = label_field(labels, i)};
        if (count_observations(study, seen, &matrix)) {
            matrices.items[matrices.count] = matrix;
            matrices.count++;
        }
    }
    table_free(&choices, NULL);
    return matrices;
}

static sn_value *matrix_record(study_state *study, const confusion_matrix *matrix) {
    value_pool *pool = &study->pool;
    size_t size = matrix->classes.count;
    values by_label = values_repeat(pool, NULL, size);
    for (size_t label = 0; label < size; label++) {
        values by_output = values_repeat(pool, NULL, size);
        for (size_t output = 0; output < size; output++) {
            int64_t count = confusion_count(matrix, label, output);
            values_set(by_output, output, pool_take(pool, sn_int(count)));
        }
        values_set(by_label, label, study_record(study, matrix->classes, by_output));
    }
    return study_record(study, matrix->classes, by_label);
}

sn_value *confusion_record(study_state *study, confusion_list matrices) {
    values fields = {0};
    values records = {0};
    for (size_t i = 0; i < matrices.count; i++) {
        const confusion_matrix *matrix = &matrices.items[i];
        values_push(&study->pool, &fields, matrix->field);
        values_push(&study->pool, &records, matrix_record(study, matrix));
    }
    return study_record(study, fields, records);
}
