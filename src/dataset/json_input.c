/* Splitting JSON into rows. This file only finds where a row ends: whatever is wrong with the row
 * is for the parser to say. */
#include "dataset/json_input.h"
#include "dataset/cell.h"
#include "dataset/format.h"
#include "value/json.h"
#include <string.h>

#define WHITE_SPACE " \t\r\n"

void json_reader_start(json_reader *reader, input_file *input) {
    *reader = (json_reader){.input = input};
    reader->in_arrays = input_skip(input, WHITE_SPACE) == '[';
    reader->first_row = input->at;
    input_next(input);
    if (reader->in_arrays)
        reader->first_row = input->at;

    /* An opening brace alone on its line is how indented JSON starts. */
    bool is_indented = ends_line(input_skip(input, " \t"));
    reader->rows_span_lines =
        reader->in_arrays || is_indented || format_of(input->name) == FORMAT_JSON;
    json_reader_rewind(reader);
}

void json_reader_rewind(json_reader *reader) {
    input_seek(reader->input, reader->first_row);
    reader->array_closed = false;
    reader->rows_read = 0;
}

/* ---- Finding a row's start and its end ---- */

/* Moves past what lies between rows, and returns the next byte. One array may follow another. */
static int skip_to_row(json_reader *reader) {
    if (!reader->rows_span_lines)
        return input_skip(reader->input, WHITE_SPACE);

    for (;;) {
        int byte = input_skip(reader->input, "," WHITE_SPACE);
        int next_bracket = reader->array_closed ? '[' : ']';
        if (!reader->in_arrays || byte != next_bracket)
            return byte;
        reader->array_closed = !reader->array_closed;
        input_next(reader->input);
    }
}

/* What is open at some point within a row. */
typedef struct {
    int64_t depth; /* Brackets and braces. It is below 0 if more were closed than opened. */
    bool in_string;
    bool after_backslash;
} json_nesting;

static void track_nesting(json_nesting *nesting, int byte) {
    if (nesting->in_string) {
        /* No string holds a line break. Ending it there keeps a lost quote to its own line. */
        if (ends_line(byte) || (byte == '"' && !nesting->after_backslash))
            nesting->in_string = false;
        nesting->after_backslash = byte == '\\' && !nesting->after_backslash;
    } else if (byte == '"') {
        nesting->in_string = true;
    } else if (byte == '{' || byte == '[') {
        nesting->depth++;
    } else if (byte == '}' || byte == ']') {
        nesting->depth--;
    }
}

/* Whether a byte ends an item of an array. So does a NUL, which JSON never holds. */
static bool ends_item(int byte) { return byte == ',' || byte == ']' || byte == '\0'; }

/* Whether `byte`, which has just been read, is the last of a row that may span lines. */
static bool completes_row(json_reader *reader, const json_nesting *nesting, int byte) {
    if (nesting->in_string || nesting->depth > 0)
        return false;
    if (byte == '}' || ends_item(byte))
        return true;
    /* An item such as a number has no last byte of its own. */
    return reader->in_arrays && nesting->depth == 0 && ends_item(input_peek(reader->input));
}

/* Reads a row's bytes into the input's buffer. Of a row that is too large it keeps one byte more
 * than the limit. */
static void gather_row(json_reader *reader) {
    input_file *input = reader->input;
    json_nesting nesting = {0};
    input->gathered.size = 0;
    int64_t limit = input->at.offset + MAX_ROW_BYTES;
    for (;;) {
        if (!reader->rows_span_lines)
            input_gather_run(input, "\r\n", limit);
        else if (nesting.in_string && !nesting.after_backslash)
            input_gather_run(input, "\"\\\r\n", limit);

        int byte = input_next(input);
        /* A row that runs to the file's end has taken in any closing bracket. */
        if (byte == EOF)
            reader->array_closed = true;
        if (byte == EOF || (ends_line(byte) && nesting.depth == 0))
            return;
        if (input->gathered.size <= MAX_ROW_BYTES)
            buffer_char(&input->gathered, (char)byte);

        /* Where each row is a line, the depth stays 0, so that any line break ends the row. */
        if (!reader->rows_span_lines)
            continue;
        track_nesting(&nesting, byte);
        if (completes_row(reader, &nesting, byte))
            return;
    }
}

/* ---- Parsing a row ---- */

/* Takes the parser's failure, whose place is counted from the row's start. Returns it with a place
 * that can be found in the file. The row's own line is put before the message later. */
static sn_value *placed_in_file(const json_reader *reader, uint64_t row_line, sn_value *failure) {
    const failure_info *info = failure_info_of(failure);
    if (info->json.line == 0)
        return failure;

    const char *complaint = sn_failure_message(failure) + info->json.complaint_offset;
    int column = info->json.column;
    sn_value *placed;
    if (!reader->rows_span_lines)
        placed = sn_fail(SN_FAULT_VALUE, "invalid JSON at column %d: %s", column, complaint);
    else if (info->json.line == 1)
        placed = sn_fail(SN_FAULT_VALUE, "invalid JSON at character %d of row %llu: %s", column,
                         (unsigned long long)reader->rows_read, complaint);
    else
        placed = sn_fail(SN_FAULT_VALUE, "invalid JSON at line %llu, column %d: %s",
                         (unsigned long long)row_line + info->json.line - 1, column, complaint);
    release(failure);
    return placed;
}

/* Takes a record that nobody else holds, and returns it with none for each NaN. */
static sn_value *without_nans(sn_value *record) {
    for (size_t i = 0; i < record->length; i++) {
        if (is_nan(record->items[i]))
            replace_value(&record->items[i], sn_none());
    }
    return record;
}

/* Returns the value that has been gathered, or a failure. */
static sn_value *parse_gathered(const json_reader *reader, uint64_t line) {
    const buffer *json = &reader->input->gathered;
    if (json->exhausted)
        return out_of_memory();
    if (json->size > MAX_ROW_BYTES)
        return row_too_large();

    sn_value *value = json_read_any_number(json->bytes, json->size);
    if (failed(value))
        return placed_in_file(reader, line, value);
    return value;
}

/* Takes a value or a failure, and returns the cells of its row, or else a failure. */
static sn_value *cells_of(sn_value *value) {
    if (failed(value))
        return value;
    if (value->kind == SN_RECORD)
        return without_nans(value);
    release(value);
    return sn_fail(SN_FAULT_VALUE, "the row is not a JSON object; " JSON_ROWS_ADVICE);
}

/* Whether the malformed row that has been gathered may have taken in other rows, as it does after a
 * stray quote. Each of those would have brought its opening brace. */
static bool may_hide_rows(const json_reader *reader) {
    const buffer *json = &reader->input->gathered;
    return reader->rows_span_lines && json->size > 1 &&
           memchr(json->bytes + 1, '{', json->size - 1) != NULL;
}

/* Takes the fault of such a row, and returns it as the failure of the whole file. */
static sn_value *rows_inseparable(const json_reader *reader, uint64_t line, sn_value *fault) {
    sn_value *failure =
        sn_fail(SN_FAULT_VALUE,
                "%s, line %llu: %s. There is no telling where the next row starts; "
                "look for a stray quote or brace",
                reader->input->name, (unsigned long long)line, sn_failure_message(fault));
    release(fault);
    return failure;
}

/* Reads the row that starts here. Returns NULL or a failure, as json_reader_next does. */
static sn_value *read_row(json_reader *reader, file_row *row) {
    uint64_t line = reader->input->at.line;
    reader->rows_read++;
    gather_row(reader);
    sn_value *value = parse_gathered(reader, line);
    if (failed_with(value, SN_FAULT_VALUE) && may_hide_rows(reader))
        return rows_inseparable(reader, line, value);

    sn_value *record = cells_of(value);
    if (failed_with(record, SN_FAULT_MEMORY))
        return record;
    if (failed(record)) {
        *row = (file_row){.cells = empty_record(), .fault = record, .line = line};
        return NULL;
    }

    *row = (file_row){.cells = record, .line = line};
    if (reader->rows_read == 1 && !reader->in_arrays)
        row->is_sole_object = skip_to_row(reader) == EOF;
    return NULL;
}

sn_value *json_reader_next(json_reader *reader, file_row *row) {
    if (skip_to_row(reader) != EOF)
        return read_row(reader, row);
    if (!reader->in_arrays || reader->array_closed)
        return NULL;

    /* The rows that are lost count as one that is malformed. */
    reader->array_closed = true;
    sn_value *fault = sn_fail(SN_FAULT_VALUE, "the file ends before its closing ]");
    if (failed_with(fault, SN_FAULT_MEMORY))
        return fault;
    *row = (file_row){.cells = empty_record(), .fault = fault, .line = reader->input->at.line};
    return NULL;
}
