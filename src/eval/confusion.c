/* Counting how often each label got each output. */
#include "eval/confusion.h"

/* A field with more classes gets no matrix, whose size is the square of their number. */
enum { MAX_CLASSES = 500 };

/* One row that counts in a matrix. */
typedef struct {
    size_t output_class;
    size_t label_class;
} observation;

/* Sets the classes of each row that has an output, and returns their names. */
static values number_classes(study_state *study, const class_field *field, observation *seen) {
    class_numbering classes = {0};
    for (size_t i = 0; i < field->row_count; i++) {
        values outputs = field->rows[i].outputs;
        if (outputs.count > 0)
            seen[i].output_class = class_number(study, &classes, outputs.items[0]);
    }

    sn_value *blank = pool_take(&study->pool, sn_string(""));
    for (size_t i = 0; i < field->row_count; i++) {
        values labels = field->rows[i].labels;
        sn_value *label = labels.count > 0 ? labels.items[0] : blank;
        if (field->rows[i].outputs.count > 0)
            seen[i].label_class = class_number(study, &classes, label);
    }
    table_free(&classes.numbers, NULL);
    return classes.names;
}

/* Fills `matrix`. Returns false if the field gets none. */
static bool count_rows(study_state *study, const class_field *field, confusion_matrix *matrix) {
    observation *seen = pool_alloc(&study->pool, field->row_count, sizeof *seen);
    if (seen == NULL)
        return false;
    matrix->field = field->path;
    matrix->classes = number_classes(study, field, seen);
    size_t size = matrix->classes.count;
    if (!study_ok(study) || size == 0 || size > MAX_CLASSES)
        return false;
    matrix->counts = pool_alloc(&study->pool, size * size, sizeof(int64_t));
    if (matrix->counts == NULL)
        return false;

    for (size_t i = 0; i < field->row_count; i++) {
        if (field->rows[i].outputs.count > 0)
            matrix->counts[seen[i].label_class * size + seen[i].output_class]++;
    }
    return true;
}

confusion_list confusion_matrices(study_state *study, class_field_list fields) {
    confusion_list matrices = {
        .items = pool_alloc(&study->pool, fields.count, sizeof(confusion_matrix))};
    for (size_t i = 0; i < fields.count && matrices.items != NULL; i++) {
        const class_field *field = &fields.items[i];
        if (!field->has_lists && count_rows(study, field, &matrices.items[matrices.count]))
            matrices.count++;
    }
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
