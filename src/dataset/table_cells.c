/* Splitting CSV and TSV into cells. */
#include "dataset/table_cells.h"
#include "dataset/cell.h"
#include "dataset/format.h"
#include "value/value.h"

/* How far the reading of one row has come. */
typedef struct {
    int64_t limit; /* The offset past which the row is too large. */
    int last_byte; /* The byte that ended the last cell: a separator, a line break or EOF. */
    uint64_t line; /* That on which the last cell ended. */
} row_progress;

void splitter_seek(cell_splitter *splitter, file_position position) {
    input_seek(splitter->input, position);
    splitter->single_lines_until = 0;
}

static bool ends_cell(const cell_splitter *splitter, int byte) {
    return byte == splitter->dialect.separator || ends_line(byte);
}

static void skip_spaces(input_file *input) {
    while (input_peek(input) == ' ')
        input_next(input);
}

/* ---- Cells that start with a quote ---- */

/* Gathers what lies between the opening quote, which is next, and the closing one. Returns false if
 * it finds none. */
static bool gather_quoted(cell_splitter *splitter, int64_t limit) {
    input_file *input = splitter->input;
    input_next(input);
    for (;;) {
        input_gather_run(input, "\"\r\n", limit);
        int byte = input_next(input);
        if (byte == '"') {
            if (input_peek(input) != '"')
                return true;
            input_next(input); /* Two quotes stand for one. */
        }
        if (byte == EOF || input->at.offset > limit)
            return false;
        if (ends_line(byte) && input->at.offset < splitter->single_lines_until)
            return false;
        buffer_char(&input->gathered, (char)byte);
    }
}

/* Goes back to the start of a cell that has turned out not to be a quoted one. */
static void back_up(cell_splitter *splitter, file_position cell_start) {
    input_file *input = splitter->input;
    if (input->at.offset > splitter->single_lines_until)
        splitter->single_lines_until = input->at.offset;
    input_seek(input, cell_start);
    input->gathered.size = 0;
}

/* Gathers a quoted cell, and stops before the byte that ends it. If the quotes are only part of the
 * cell's text, as in `"Big" Joe`, it gathers nothing and stays at the cell's start. Returns NULL or
 * a failure. */
static sn_value *try_quoted_cell(cell_splitter *splitter, int64_t limit) {
    input_file *input = splitter->input;
    file_position start = input->at;
    bool closed = gather_quoted(splitter, limit);
    if (closed) {
        skip_spaces(input);
        if (ends_cell(splitter, input_peek(input)))
            return NULL;
    }

    /* There is no telling where the next row starts, so this is the whole file's fault. */
    bool spans_lines = input->at.line > start.line;
    if (spans_lines && input->at.offset > limit)
        return sn_fail(SN_FAULT_IO, "%s, line %llu: a quoted cell runs past the limit of %d MiB",
                       input->name, (unsigned long long)start.line, MAX_ROW_MEBIBYTES);

    /* A quote on a later line that does not end a cell belongs to another row. */
    back_up(splitter, start);
    if (!closed || spans_lines)
        return sn_fail(SN_FAULT_VALUE, "a quote is opened and never closed");
    return NULL;
}

/* ---- Cells and rows ---- */

/* Gathers bytes up to the end of the cell, or past the limit. Returns the last byte that it read.
 */
static int gather_plain(cell_splitter *splitter, int64_t limit) {
    input_file *input = splitter->input;
    const char stops[] = {'\r', '\n', splitter->dialect.separator, '\0'};
    for (;;) {
        input_gather_run(input, stops, limit);
        int byte = input_next(input);
        if (ends_cell(splitter, byte) || input->at.offset > limit)
            return byte;
        buffer_char(&input->gathered, (char)byte);
    }
}

/* Takes a text or a failure, and returns it without the apostrophe that guards a formula. */
static sn_value *without_guard(sn_value *cell) {
    if (cell->kind != SN_TEXT || cell->bytes[0] != '\'' || !is_formula(cell))
        return cell;
    sn_value *formula = text_trusted(cell->bytes + 1, cell->length - 1);
    release(cell);
    return formula;
}

/* Reads a cell and the byte that ends it. Returns its text, or a failure. */
static sn_value *read_cell(cell_splitter *splitter, row_progress *progress) {
    input_file *input = splitter->input;
    input->gathered.size = 0;
    if (splitter->dialect.padded)
        skip_spaces(input);
    if (input_peek(input) == '"') {
        sn_value *failure = try_quoted_cell(splitter, progress->limit);
        if (failure != NULL)
            return failure;
    }

    progress->line = input->at.line;
    progress->last_byte = gather_plain(splitter, progress->limit);
    if (input->at.offset > progress->limit)
        return row_too_large();
    if (input->gathered.exhausted)
        return out_of_memory();

    sn_value *cell = sn_text(buffer_contents(&input->gathered), input->gathered.size);
    if (splitter->unguard)
        return without_guard(cell);
    return cell;
}

/* Moves to the start of the next line. `last_byte` has just been read, and may have ended this one.
 */
static void finish_line(input_file *input, int last_byte) {
    while (!ends_line(last_byte))
        last_byte = input_next(input);
    if (last_byte == '\r' && input_peek(input) == '\n')
        input_next(input);
}

/* Appends cells to the list `*cells` up to the row's end. Returns NULL, or the failure at which it
 * stopped. */
static sn_value *read_cells(cell_splitter *splitter, row_progress *progress, sn_value **cells) {
    while (!ends_line(progress->last_byte)) {
        if (item_count(*cells) == MAX_COLUMNS)
            return row_too_large();
        sn_value *cell = read_cell(splitter, progress);
        if (failed(cell))
            return cell;
        *cells = list_append(*cells, cell);
        if (failed(*cells))
            return retain(*cells);
    }
    return NULL;
}

sn_value *splitter_read_row(cell_splitter *splitter, split_row *row) {
    row_progress progress = {.limit = splitter->input->at.offset + MAX_ROW_BYTES,
                             .last_byte = (unsigned char)splitter->dialect.separator};
    bool starts_with_quote = input_peek(splitter->input) == '"';
    sn_value *cells = empty_list();
    sn_value *failure = read_cells(splitter, &progress, &cells);
    if (failure != NULL && !failed_with(failure, SN_FAULT_VALUE)) {
        release(cells);
        return failure;
    }

    finish_line(splitter->input, progress.last_byte);
    *row = (split_row){.cells = cells,
                       .fault = failure,
                       .starts_with_quote = starts_with_quote,
                       .last_line = progress.line};
    return NULL;
}

void split_row_free(split_row *row) {
    release(row->cells);
    release(row->fault);
}

size_t count_filled_cells(const split_row *row, size_t from) {
    size_t count = 0;
    for (size_t i = from; i < row->cells->length; i++) {
        if (!is_blank_cell(row->cells->items[i]))
            count++;
    }
    return count;
}
