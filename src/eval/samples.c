/* Reading rows through a job's source, and leaving out those that cannot be scored. */
#include "eval/samples.h"
#include "dataset/cell.h"
#include "dataset/conform.h"
#include "eval/enrolment.h"
#include "eval/labels.h"
#include "job/source.h"
#include <string.h>

typedef struct {
    study_state *study;
    sn_ir *ir;
    const sn_value *labels;

    values records; /* The rows to read, if they are not in a file. */
    size_t next_record;
    bool is_new_data;      /* The study has not read these rows before. */
    uint64_t first_listed; /* The `listed` of the first row, or 0. */

    /* What has been read so far. The arrays are from mem_reserve, and the pool owns the values. */
    job_row *kept;
    size_t kept_count;
    size_t kept_capacity;
    skipped_row *skipped;
    size_t skipped_count;
    size_t skipped_capacity;
} sample_reader;

/* ---- The source's callbacks ---- */

static sn_value *give_next_record(void *data) {
    sample_reader *loader = data;
    if (loader->next_record == loader->records.count)
        return NULL;
    sn_value *record = values_get(loader->records, loader->next_record);
    loader->next_record++;
    return retain(record);
}

static sn_value *rewind_records(void *data) {
    sample_reader *loader = data;
    loader->next_record = 0;
    return sn_none();
}

static void pass_notice(void *data, const char *message) {
    const sample_reader *loader = data;
    study_notify(loader->study, "%s", message);
}

/* ---- Keeping a row, or leaving it out ---- */

/* Returns, as text, why label `index` of a row cannot be scored, or NULL if it can. */
static sn_value *label_problem(const sample_reader *loader, size_t index, sn_value *cells,
                               sn_value *outputs) {
    study_state *study = loader->study;
    const char *column = sn_as_text(label_column(loader->labels, index));
    sn_value *label = label_cell(loader->labels, index, cells);
    sn_value *field = labelled_output(loader->labels, index, outputs);
    if (is_blank_cell(label) && !needs_no_cell(field))
        return study_text(study, "its %s is blank", column);

    sn_value *failure = metric_check_label(&study->metric, field, label);
    if (failure == NULL)
        return NULL;
    return study_tolerate(study, failure_prefixed(failure, "its %s", column));
}

/* Returns, as text, why a row cannot be scored, or NULL if it can. */
static sn_value *row_problem(const sample_reader *loader, const job_row *row, sn_value *outputs) {
    if (failed(row->args))
        return study_tolerate(loader->study, retain(row->args));
    for (size_t i = 0; i < label_count(loader->labels); i++) {
        sn_value *problem = label_problem(loader, i, row->cells, outputs);
        if (problem != NULL)
            return problem;
    }
    return NULL;
}

static void keep_row(sample_reader *loader, const job_row *row) {
    value_pool *pool = &loader->study->pool;
    if (!mem_reserve((void *)&loader->kept, &loader->kept_capacity, loader->kept_count,
                     sizeof(job_row))) {
        study_check(loader->study, out_of_memory());
        return;
    }

    job_row kept = {.index = row->index};
    if (loader->first_listed != 0)
        kept.listed = loader->first_listed + row->index;
    kept.cells = pool_take(pool, retain(row->cells));
    kept.args = pool_take(pool, retain(row->args));
    loader->kept[loader->kept_count] = kept;
    loader->kept_count++;
}

static void skip_row(sample_reader *loader, const job_row *row, sn_value *problem) {
    if (!mem_reserve((void *)&loader->skipped, &loader->skipped_capacity, loader->skipped_count,
                     sizeof(skipped_row))) {
        study_check(loader->study, out_of_memory());
        return;
    }
    loader->skipped[loader->skipped_count] =
        (skipped_row){.number = row_number(row), .error = problem};
    loader->skipped_count++;
}

/* ---- Reading all the rows ---- */

/* Does what study_check does with the result of a source, but trouble with the data becomes an
 * SN_FAULT_CONFIG, whatever its fault was. */
static bool check_reading(study_state *study, sn_value *result) {
    if (!failed(result) || ends_run(result))
        return study_check(study, result);
    study_refuse(study, "%s", sn_failure_message(result));
    release(result);
    return false;
}

/* Returns false after the last row, and if the study has failed. */
static bool read_next_row(sample_reader *loader, row_source *from, sn_value *outputs) {
    job_row row = {0};
    bool has_row = check_reading(loader->study, source_next(from, &row)) && !from->ended;
    if (has_row) {
        sn_value *problem = row_problem(loader, &row, outputs);
        if (problem == NULL)
            keep_row(loader, &row);
        else
            skip_row(loader, &row, problem);
    }
    job_row_clear(&row);
    return has_row && study_ok(loader->study);
}

/* A column that no row has is a mistake in the settings, and not a blank label in each row. */
static void check_label_columns(const sample_reader *loader, const row_source *from) {
    for (size_t i = 0; i < label_count(loader->labels) && study_ok(loader->study); i++)
        check_reading(loader->study, source_column(from, label_column(loader->labels, i)));
}

/* `options` needs only what is particular to the data. */
static void read_all_rows(sample_reader *loader, sn_job_options options) {
    study_state *study = loader->study;
    sn_value *outputs = pool_take(&study->pool, sn_ir_outputs(loader->ir));
    if (!study_ok(study))
        return;
    options.columns = study->config.inputs;
    options.read = give_next_record;
    options.data = loader;

    row_source from = {0};
    bool goes_on = check_reading(study, source_open(&from, loader->ir, &options));
    if (goes_on && loader->is_new_data) {
        sn_value *failure = hash_source_rows(study, &from, rewind_records, &loader->first_listed);
        goes_on = check_reading(study, failure);
    }
    while (goes_on)
        goes_on = read_next_row(loader, &from, outputs);
    if (loader->kept_count + loader->skipped_count > 0)
        check_label_columns(loader, &from);
    source_close(&from);
}

/* Returns a copy of an array that the pool owns, or NULL if it is empty or memory runs out. */
static void *copy_to_pool(value_pool *pool, const void *array, size_t count, size_t element_size) {
    if (array == NULL)
        return NULL;
    void *copy = pool_alloc(pool, count, element_size);
    if (copy != NULL)
        memcpy(copy, array, count * element_size);
    return copy;
}

/* Frees the reader's arrays, and returns what it has read, or nothing if the study has failed. */
static sample_set finish_reading(sample_reader *loader) {
    study_state *study = loader->study;
    const job_row *kept =
        copy_to_pool(&study->pool, loader->kept, loader->kept_count, sizeof(job_row));
    sample_set samples = {.skipped_count = loader->skipped_count};
    samples.skipped =
        copy_to_pool(&study->pool, loader->skipped, loader->skipped_count, sizeof(skipped_row));
    samples.rows = outcomes_new(study, loader->kept_count);
    mem_free(loader->kept);
    mem_free(loader->skipped);
    if (!study_ok(study))
        return (sample_set){0};

    for (size_t i = 0; i < samples.rows.count; i++)
        samples.rows.items[i].row = &kept[i];
    return samples;
}

/* ---- Loading ---- */

static bool is_path_or_list(const sn_value *data) {
    if (data == NULL)
        return false;
    return data->kind == SN_TEXT || data->kind == SN_LIST || data->kind == SN_TUPLE;
}

static void refuse_empty_data(study_state *study, const sn_value *data, const sample_set *samples) {
    const char *name = data->kind == SN_TEXT ? sn_as_text(data) : "the list";
    if (samples->skipped == NULL)
        study_refuse(study, "%s has no row that can be scored", name);
    else
        study_refuse(study, "%s has no row that can be scored; the first: %s", name,
                     sn_as_text(samples->skipped[0].error));
}

sample_set load_samples(study_state *study, sn_ir *ir, const sn_value *labels, sn_value *data,
                        size_t first_index) {
    if (!is_path_or_list(data)) {
        study_refuse(study, "rows must be a file's path or a list of records");
        return (sample_set){0};
    }
    size_t limit = 0;
    if (!study_check(study, read_count_setting("limit", study->config.limit, 1, &limit)))
        return (sample_set){0};

    sn_job_options options = {.limit = limit, .notice = pass_notice};
    if (data->kind == SN_TEXT)
        options.input = sn_as_text(data);
    if (study->config.encoding != NULL)
        options.encoding = sn_as_text(study->config.encoding);

    sample_reader loader = {
        .study = study, .ir = ir, .labels = labels, .records = items_of(data), .is_new_data = true};
    read_all_rows(&loader, options);
    for (size_t i = 0; i < loader.kept_count; i++)
        loader.kept[i].index += first_index;

    sample_set samples = finish_reading(&loader);
    if (samples.rows.count == 0)
        refuse_empty_data(study, data, &samples);
    return samples;
}

outcome_list rebind_samples(study_state *study, sn_ir *ir, const sn_value *labels,
                            outcome_list rows) {
    sample_reader loader = {.study = study, .ir = ir, .labels = labels};
    for (size_t i = 0; i < rows.count; i++)
        values_push(&study->pool, &loader.records, rows.items[i].row->cells);
    read_all_rows(&loader, (sn_job_options){0});

    if (loader.skipped_count > 0)
        study_refuse(study, "the other program cannot take the same rows: %s",
                     sn_as_text(loader.skipped[0].error));
    for (size_t i = 0; i < loader.kept_count && i < rows.count; i++) {
        loader.kept[i].index = rows.items[i].row->index;
        loader.kept[i].listed = rows.items[i].row->listed;
    }
    return finish_reading(&loader).rows;
}
