/* Where a job's rows come from, and which column feeds which argument. */
#include "job/rows.h"
#include "value/repr.h"

enum { COLUMNS_SHOWN = 40 };

void job_row_clear(job_row *row) {
    release(row->cells);
    release(row->args);
    release(row->note);
    *row = (job_row){0};
}

static sn_value *listed(const sn_value *names) {
    buffer b = {0};
    for (size_t i = 0; i < names->length && i < COLUMNS_SHOWN; i++)
        buffer_printf(&b, "%s%s", i ? ", " : "", SHOW(names->items[i]));
    buffer_string(&b, !names->length ? "none" : names->length > COLUMNS_SHOWN ? ", ..." : "");
    return buffer_finish(&b);
}

/* The column of each argument. */
static sn_value *column_names(sn_ir *ir, sn_value *renamed) {
    sn_value *names = sn_ir_names(ir), *columns = empty_list(), *keys = sn_keys(renamed);
    if (failed(names) || failed(renamed))
        return failed(names) ? names : releasing(names, retain(renamed));
    size_t used = 0;
    for (size_t i = 0; i < names->length; i++) {
        sn_value *column = keys ? sn_lookup(renamed, names->items[i]) : NULL;
        used += column && column->kind == SN_TEXT;
        columns = list_append(columns, retain(column ? column : names->items[i]));
    }
    if (renamed && used < sn_length(renamed)) {
        sn_value *known = listed(names);
        release(columns);
        columns =
            releasing(known, sn_fail(SN_FAULT_KEY, "cannot bind %s: the program's inputs are %s",
                                     SHOW(renamed), sn_as_text(known)));
    }
    return releasing(names, columns);
}

static bool has_column(const source *s, const sn_value *name) {
    return column_index(s->columns, name) < s->columns->length;
}

/* A record that has no column of its own may take its fields from the row's. */
static bool is_served(const source *s, const sn_value *name, sn_value *wanted, bool may_spread) {
    if (needs_no_cell(wanted) || has_column(s, name))
        return true;
    sn_value *parts = may_spread ? parts_of(wanted) : NULL, *keys = sn_keys(parts);
    for (size_t i = 0; keys && i < keys->length; i++)
        if (!is_served(s, keys->items[i], parts->items[i], false))
            return false;
    return keys;
}

sn_value *column_of(const source *s, const sn_value *name) {
    if (has_column(s, name))
        return retain(s->columns->items[column_index(s->columns, name)]);
    sn_value *known = listed(s->columns);
    return releasing(known, sn_fail(SN_FAULT_KEY, "%s has no column %s; its columns are %s",
                                    s->file.path ? s->file.path : "the first row", SHOW(name),
                                    sn_as_text(known)));
}

static sn_value *check_columns(const source *s) {
    sn_value *missing = s->feedback && !has_column(s, s->feedback) ? s->feedback : NULL;
    for (size_t i = s->names->length; i--;)
        if (!is_served(s, s->names->items[i], s->inputs->items[i], true))
            missing = s->names->items[i];
    return missing ? column_of(s, missing) : sn_none();
}

static sn_value *note_columns(source *s, const sn_value *cells) {
    sn_value *keys = sn_keys(cells);
    for (size_t i = 0; i < keys->length; i++) {
        void **slot = table_slot(&s->taken, keys->items[i]);
        if (!slot ||
            (!*slot && failed(s->columns = list_append(s->columns, retain(keys->items[i])))))
            return out_of_memory();
        *slot = (void *)1;
    }
    if (s->columns->length <= MAX_COLUMNS)
        return sn_none();
    return sn_fail(SN_FAULT_VALUE, "the rows have over %d different columns", MAX_COLUMNS);
}

static bool within_limit(const source *s, uint64_t count) {
    return !s->options->limit || count < s->options->limit;
}

/* Counts the rows and learns the columns, so that what is amiss is known before any request. */
static sn_value *survey(source *s) {
    sn_value *done = s->file.header ? note_columns(s, s->file.header) : sn_none(), *fault = NULL;
    if (s->file.header && !failed(done))
        done = check_columns(s);
    uint64_t sound = 0;
    file_row row;
    while (!failed(done) && within_limit(s, s->total) &&
           !failed(done = reader_next(&s->file, &row)) && row.cells) {
        s->total++;
        sound += !row.fault;
        done = releasing(row.cells, s->file.header ? done : note_columns(s, row.cells));
        if (row.fault && !fault)
            fault = failure_prefixed(row.fault,
                                     "%s has no row that can be read; line %llu: ", s->file.path,
                                     (unsigned long long)row.line);
        else
            release(row.fault);
    }
    if (!failed(done) && s->total)
        done = sound || s->total == s->options->limit ? check_columns(s) : retain(fault);
    reader_seek(&s->file, s->file.first_row);
    return releasing(fault, done);
}

/* The names that a header may hold. */
static sn_value *likely_names(const source *s) {
    sn_value *names = retain(s->names);
    for (size_t i = 0; i < s->inputs->length; i++) {
        sn_value *keys = sn_keys(parts_of(s->inputs->items[i]));
        for (size_t j = 0; keys && j < keys->length; j++)
            names = list_append(names, retain(keys->items[j]));
    }
    return names;
}

sn_value *source_open(source *s, sn_ir *ir, const sn_job_options *o) {
    *s = (source){.options = o, .columns = empty_list(), .counted = o->input || o->count};
    if (failed(s->inputs = sn_ir_inputs(ir)) || failed(s->names = column_names(ir, o->columns)))
        return retain(s->names ? s->names : s->inputs);
    if (o->feedback && failed(s->feedback = sn_string(o->feedback)))
        return retain(s->feedback);
    if (!o->input) {
        s->total = within_limit(s, o->count) ? o->count : o->limit;
        return o->read ? sn_none() : sn_fail(SN_FAULT_VALUE, "a job needs `input` or `read`");
    }
    s->file = (reader){o->input, {o->notice, o->data}, .unguard = o->feedback && !o->raw_cells};
    sn_value *names = likely_names(s);
    sn_value *done =
        failed(names) ? names : releasing(names, reader_open(&s->file, o->encoding, names));
    return failed(done) ? done : survey(s);
}

void source_close(source *s) {
    reader_close(&s->file);
    release(s->inputs);
    release(s->names);
    release(s->feedback);
    release(s->columns);
    table_free(&s->taken, NULL);
}

static sn_value *cell_named(sn_value *cells, const sn_value *name) {
    return sn_item(cells, column_index(sn_keys(cells), name));
}

static sn_value *arguments(const source *s, sn_value *cells) {
    sn_value *args = container_new(s->inputs, s->inputs->length);
    for (size_t i = 0; args && i < args->length; i++) {
        sn_value *wanted = s->inputs->items[i], *name = s->names->items[i];
        sn_value *cell = cell_named(cells, name);
        sn_value *arg = conformed(wanted, !cell && sn_keys(parts_of(wanted)) ? cells : cell);
        args->items[i] = failure_prefixed(arg, "%s", name->bytes);
    }
    return container_seal(args);
}

static sn_value *callers_row(source *s, file_row *row) {
    sn_value *cells = s->options->read(s->options->data);
    if (cells && cells->kind != SN_RECORD && !failed(cells))
        cells = releasing(cells, sn_fail(SN_FAULT_TYPE, "row %llu is %s, not a record",
                                         (unsigned long long)s->read + 1, SHOW(cells)));
    if (!cells || failed(cells))
        return cells ? cells : sn_none();
    row->cells = cells;
    sn_value *done = note_columns(s, cells);
    return s->read || failed(done) ? done : check_columns(s);
}

sn_value *source_next(source *s, job_row *row) {
    if (s->given) {
        const job_row *next = s->given + s->read;
        if (!(s->ended = s->read == s->total))
            *row = (job_row){s->read++, .args = retain(next->args), .origin = next->origin};
        return sn_none();
    }
    file_row raw = {0};
    bool wanted = s->file.file ? s->read < s->total : within_limit(s, s->read);
    sn_value *done = !wanted        ? sn_none()
                     : s->file.file ? reader_next(&s->file, &raw)
                                    : callers_row(s, &raw);
    if (wanted && s->file.file && !raw.cells && !failed(done))
        done = sn_fail(SN_FAULT_IO, "%s became shorter while it was being read", s->file.path);
    if ((s->ended = failed(done) || !raw.cells))
        return releasing(raw.cells, done);
    *row =
        (job_row){s->read++, raw.size, raw.cells, raw.fault ? raw.fault : arguments(s, raw.cells)};
    if (raw.line)
        row->args = failure_prefixed(row->args, "line %llu: ", (unsigned long long)raw.line);
    sn_value *note = s->feedback ? cell_named(row->cells, s->feedback) : NULL;
    if (!is_blank(note))
        row->note = is_container(note) ? retain(note) : cell_text(note);
    return done;
}
