/* Which column feeds which of a program's arguments. */
#include "job/binding.h"
#include "dataset/columns.h"
#include "dataset/conform.h"
#include "dataset/format.h"
#include "value/repr.h"

enum { MAX_NAMES_SHOWN = 40 };

sn_value *names_for_message(const sn_value *names) {
    buffer text = {0};
    if (names->length == 0)
        buffer_string(&text, "none");
    for (size_t i = 0; i < min_size(names->length, MAX_NAMES_SHOWN); i++) {
        if (i > 0)
            buffer_string(&text, ", ");
        buffer_string(&text, SHOW(names->items[i]));
    }
    if (names->length > MAX_NAMES_SHOWN)
        buffer_string(&text, ", ...");
    return buffer_finish(&text);
}

/* ---- Making a binding ---- */

/* Returns the name that the user gave to an argument's column, borrowed, or NULL. */
static sn_value *renamed_column(sn_value *renamed, sn_value *argument_name) {
    if (renamed == NULL || !is_keyed(renamed))
        return NULL;
    sn_value *column = sn_lookup(renamed, argument_name);
    if (column == NULL || column->kind != SN_TEXT)
        return NULL;
    return column;
}

static sn_value *cannot_bind(const sn_value *renamed, const sn_value *argument_names) {
    sn_value *known = names_for_message(argument_names);
    sn_value *failure = sn_fail(SN_FAULT_KEY, "cannot bind %s: the program's inputs are %s",
                                SHOW(renamed), sn_as_text(known));
    release(known);
    return failure;
}

/* Returns a list with the name of each argument's column. It fails unless every field of `renamed`
 * gives an argument the name of a column. */
static sn_value *choose_columns(const sn_value *argument_names, sn_value *renamed) {
    if (failed(renamed))
        return retain(renamed);

    sn_value *columns = empty_list();
    size_t renamed_count = 0;
    for (size_t i = 0; i < argument_names->length; i++) {
        sn_value *column = renamed_column(renamed, argument_names->items[i]);
        if (column != NULL)
            renamed_count++;
        else
            column = argument_names->items[i];
        columns = list_append(columns, retain(column));
    }

    if (renamed != NULL && renamed_count < sn_length(renamed)) {
        release(columns);
        return cannot_bind(renamed, argument_names);
    }
    return columns;
}

sn_value *binding_init(column_binding *binding, sn_ir *ir, sn_value *renamed) {
    sn_value *inputs = sn_ir_inputs(ir);
    if (failed(inputs))
        return inputs;
    binding->inputs = inputs;

    sn_value *argument_names = sn_ir_names(ir);
    if (failed(argument_names))
        return argument_names;
    sn_value *columns = choose_columns(argument_names, renamed);
    release(argument_names);
    if (failed(columns))
        return columns;
    binding->columns = columns;
    return NULL;
}

void binding_free(column_binding *binding) {
    release(binding->inputs);
    release(binding->columns);
}

/* ---- Using it ---- */

/* If `wanted` is a record, this returns a borrowed record of what each field wants. Else NULL. */
static sn_value *fields_of(sn_value *wanted) {
    sn_value *parts = wanted_parts(wanted);
    if (parts == NULL || !is_keyed(parts))
        return NULL;
    return parts;
}

sn_value *binding_likely_names(const column_binding *binding) {
    sn_value *names = retain(binding->columns);
    for (size_t i = 0; i < binding->inputs->length; i++) {
        sn_value *fields = fields_of(binding->inputs->items[i]);
        for (size_t j = 0; j < item_count(fields); j++)
            names = list_append(names, retain(record_key(fields, j)));
    }
    return names;
}

/* Whether `wanted` has the column `name`, or can do without. */
static bool is_served(sn_value *wanted, const sn_value *name, column_finder *present) {
    return needs_no_cell(wanted) || finder_index(present, name) < present->names->length;
}

/* Whether `wanted` is a record that can take its fields from columns of their own names. */
static bool are_fields_served(sn_value *wanted, column_finder *present) {
    sn_value *fields = fields_of(wanted);
    if (fields == NULL)
        return false;
    for (size_t i = 0; i < fields->length; i++) {
        if (!is_served(fields->items[i], record_key(fields, i), present))
            return false;
    }
    return true;
}

sn_value *binding_missing_column(const column_binding *binding, const sn_value *present) {
    column_finder finder = {.names = present};
    sn_value *missing = NULL;
    for (size_t i = 0; i < binding->columns->length && missing == NULL; i++) {
        sn_value *wanted = binding->inputs->items[i];
        sn_value *column = binding->columns->items[i];
        if (!is_served(wanted, column, &finder) && !are_fields_served(wanted, &finder))
            missing = column;
    }
    finder_free(&finder);
    return missing;
}

/* `cell` is what the row has in the argument's column, or NULL. */
static sn_value *argument_from(sn_value *cells, sn_value *cell, sn_value *wanted) {
    /* A record that has no column of its own takes its fields from the whole row. */
    if (cell == NULL && fields_of(wanted) != NULL)
        return conform_cell(wanted, cells);
    return conform_cell(wanted, cell);
}

sn_value *binding_arguments(const column_binding *binding, sn_value *cells) {
    const sn_value *inputs = binding->inputs;
    sn_value *args = container_new(inputs, inputs->length);
    if (args == NULL)
        return out_of_memory();

    column_finder keys = {.names = sn_keys(cells)};
    for (size_t i = 0; i < inputs->length; i++) {
        const sn_value *column = binding->columns->items[i];
        sn_value *cell = sn_item(cells, finder_index(&keys, column));
        sn_value *argument = argument_from(cells, cell, inputs->items[i]);
        args->items[i] = failure_prefixed(argument, "%s", column->bytes);
    }
    finder_free(&keys);
    return container_seal(args);
}

/* ---- A file that is one JSON object ---- */

static bool are_all_containers(const sn_value *cells) {
    for (size_t i = 0; i < cells->length; i++) {
        if (!is_container(cells->items[i]))
            return false;
    }
    return true;
}

/* Whether an argument, or a field that it takes from the whole row, wants a scalar of `cells`. */
static bool takes_scalar_from(const sn_value *cells, const sn_value *column, sn_value *wanted) {
    if (cell_named(cells, column) != NULL)
        return wants_scalar(wanted);
    sn_value *fields = fields_of(wanted);
    for (size_t i = 0; i < item_count(fields); i++) {
        if (wants_scalar(fields->items[i]) && cell_named(cells, record_key(fields, i)) != NULL)
            return true;
    }
    return false;
}

sn_value *binding_check_sole_object(const column_binding *binding, const sn_value *cells,
                                    const char *file_name) {
    const sn_value *missing = binding_missing_column(binding, sn_keys(cells));
    if (missing != NULL) {
        sn_value *known = names_for_message(sn_keys(cells));
        sn_value *failure =
            sn_fail(SN_FAULT_KEY,
                    "%s has no column %s; its columns are %s. It is one JSON object, which is one "
                    "row; " JSON_ROWS_ADVICE,
                    file_name, SHOW(missing), sn_as_text(known));
        release(known);
        return failure;
    }
    if (!are_all_containers(cells))
        return NULL;

    for (size_t i = 0; i < binding->inputs->length; i++) {
        if (takes_scalar_from(cells, binding->columns->items[i], binding->inputs->items[i]))
            return sn_fail(
                SN_FAULT_VALUE,
                "%s is one JSON object that seems to hold whole columns; " JSON_ROWS_ADVICE
                ". If it is one row, put [ and ] around it",
                file_name);
    }
    return NULL;
}
