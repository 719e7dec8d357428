/* Matching the `label` setting with the fields of a program's output. */
#include "eval/labels.h"
#include "dataset/columns.h"
#include "dataset/conform.h"
#include "value/repr.h"

/* Returns a tuple of the names of the fields, or a failure. */
static sn_value *field_names(sn_value *outputs) {
    sn_value *keys = sn_keys(wanted_parts(outputs));
    if (keys == NULL)
        return sn_build("(s)", "output");
    return retain(keys);
}

/* Returns the field with this name, borrowed, or NULL. Names match as loosely as columns' do. */
static sn_value *find_field(const sn_value *fields, const sn_value *name) {
    if (name->kind != SN_TEXT)
        return NULL;
    return sn_item(fields, column_index(fields, name));
}

static sn_value *not_a_column(const sn_value *column) {
    return sn_fail(SN_FAULT_CONFIG, "a label is a column's name, not %s", SHOW(column));
}

/* A column that is named alone labels the only field, or else the field of the same name. */
static sn_value *read_lone_column(sn_value *column, const sn_value *fields) {
    if (column->kind != SN_TEXT)
        return not_a_column(column);

    sn_value *field = sn_item(fields, 0);
    if (item_count(fields) != 1)
        field = find_field(fields, column);
    if (field == NULL)
        return sn_fail(
            SN_FAULT_CONFIG,
            "the program has no output %s; it has %s. If that column is for one of them, "
            "write label={FIELD: COLUMN} in Python, or --label FIELD=COLUMN",
            SHOW(column), SHOW(fields));
    return sn_build("{v:v}", field, column);
}

/* Returns the field that the pair FIELD=COLUMN means, as the program spells it, or a failure. */
static sn_value *field_of_pair(const sn_value *name, const sn_value *column,
                               const sn_value *fields) {
    if (column->kind != SN_TEXT)
        return not_a_column(column);
    sn_value *field = find_field(fields, name);
    if (field == NULL)
        return sn_fail(SN_FAULT_CONFIG, "the program has no output %s; it has %s", SHOW(name),
                       SHOW(fields));
    return retain(field);
}

static sn_value *read_pairs(const sn_value *pairs, const sn_value *fields) {
    sn_value *labelled_fields = empty_list();
    sn_value *columns = empty_list();
    for (size_t i = 0; i < pairs->length; i++) {
        sn_value *column = pairs->items[i];
        sn_value *field = field_of_pair(record_key(pairs, i), column, fields);
        labelled_fields = list_append(labelled_fields, field);
        columns = list_append(columns, retain(column));
    }
    return record_of(labelled_fields, columns);
}

sn_value *labels_read(sn_value *setting, sn_value *outputs) {
    if (setting == NULL)
        return empty_record();
    if (failed(outputs))
        return retain(outputs);
    sn_value *fields = field_names(outputs);
    if (failed(fields))
        return fields;

    sn_value *labels;
    if (setting->kind == SN_RECORD)
        labels = read_pairs(setting, fields);
    else
        labels = read_lone_column(setting, fields);
    release(fields);
    return labels;
}

sn_value *label_cell(const sn_value *labels, size_t index, sn_value *cells) {
    return cell_named(cells, label_column(labels, index));
}

sn_value *labelled_output(const sn_value *labels, size_t index, sn_value *outputs) {
    const sn_value *parts = wanted_parts(outputs);
    if (sn_keys(parts) == NULL)
        return outputs;
    sn_value *field = sn_lookup(parts, label_field(labels, index));
    if (field != NULL)
        return field;

    /* The program's type did not tell this record's keys. So the label is about the key that has
     * its column's name, or else about the whole record. */
    field = cell_named(parts, label_column(labels, index));
    return field == NULL ? outputs : field;
}
