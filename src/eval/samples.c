/* A study's rows, read whole into memory. */
#include "eval/study.h"

typedef struct {
    study *s;
    values rows;
    size_t next;
} supply;

static sn_value *next_listed(void *data) {
    supply *from = data;
    return from->next < from->rows.count ? retain(from->rows.items[from->next++]) : NULL;
}

static void pass_notice(void *data, const char *message) {
    study *s = ((supply *)data)->s;
    tell(s, own_text(s, "%s", message));
}

/* Takes `done`. Whatever is amiss with the data is known before any call. */
static bool is_read(study *s, sn_value *done) {
    if (failed(done) && !ends_run(done))
        done = releasing(done, sn_fail_with(SN_FAULT_CONFIG, done->bytes, NULL));
    own(s, done);
    return is_sound(s);
}

/* Why the row cannot be scored, or NULL. */
static sn_value *fault_of(study *s, const job_row *row, sn_value *outputs) {
    if (failed(row->args))
        return own(s, ends_run(row->args) ? retain(row->args) : sn_string(row->args->bytes));
    for (size_t i = 0; i < s->labels->length; i++) {
        sn_value *label = label_of(s->labels, i, row->cells),
                 *wanted = field_of(outputs, s->labels->aux->items[i]);
        if (is_blank(label) && !needs_no_cell(wanted))
            return own_text(s, "its %s is blank", s->labels->items[i]->bytes);
        sn_value *failure = failure_prefixed(unfit_label(s->metric, wanted, label), "its %s",
                                             s->labels->items[i]->bytes);
        if (failure)
            return own(s,
                       ends_run(failure) ? failure : releasing(failure, sn_string(failure->bytes)));
    }
    return NULL;
}

static outcomes read_all(study *s, sn_ir *ir, sn_job_options *options, size_t first,
                         values *skipped) {
    source from = {0};
    job_row row = {0};
    values kept = {0};
    sn_value *outputs = own(s, sn_ir_outputs(ir));
    options->columns = setting(s, "inputs");
    if (is_sound(s))
        is_read(s, source_open(&from, ir, options));
    while (is_sound(s) && is_read(s, source_next(&from, &row)) && !from.ended) {
        sn_value *number = own(s, sn_int((int64_t)(first + row.index))),
                 *fault = fault_of(s, &row, outputs);
        if (fault)
            values_push(
                s->pool->pool, skipped,
                own(s, sn_build("{s:i, s:v}", "row", (int64_t)row.index + 1, "error", fault)));
        else
            values_push(s->pool->pool, &kept,
                        own(s, sn_build("(vvv)", number, row.cells, row.args)));
        job_row_clear(&row);
    }
    job_row_clear(&row);
    for (size_t i = 0; is_sound(s) && from.read && i < s->labels->length; i++)
        is_read(s, column_of(&from, s->labels->items[i]));
    source_close(&from);
    job_row *rows = pool_alloc(s->pool->pool, kept.count, sizeof *rows);
    outcome *items = pool_alloc(s->pool->pool, kept.count, sizeof *items);
    for (size_t i = 0; is_sound(s) && i < kept.count; i++) {
        sn_value *const *parts = kept.items[i]->items;
        rows[i] = (job_row){(uint64_t)parts[0]->integer, .cells = parts[1], .args = parts[2]};
        items[i].row = &rows[i];
    }
    return (outcomes){items, is_sound(s) ? kept.count : 0};
}

outcomes load_rows(study *s, sn_ir *ir, sn_value *rows, size_t first, values *skipped) {
    if (!rows || (rows->kind != SN_TEXT && (!is_container(rows) || is_keyed(rows))))
        refuse(s, "rows must be a file's path or a list of records");
    if (!is_sound(s))
        return (outcomes){0};
    supply from = {s, items_of(rows)};
    const sn_value *encoding = setting(s, "encoding");
    sn_job_options options = {rows->kind == SN_TEXT ? rows->bytes : NULL,
                              encoding ? sn_as_text(encoding) : NULL,
                              next_listed,
                              .limit = count_setting(s, "limit", 1, 0),
                              .notice = pass_notice,
                              .data = &from};
    size_t before = skipped->count;
    outcomes loaded = read_all(s, ir, &options, first, skipped);
    const sn_value *fault = skipped->count > before ? skipped->items[before] : NULL;
    if (!loaded.count)
        refuse(s, "%s has no row that can be scored%s%s",
               options.input ? options.input : "the list", fault ? "; the first: " : "",
               sn_as_text(sn_field(fault, "error")));
    return loaded;
}

outcomes rebind_rows(study *s, sn_ir *ir, outcomes rows) {
    supply from = {s};
    values skipped = {0};
    for (size_t i = 0; i < rows.count; i++)
        values_push(s->pool->pool, &from.rows, rows.items[i].row->cells);
    outcomes bound =
        read_all(s, ir, &(sn_job_options){.read = next_listed, .data = &from}, 0, &skipped);
    if (skipped.count)
        refuse(s, "the other program cannot take the same rows: %s",
               sn_as_text(sn_field(skipped.items[0], "error")));
    for (size_t i = 0; is_sound(s) && i < rows.count; i++)
        ((job_row *)bound.items[i].row)->index = rows.items[i].row->index;
    return bound;
}
