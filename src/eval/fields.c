/* Taking labels and outputs apart along the type of a program's output. */
#include "eval/fields.h"
#include "dataset/columns.h"
#include "dataset/conform.h"
#include "eval/answer_key.h"
#include "eval/labels.h"
#include "value/type.h"
#include <math.h>

typedef struct {
    study_state *study;
    study_metric metric;
    labelled_field *found; /* From mem_reserve. */
    size_t count;
    size_t capacity;
} field_walk;

static double mean_field_score(const field_walk *walk, const labelled_field *field) {
    double total = 0;
    for (size_t i = 0; i < field->outputs.count; i++) {
        sn_value *output = field->outputs.items[i];
        if (output != NULL)
            total += walk->metric.built_in->compare(field->labels.items[i], output,
                                                    walk->metric.options);
    }
    if (isnan(total))
        study_check(walk->study, out_of_memory());
    return total / (double)field->outputs.count;
}

/* Returns a record's field, or for a list that field of each item, or else none. The caller owns
 * it. */
static sn_value *part_named(const sn_value *whole, const sn_value *name) {
    if (!is_container(whole))
        return sn_none();
    if (is_keyed(whole)) {
        sn_value *part = cell_named(whole, name);
        return part != NULL ? retain(part) : sn_none();
    }

    sn_value *parts = empty_list();
    for (size_t i = 0; i < whole->length; i++)
        parts = list_append(parts, part_named(whole->items[i], name));
    return parts;
}

static values parts_named(study_state *study, values wholes, const sn_value *name) {
    values parts = values_repeat(&study->pool, NULL, wholes.count);
    for (size_t i = 0; i < wholes.count; i++) {
        if (wholes.items[i] != NULL)
            values_set(parts, i, pool_take(&study->pool, part_named(wholes.items[i], name)));
    }
    return parts;
}

static void add_field(field_walk *walk, labelled_field field, sn_type *type);

/* `prefix` is the field's path, with [] for each list that has been entered. */
static void add_inner_fields(field_walk *walk, const labelled_field *field, const sn_value *prefix,
                             sn_type *type) {
    study_state *study = walk->study;
    type = type_present(type);
    if (type_is(type, SN_TYPE_LIST)) {
        prefix = study_text(study, "%s[]", sn_as_text(prefix));
        add_inner_fields(walk, field, prefix, type_inner(type));
        return;
    }

    const sn_value *members = wanted_parts(type);
    const sn_value *names = sn_keys(members);
    for (size_t i = 0; i < item_count(names); i++) {
        const sn_value *name = names->items[i];
        if (name->kind != SN_TEXT)
            continue;
        labelled_field inner = {0};
        inner.path = study_text(study, "%s.%s", sn_as_text(prefix), sn_as_text(name));
        inner.labels = parts_named(study, field->labels, name);
        inner.outputs = parts_named(study, field->outputs, name);
        add_field(walk, inner, sn_type_of(sn_item(members, i)));
    }
}

static void add_field(field_walk *walk, labelled_field field, sn_type *type) {
    if (failed(type))
        study_check(walk->study, retain(type));
    if (!mem_reserve((void *)&walk->found, &walk->capacity, walk->count, sizeof field))
        study_check(walk->study, out_of_memory());
    if (!study_ok(walk->study))
        return;

    field.score = mean_field_score(walk, &field);
    walk->found[walk->count] = field;
    walk->count++;
    add_inner_fields(walk, &field, field.path, type);
}

/* Returns NULL for a row that failed. */
static sn_value *output_for(const sn_value *labels, size_t index, const row_outcome *outcome) {
    if (outcome->error != NULL)
        return NULL;
    sn_value *output = labelled_output(labels, index, outcome->output);
    return output != NULL ? output : sn_none();
}

/* The output tells if there is one, since a type may be open. */
static bool expects_items(sn_type *type, const sn_value *output) {
    if (output == NULL || output->kind == SN_NONE)
        return !wants_scalar(type);
    return is_container(output);
}

/* A label for a list or a record is read out of its JSON here, once for all the fields in it. */
static labelled_field outer_field(study_state *study, const sn_value *labels, size_t index,
                                  sn_type *type, outcome_list rows) {
    value_pool *pool = &study->pool;
    labelled_field field = {.path = label_field(labels, index)};
    for (size_t i = 0; i < rows.count; i++) {
        sn_value *output = output_for(labels, index, &rows.items[i]);
        sn_value *label = label_cell(labels, index, rows.items[i].row->cells);
        if (label == NULL || expects_items(type, output))
            label = pool_take(pool, unpacked(label));
        values_push(pool, &field.labels, label);
        values_push(pool, &field.outputs, output);
    }
    return field;
}

field_list labelled_fields(study_state *study, sn_ir *ir, const sn_value *labels,
                           outcome_list rows) {
    field_walk walk = {.study = study, .metric = study->metric};
    if (walk.metric.built_in == NULL)
        walk.metric = (study_metric){.built_in = &exact_metric};

    sn_value *outputs = pool_take(&study->pool, sn_ir_outputs(ir));
    for (size_t i = 0; i < label_count(labels) && study_ok(study); i++) {
        sn_type *type = sn_type_of(labelled_output(labels, i, outputs));
        if (study_check(study, retain(type)))
            add_field(&walk, outer_field(study, labels, i, type, rows), type);
    }

    field_list fields = {.items = pool_alloc(&study->pool, walk.count, sizeof(labelled_field))};
    for (; fields.items != NULL && fields.count < walk.count; fields.count++)
        fields.items[fields.count] = walk.found[fields.count];
    mem_free(walk.found);
    return fields;
}

sn_value *fields_record(study_state *study, field_list fields) {
    sn_value *record = empty_record();
    for (size_t i = 0; i < fields.count; i++) {
        const labelled_field *field = &fields.items[i];
        sn_value *score = pool_take(&study->pool, sn_float(field->score));
        record = pool_take(&study->pool, record_with(record, sn_as_text(field->path), score));
    }
    return record;
}
