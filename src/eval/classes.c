/* Telling which fields hold classes, and giving each class one name. */
#include "eval/classes.h"
#include "dataset/cell.h"
#include "dataset/conform.h"
#include "eval/answer_key.h"
#include "ir/program.h"
#include "value/type.h"

/* Texts are classes only if each label has so many rows on average. */
enum { MIN_ROWS_PER_LABEL = 2 };

/* Returns a value's answer_key. Those that have none, such as images, all get none. */
static sn_value *key_of(study_state *study, sn_value *value) {
    sn_value *key = answer_key(value, false);
    if (failed(key) && key != out_of_memory())
        replace_value(&key, sn_none());
    return pool_take(&study->pool, key);
}

/* Returns the items of a list, nothing for NULL or none, and any other value alone. */
static values members_of(sn_value **place) {
    const sn_value *value = *place;
    if (value == NULL || value->kind == SN_NONE)
        return (values){0};
    if (is_container(value) && !is_keyed(value))
        return items_of(value);
    return (values){.items = place, .count = 1};
}

/* ---- Spellings ---- */

/* Returns the name of a value's class. `names` leads from keys to names, and a class keeps the
 * spelling in which it is first met. */
static sn_value *class_name(study_state *study, table *names, sn_value *value) {
    sn_value *key = key_of(study, value);
    void **slot = study_table_slot(study, names, key);
    if (slot == NULL)
        return study->pool.failure;
    if (*slot == NULL && key->kind == SN_NONE)
        *slot = study_text(study, "(not text)");
    else if (*slot == NULL)
        *slot = pool_take(&study->pool, cell_text(value));
    return *slot;
}

/* Adds each choice of each enum in `tree`, which is a program or a part of an equation's params,
 * such as a schema or a sub-program. */
static void collect_choices(study_state *study, table *choices, sn_value *tree) {
    if (tree->kind == SN_PROGRAM) {
        const code *program = code_of(tree);
        for (size_t i = 0; i < program->eqn_count; i++)
            collect_choices(study, choices, program->eqns[i].params);
        return;
    }

    const sn_value *listed = sn_field(tree, "enum");
    for (size_t i = 0; i < item_count(listed); i++)
        class_name(study, choices, sn_item(listed, i));
    for (size_t i = 0; i < item_count(tree); i++)
        collect_choices(study, choices, tree->items[i]);
}

/* ---- What a field's outputs are ---- */

typedef struct {
    size_t count; /* Of the outputs that are not none, with a list's items one by one. */
    size_t bools;
    size_t choices; /* Of an enum. */
    size_t texts;
    bool has_lists;
} output_census;

static output_census take_census(study_state *study, const table *choices, values outputs) {
    output_census census = {0};
    for (size_t i = 0; i < outputs.count; i++) {
        if (outputs.items[i] != NULL && is_container(outputs.items[i]))
            census.has_lists = true;

        values members = members_of(&outputs.items[i]);
        for (size_t j = 0; j < members.count; j++) {
            sn_value *member = members.items[j];
            if (member->kind == SN_NONE)
                continue;
            census.count++;
            if (member->kind == SN_TEXT)
                census.texts++;
            if (member->kind == SN_BOOL)
                census.bools++;
            else if (!is_container(member) && table_get(choices, key_of(study, member)) != NULL)
                census.choices++;
        }
    }
    return census;
}

/* ---- Naming each row's classes ---- */

/* Returns a label such as "yes" or 1 as a bool, or as it is if it cannot be read as one. */
static sn_value *label_as_bool(study_state *study, sn_value *label) {
    sn_value *truth = conform_cell(TYPE_BOOL, label);
    if (failed(truth) && !ends_run(truth)) {
        release(truth);
        return label;
    }
    return pool_take(&study->pool, truth);
}

/* Names the labels of each row. Returns how many there are in all. */
static size_t name_labels(study_state *study, table *names, values labels, bool are_bools,
                          class_field *named) {
    size_t count = 0;
    for (size_t i = 0; i < labels.count; i++) {
        values members = members_of(&labels.items[i]);
        for (size_t j = 0; j < members.count; j++) {
            sn_value *label = members.items[j];
            if (is_blank_cell(label) || is_nan(label))
                continue;
            if (are_bools)
                label = label_as_bool(study, label);
            values_push(&study->pool, &named->rows[i].labels, class_name(study, names, label));
            count++;
        }
    }
    return count;
}

static sn_value *output_name(study_state *study, table *names, sn_value *output,
                             const class_field *named) {
    if (named->other != NULL && table_get(names, key_of(study, output)) == NULL)
        return named->other;
    return class_name(study, names, output);
}

static void name_outputs(study_state *study, table *names, values outputs, class_field *named) {
    for (size_t i = 0; i < outputs.count; i++) {
        values members = members_of(&outputs.items[i]);
        for (size_t j = 0; j < members.count; j++) {
            if (members.items[j]->kind == SN_NONE)
                continue;
            sn_value *name = output_name(study, names, members.items[j], named);
            values_push(&study->pool, &named->rows[i].outputs, name);
        }
    }
}

/* Fills `named`, and returns whether the field holds classes. */
static bool name_classes(study_state *study, const table *choices, const labelled_field *field,
                         class_field *named) {
    output_census census = take_census(study, choices, field->outputs);
    bool is_closed = census.bools + census.choices == census.count;
    bool is_exact_text = census.texts == census.count && study->metric.built_in == &exact_metric;
    if (census.count == 0 || (!is_closed && !is_exact_text))
        return false;

    *named = (class_field){
        .path = field->path, .row_count = field->outputs.count, .has_lists = census.has_lists};
    named->rows = pool_alloc(&study->pool, named->row_count, sizeof(row_classes));
    if (named->rows == NULL)
        return false;

    /* Outputs are spelt as in their enum, so they go first. Free texts take the labels' spelling.
     */
    table names = {0};
    bool holds_classes = true;
    if (is_closed) {
        name_outputs(study, &names, field->outputs, named);
        name_labels(study, &names, field->labels, census.bools > 0, named);
    } else {
        size_t total = name_labels(study, &names, field->labels, false, named);
        holds_classes = names.count > 1 && total >= MIN_ROWS_PER_LABEL * names.count;
        named->other = study_text(study, "(other)");
        name_outputs(study, &names, field->outputs, named);
    }
    table_free(&names, NULL);
    return holds_classes && study_ok(study);
}

class_field_list class_fields(study_state *study, sn_ir *ir, field_list fields) {
    class_field_list found = {.items = pool_alloc(&study->pool, fields.count, sizeof(class_field))};
    if (found.items == NULL)
        return found;

    table choices = {0};
    collect_choices(study, &choices, ir);
    for (size_t i = 0; i < fields.count && study_ok(study); i++) {
        if (name_classes(study, &choices, &fields.items[i], &found.items[found.count]))
            found.count++;
    }
    table_free(&choices, NULL);
    return found;
}

size_t class_number(study_state *study, class_numbering *classes, sn_value *name) {
    void **slot = study_table_slot(study, &classes->numbers, name);
    if (slot == NULL)
        return 0;
    if (*slot == NULL) {
        values_push(&study->pool, &classes->names, name);
        *slot = (void *)(uintptr_t)classes->names.count;
    }
    return (uintptr_t)*slot - 1;
}
