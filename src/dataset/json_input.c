/* Splitting JSON into rows. This file only finds where a row ends: whatever is wrong with the row
 * is for the parser to say. */
#include "dataset/json_input.h"
#include "dataset/format.h"
#include "value/value.h"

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
    for (;;) {
        int byte = input_next(input);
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

/* Takes the parser's failure on one line of a file, and returns it without the words "line 1". The
 * row's own line is put before the message later. */
static sn_value *without_line_number(sn_value *failure) {
    const failure_info *info = failure_info_of(failure);
    if (info->json.line != 1)
        return failure;

    const char *complaint = sn_failure_message(failure) + info->json.complaint_offset;
    sn_value *reworded =
        sn_fail(SN_FAULT_VALUE, "invalid JSON at column %d: %s", info->json.column, complaint);
    release(failure);
    return reworded;
}

/* Reads a row, and returns it as a record, or else a failure. */
static sn_value *parse_row(json_reader *reader) {
    gather_row(reader);
    const buffer *json = &reader->input->gathered;
    if (json->exhausted)
        return out_of_memory();
    if (json->size > MAX_ROW_BYTES)
        return row_too_large();

    sn_value *value = sn_from_json(json->bytes, json->size);
    if (failed(value) && !reader->rows_span_lines)
        return without_line_number(value);
    if (failed(value) || value->kind == SN_RECORD)
        return value;
    release(value);
    return sn_fail(SN_FAULT_VALUE, "the row is not a JSON object");
}

sn_value *json_reader_next(json_reader *reader, file_row *row) {
    bool at_end = skip_to_row(reader) == EOF;
    if (at_end && (!reader->in_arrays || reader->array_closed))
        return NULL;

    row->line = reader->input->at.line;
    sn_value *record;
    if (at_end) {
        /* The rows that are lost count as one that is malformed. */
        reader->array_closed = true;
        record = sn_fail(SN_FAULT_VALUE, "the file ends before its closing ]");
    } else {
        record = parse_row(reader);
    }

    if (failed_with(record, SN_FAULT_MEMORY))
        return record;
    if (failed(record)) {
        row->fault = record;
        row->cells = empty_record();
    } else {
        row->cells = record;
    }
    return NULL;
}
