/* The writer of any file of rows. It encodes each row as it comes and stores it, and at the end
 * copies them all out in order. Only then are all the columns known. */
#include "dataset/writer.h"
#include "dataset/json_output.h"
#include "os/file.h"
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { STREAM_BUFFER_SIZE = 1 << 16 };

static sn_value *unwritable(sn_fault fault, const char *path, int error) {
    return sn_fail(fault, "cannot write %s: %s", path, strerror(error));
}

/* Sets the writer's own copy of the path. The rows then wait on the disk that a link leads to. */
static sn_value *resolve_path(dataset_writer *writer, const char *path) {
    char resolved[PATH_MAX];
    const char *target = path;
    if (realpath(path, resolved) != NULL)
        target = resolved;

    struct stat status;
    if (stat(target, &status) == 0 && !S_ISREG(status.st_mode))
        return sn_fail(SN_FAULT_IO, "cannot write %s: it is not an ordinary file", path);

    size_t size = strlen(target) + 1;
    writer->path = mem_alloc(size);
    if (writer->path == NULL)
        return out_of_memory();
    memcpy(writer->path, target, size);
    return NULL;
}

sn_value *writer_open(dataset_writer *writer, const writer_options *options) {
    file_format format = format_of(options->path);
    *writer = (dataset_writer){
        .format = format,
        .style = {.separator = format == FORMAT_TSV ? '\t' : ',', .guard = options->guard},
        .utf8_mark = options->utf8_mark,
    };
    if (format == FORMAT_UNKNOWN)
        return sn_fail(SN_FAULT_VALUE,
                       "%s must end in .csv, .tsv, .jsonl or .json. In Python, sennit.run also "
                       "writes .parquet and .xlsx after pip install 'sennit[parquet,excel]'",
                       options->path);

    sn_value *failure = resolve_path(writer, options->path);
    if (failure != NULL)
        return failure;
    writer->stream_buffer = mem_alloc(STREAM_BUFFER_SIZE);
    if (writer->stream_buffer == NULL)
        return out_of_memory();

    file_remove_abandoned_drafts(writer->path);
    int error = row_store_open(&writer->rows, writer->path);
    if (error == ENOMEM)
        return out_of_memory();
    if (error != 0)
        return unwritable(SN_FAULT_IO, options->path, error);
    return NULL;
}

void writer_close(dataset_writer *writer) {
    row_store_close(&writer->rows);
    buffer_free(&writer->encoded);
    mem_free(writer->stream_buffer);
    mem_free(writer->path);
}

/* ---- Storing a row ---- */

/* The next two encode a row in the writer's buffer, and set what `row` says of its first part. */

static sn_value *encode_table_row(dataset_writer *writer, const sn_value *columns, sn_value *cells,
                                  values added, encoded_row *row) {
    sn_value *failure = table_encode_input(&writer->encoded, writer->style, columns, cells);
    if (failure != NULL)
        return failure;
    row->input_size = writer->encoded.size;
    row->input_cells = columns->length;
    return table_encode_added(&writer->encoded, writer->style, added);
}

static sn_value *encode_json_row(dataset_writer *writer, sn_value *cells, values added,
                                 encoded_row *row) {
    sn_value *failure = json_encode_input(&writer->encoded, cells);
    if (failure != NULL)
        return failure;
    row->input_size = writer->encoded.size;
    row->input_cells = cells->length;
    return json_encode_lines(&writer->encoded, added);
}

sn_value *writer_put(dataset_writer *writer, uint64_t index, const sn_value *columns,
                     sn_value *cells, values added) {
    writer->encoded.size = 0;
    encoded_row row = {0};
    sn_value *failure;
    if (is_table_format(writer->format))
        failure = encode_table_row(writer, columns, cells, added, &row);
    else
        failure = encode_json_row(writer, cells, added, &row);
    if (failure != NULL)
        return failure;
    if (writer->encoded.exhausted)
        return out_of_memory();

    row.bytes = writer->encoded.bytes;
    row.size = writer->encoded.size;
    int error = row_store_put(&writer->rows, index, &row);
    if (error != 0)
        return unwritable(SN_FAULT_STOPPED, writer->path, error);
    return NULL;
}

/* ---- Writing the file ---- */

/* Encodes the names of the columns in the writer's buffer. Returns NULL or a failure. */
static sn_value *encode_names(dataset_writer *writer, const sn_value *columns,
                              const sn_value *added_names) {
    writer->encoded.size = 0;
    sn_value *failure;
    if (is_table_format(writer->format))
        failure = table_encode_header(&writer->encoded, writer->style, columns, added_names);
    else
        failure = json_encode_lines(&writer->encoded, items_of(added_names));
    if (failure == NULL && writer->encoded.exhausted)
        return out_of_memory();
    return failure;
}

/* The next two return 0, or the errno of reading a row. They stop early if `out` has an error, and
 * leave it to the draft to report that. */

static int write_table(dataset_writer *writer, FILE *out, uint64_t row_count, size_t column_count) {
    if (writer->utf8_mark)
        fputs(UTF8_MARK, out);
    fwrite(writer->encoded.bytes, 1, writer->encoded.size, out);

    for (uint64_t i = 0; i < row_count && !ferror(out); i++) {
        encoded_row row;
        int error = row_store_get(&writer->rows, i, &row);
        if (error != 0)
            return error;
        table_write_row(out, writer->style, &row, column_count);
    }
    return 0;
}

static int write_json(dataset_writer *writer, FILE *out, uint64_t row_count) {
    bool as_array = writer->format == FORMAT_JSON;
    if (as_array)
        fputs("[\n", out);

    for (uint64_t i = 0; i < row_count && !ferror(out); i++) {
        encoded_row row;
        int error = row_store_get(&writer->rows, i, &row);
        if (error != 0)
            return error;
        json_write_row(out, &row, buffer_contents(&writer->encoded));
        if (as_array && i + 1 < row_count)
            fputc(',', out);
        fputc('\n', out);
    }

    if (as_array)
        fputs("]\n", out);
    return 0;
}

/* Returns 0 or an errno. */
static int write_file(dataset_writer *writer, uint64_t row_count, size_t column_count) {
    file_draft draft;
    int error = file_draft_open(&draft, writer->path);
    if (error != 0)
        return error;

    /* The stream's own buffer is one block of the disk, which makes many more system calls. */
    setvbuf(draft.stream, writer->stream_buffer, _IOFBF, STREAM_BUFFER_SIZE);
    if (is_table_format(writer->format))
        error = write_table(writer, draft.stream, row_count, column_count);
    else
        error = write_json(writer, draft.stream, row_count);
    if (error != 0) {
        file_draft_discard(&draft);
        return error;
    }
    return file_draft_commit(&draft);
}

sn_value *writer_finish(dataset_writer *writer, uint64_t row_count, const sn_value *columns,
                        const sn_value *added_names) {
    sn_value *failure = encode_names(writer, columns, added_names);
    if (failure != NULL)
        return failure;
    int error = write_file(writer, row_count, columns->length);
    if (error != 0)
        return unwritable(SN_FAULT_STOPPED, writer->path, error);
    return NULL;
}
