/* Where a job's rows come from: a file, the caller's function, or an array. */
#include "job/source.h"
#include "dataset/cell.h"
#include "dataset/format.h"
#include "value/repr.h"

/* Whether the user's limit on the number of rows allows one more after `count`. */
static bool is_below_limit(const row_source *from, uint64_t count) {
    return from->options->limit == 0 || count < from->options->limit;
}

/* ---- Columns ---- */

static const char input_advice[] =
    ". To use one of those, write inputs={NAME: COLUMN} in Python, or --input NAME=COLUMN";

static sn_value *no_such_column(const row_source *from, const sn_value *name, const char *advice) {
    const char *place = "the first row";
    if (from->kind == SOURCE_FILE)
        place = from->reader.input.name;

    sn_value *known = names_for_message(from->columns);
    sn_value *failure = sn_fail(SN_FAULT_KEY, "%s has no column %s; its columns are %s%s", place,
                                SHOW(name), sn_as_text(known), advice);
    release(known);
    return failure;
}

sn_value *source_column(const row_source *from, const sn_value *name) {
    size_t index = column_index(from->columns, name);
    if (index == from->columns->length)
        return no_such_column(from, name, "");
    return retain(from->columns->items[index]);
}

/* Returns NULL if the columns met so far are all that the job needs, and else a failure. */
static sn_value *check_columns(const row_source *from) {
    const sn_value *missing = binding_missing_column(&from->binding, from->columns);
    if (missing != NULL)
        return no_such_column(from, missing, input_advice);
    if (from->feedback_column != NULL && !has_column(from->columns, from->feedback_column))
        return no_such_column(from, from->feedback_column, "");
    return NULL;
}

/* Adds those of a tuple of names that are new to the columns. Returns NULL or a failure. */
static sn_value *add_columns(row_source *from, const sn_value *names) {
    for (size_t i = 0; i < names->length; i++) {
        bool is_new = false;
        sn_value *failure = name_set_add(&from->used_names, names->items[i], &is_new);
        if (failure != NULL)
            return failure;
        if (is_new)
            from->columns = list_append(from->columns, retain(names->items[i]));
        if (failed(from->columns))
            return retain(from->columns);
    }
    if (from->columns->length > MAX_COLUMNS)
        return sn_fail(SN_FAULT_VALUE, "the rows have over %d different columns", MAX_COLUMNS);
    return NULL;
}

/* ---- The survey: a first pass over a file, which counts its rows and learns its columns ---- */

typedef struct {
    bool has_sound_row;
    sn_value *first_fault; /* That of the first malformed row, or NULL. */
    uint64_t first_fault_line;
} survey_findings;

/* Takes what a row holds. Returns NULL or a failure. */
static sn_value *survey_row(row_source *from, const file_row *row, survey_findings *findings) {
    from->total++;
    if (row->fault == NULL) {
        findings->has_sound_row = true;
    } else if (findings->first_fault == NULL) {
        findings->first_fault = retain(row->fault);
        findings->first_fault_line = row->line;
    }

    /* All the rows of a table have the columns of its header. */
    sn_value *failure = NULL;
    if (!from->reader.is_table)
        failure = add_columns(from, sn_keys(row->cells));
    if (failure == NULL && row->is_sole_object)
        failure = binding_check_sole_object(&from->binding, row->cells, from->reader.input.name);
    release(row->cells);
    release(row->fault);
    return failure;
}

static sn_value *survey_rows(row_source *from, survey_findings *findings) {
    while (is_below_limit(from, from->total)) {
        file_row row;
        sn_value *failure = reader_next(&from->reader, &row);
        if (failure != NULL || row.cells == NULL)
            return failure;
        failure = survey_row(from, &row, findings);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

/* Returns NULL if the surveyed file is worth running, and else a failure. */
static sn_value *judge_survey(const row_source *from, const survey_findings *findings) {
    if (from->total == 0)
        return NULL;
    /* If the limit has cut the survey short, there may be sound rows after it. */
    if (findings->has_sound_row || from->total == from->options->limit)
        return check_columns(from);
    return failure_prefixed(retain(findings->first_fault),
                            "%s has no row that can be read; line %llu: ", from->reader.input.name,
                            (unsigned long long)findings->first_fault_line);
}

/* Returns NULL, after which the reader is back at the first row, or else a failure. */
static sn_value *survey_file(row_source *from) {
    /* A table's header tells at once if a column is missing, however long the file is. */
    const sn_value *header = reader_columns(&from->reader);
    if (header != NULL) {
        sn_value *failure = add_columns(from, header);
        if (failure == NULL)
            failure = check_columns(from);
        if (failure != NULL)
            return failure;
    }

    survey_findings findings = {0};
    sn_value *failure = survey_rows(from, &findings);
    if (failure == NULL)
        failure = judge_survey(from, &findings);
    release(findings.first_fault);
    reader_rewind(&from->reader);
    return failure;
}

/* ---- Opening and closing ---- */

static sn_value *open_file(row_source *from) {
    sn_value *likely_names = binding_likely_names(&from->binding);
    if (failed(likely_names))
        return likely_names;

    const sn_job_options *options = from->options;
    reader_options reading = {
        .path = options->input,
        .encoding = options->encoding,
        .likely_names = likely_names,
        /* Notes are written in an earlier job's output, whose formulas that job has guarded. */
        .unguard = options->feedback != NULL && !options->raw_cells,
        .listener = {.notice = options->notice, .data = options->data},
    };
    sn_value *failure = reader_open(&from->reader, &reading);
    release(likely_names);
    if (failure != NULL)
        return failure;
    return survey_file(from);
}

static sn_value *open_callback(row_source *from) {
    const sn_job_options *options = from->options;
    from->total = options->count;
    if (!is_below_limit(from, options->count))
        from->total = options->limit;
    if (options->read == NULL)
        return sn_fail(SN_FAULT_VALUE, "a job needs `input` or `read`");
    return NULL;
}

sn_value *source_open(row_source *from, sn_ir *ir, const sn_job_options *options) {
    *from = (row_source){
        .kind = options->input != NULL ? SOURCE_FILE : SOURCE_CALLBACK,
        .options = options,
        .columns = empty_list(),
        .knows_total = options->input != NULL || options->count > 0,
    };
    sn_value *failure = binding_init(&from->binding, ir, options->columns);
    if (failure != NULL)
        return failure;

    if (options->feedback != NULL) {
        sn_value *name = sn_string(options->feedback);
        if (failed(name))
            return name;
        from->feedback_column = name;
    }

    if (from->kind == SOURCE_FILE)
        return open_file(from);
    return open_callback(from);
}

void source_open_given(row_source *from, const job_row *rows, const sn_job_options *options) {
    *from = (row_source){
        .kind = SOURCE_GIVEN,
        .options = options,
        .given = rows,
        .total = options->count,
        .knows_total = true,
    };
}

void source_close(row_source *from) {
    reader_close(&from->reader);
    binding_free(&from->binding);
    release(from->feedback_column);
    release(from->columns);
    name_set_free(&from->used_names);
}

/* ---- Giving rows ---- */

/* Returns NULL if what the caller's function gave is a row that the job can use, or a failure. */
static sn_value *check_callers_row(row_source *from, const sn_value *cells) {
    if (cells->kind != SN_RECORD)
        return sn_fail(SN_FAULT_TYPE, "row %llu is %s, not a record",
                       (unsigned long long)from->read + 1, SHOW(cells));
    sn_value *failure = add_columns(from, sn_keys(cells));
    /* There can be no survey, so the first row stands for them all. */
    if (failure == NULL && from->read == 0)
        return check_columns(from);
    return failure;
}

/* The next two fill a zeroed `raw`, unless the rows have ended. They return NULL, or a failure and
 * no row. */

static sn_value *read_from_file(row_source *from, file_row *raw) {
    /* Rows that were added to the file after the survey are left out. */
    if (from->read >= from->total)
        return NULL;
    sn_value *failure = reader_next(&from->reader, raw);
    if (failure == NULL && raw->cells == NULL)
        return sn_fail(SN_FAULT_IO, "%s became shorter while it was being read",
                       from->reader.input.name);
    return failure;
}

static sn_value *read_from_callback(row_source *from, file_row *raw) {
    if (!is_below_limit(from, from->read))
        return NULL;
    sn_value *cells = from->options->read(from->options->data);
    if (cells == NULL || failed(cells))
        return cells;

    sn_value *failure = check_callers_row(from, cells);
    if (failure != NULL) {
        release(cells);
        return failure;
    }
    raw->cells = cells;
    return NULL;
}

/* Returns the feedback among a row's cells, or NULL if it has none. */
static sn_value *note_in(const row_source *from, sn_value *cells) {
    if (from->feedback_column == NULL)
        return NULL;
    sn_value *cell = cell_named(cells, from->feedback_column);
    if (cell == NULL || is_blank_cell(cell))
        return NULL;
    /* A container holds a note for each part of the result. */
    if (is_container(cell))
        return retain(cell);
    return cell_text(cell);
}

/* Takes what `raw` holds, and returns it as the next row. */
static job_row make_row(const row_source *from, const file_row *raw) {
    job_row row = {.index = from->read, .cells = raw->cells, .args = raw->fault};
    if (row.args == NULL)
        row.args = binding_arguments(&from->binding, raw->cells);
    if (from->kind == SOURCE_FILE)
        row.args = failure_prefixed(row.args, "line %llu: ", (unsigned long long)raw->line);
    row.note = note_in(from, raw->cells);
    return row;
}

static void next_given(row_source *from, job_row *row) {
    from->ended = from->read == from->total;
    if (from->ended)
        return;
    const job_row *given = &from->given[from->read];
    *row = (job_row){.index = from->read, .args = retain(given->args), .origin = given->origin};
    from->read++;
}

sn_value *source_next(row_source *from, job_row *row) {
    if (from->kind == SOURCE_GIVEN) {
        next_given(from, row);
        return NULL;
    }

    file_row raw = {0};
    sn_value *failure;
    if (from->kind == SOURCE_FILE)
        failure = read_from_file(from, &raw);
    else
        failure = read_from_callback(from, &raw);
    from->ended = raw.cells == NULL;
    if (from->ended)
        return failure;

    *row = make_row(from, &raw);
    from->read++;
    return NULL;
}
