/* Reading a source's rows once more than the job does. */
#include "job/preview.h"
#include "value/value.h"

/* Sets the cells and arguments of a zeroed row, unless the rows have ended. Returns NULL or a
 * failure. */
static sn_value *read_row(row_source *from, job_row *row) {
    file_row raw = {0};
    if (from->kind == SOURCE_FILE) {
        sn_value *failure = reader_next(&from->reader, &raw);
        if (failure != NULL)
            return failure;
    } else {
        raw.cells = from->options->read(from->options->data);
        if (failed(raw.cells))
            return raw.cells;
    }

    row->cells = raw.cells;
    row->args = raw.fault;
    if (row->args == NULL && row->cells != NULL && row->cells->kind == SN_RECORD)
        row->args = binding_arguments(&from->binding, row->cells);
    return NULL;
}

static bool goes_past_limit(const source_preview *preview) {
    return preview->goes_past_limit == NULL || preview->goes_past_limit(preview->data);
}

static sn_value *visit_rows(row_source *from, source_preview *preview) {
    uint64_t limit = from->options->limit;
    for (uint64_t index = 0;; index++) {
        bool is_past_limit = limit != 0 && index >= limit;
        if (is_past_limit && index == limit && !goes_past_limit(preview))
            return NULL;

        job_row row = {.index = index};
        sn_value *failure = read_row(from, &row);
        if (failure != NULL && is_past_limit && !ends_run(failure)) {
            release(failure);
            return NULL;
        }
        if (failure != NULL)
            return failure;

        /* What is no record has no arguments. The source complains of it when it gets there. */
        bool is_row = row.args != NULL;
        preview->saw_all = row.cells == NULL;
        if (is_row)
            failure = preview->visit(preview->data, &row);
        job_row_clear(&row);
        if (failure != NULL || !is_row)
            return failure;
    }
}

sn_value *preview_rows(row_source *from, source_preview *preview) {
    bool can_rewind = from->kind == SOURCE_CALLBACK && preview->rewind != NULL;
    if (from->kind != SOURCE_FILE && !can_rewind)
        return NULL;

    sn_value *failure = visit_rows(from, preview);
    if (from->kind == SOURCE_FILE)
        reader_rewind(&from->reader);
    if (failure != NULL || !can_rewind)
        return failure;

    sn_value *outcome = preview->rewind(from->options->data);
    if (failed(outcome))
        return outcome;
    release(outcome);
    return NULL;
}
