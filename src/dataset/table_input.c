/* Reading the rows of CSV and TSV as records. */
#include "dataset/table_input.h"
#include "base/memory.h"
#include "dataset/cell.h"
#include "dataset/scalars.h"
#include "dataset/table_header.h"
#include "value/record.h"
#include "value/text_mark.h"
#include "value/value.h"
#include <string.h>
#include <strings.h>

sn_value *table_reader_start(table_reader *reader, input_file *input, const sn_value *likely_names,
                             bool unguard) {
    *reader = (table_reader){.splitter = {.input = input, .unguard = unguard}};
    sn_value *header = read_table_header(&reader->splitter, likely_names);
    if (failed(header))
        return header;
    reader->header = header;
    reader->first_row = input->at;
    reader->is_first_pass = true;
    reader->notations = mem_zeroed(header->length, sizeof *reader->notations);
    if (reader->notations == NULL)
        return out_of_memory();
    return NULL;
}

void table_reader_rewind(table_reader *reader) {
    splitter_seek(&reader->splitter, reader->first_row);
    reader->is_first_pass = false;
}

/* ---- Points that may mark thousands ---- */

/* Whether a number such as 1.234 could be over a thousand in a column. Semicolons are the separator
 * where the comma is the decimal mark, so with those the column or the table must show that it is
 * not. */
static bool doubts_points(const table_reader *reader, size_t column) {
    unsigned seen = reader->notations[column];
    if ((seen & NOTATION_DOUBTFUL_POINT) == 0)
        return false;
    if ((seen & NOTATION_DECIMAL_COMMA) != 0)
        return true;
    if (reader->splitter.dialect.separator != ';' || (seen & NOTATION_DECIMAL_POINT) != 0)
        return false;
    unsigned marks = reader->all_notations & (NOTATION_DECIMAL_POINT | NOTATION_DECIMAL_COMMA);
    return marks != NOTATION_DECIMAL_POINT;
}

static void heed_notations(table_reader *reader, const split_row *row) {
    size_t count = min_size(row->cells->length, reader->header->length);
    for (size_t i = 0; i < count; i++) {
        sn_value *cell = row->cells->items[i];
        if (reader->is_first_pass) {
            reader->notations[i] |= notation_of(cell);
            reader->all_notations |= reader->notations[i];
        } else if (doubts_points(reader, i) && notation_of(cell) == NOTATION_DOUBTFUL_POINT) {
            text_marked(cell, MARK_DOUBTFUL_POINT);
        }
    }
}

/* ---- Rows that may not be data ---- */

/* Whether the first cell that is not blank is a word that spreadsheets put before their sums. */
static bool looks_like_totals(const split_row *row) {
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum"};
    size_t first = 0;
    while (first < row->cells->length && is_blank_cell(row->cells->items[first]))
        first++;
    if (first == row->cells->length)
        return false;

    const char *text = after_spaces(row->cells->items[first]->bytes);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) == 0)
            return true;
    }
    return false;
}

/* Files that have been joined end to end have their header several times. */
static bool repeats_header(const table_reader *reader, const split_row *row) {
    if (row->cells->length != reader->header->length)
        return false;
    for (size_t i = 0; i < row->cells->length; i++) {
        if (strcmp(row->cells->items[i]->bytes, record_key(reader->header, i)->bytes) != 0)
            return false;
    }
    return true;
}

static void tell_of_odd_row(const table_reader *reader, uint64_t line, const char *oddity) {
    const input_file *input = reader->splitter.input;
    send_notice(input->listener, "%s: line %llu %s, but is read as data; remove it if it is not",
                input->name, (unsigned long long)line, oddity);
}

/* In a table of one column, any word may be data. */
static void heed_odd_row(table_reader *reader, const split_row *row, uint64_t line) {
    if (!reader->is_first_pass || reader->header->length == 1)
        return;
    reader->totals_line = looks_like_totals(row) ? line : 0;
    if (!reader->told_of_repeated_header && repeats_header(reader, row)) {
        tell_of_odd_row(reader, line, "repeats the header");
        reader->told_of_repeated_header = true;
    }
}

/* ---- Rows ---- */

/* Whether each line of a row would have a cell for each column, if there were no quotes. */
static bool could_lines_be_rows(const table_reader *reader, const split_row *row) {
    size_t cells_in_line = 0;
    for (size_t i = 0; i < row->cells->length; i++) {
        const sn_value *cell = row->cells->items[i];
        cells_in_line++;
        for (size_t j = 0; j < cell->length; j++) {
            if (cell->bytes[j] == reader->splitter.dialect.separator)
                cells_in_line++;
            if (cell->bytes[j] != '\n')
                continue;
            if (cells_in_line < reader->header->length)
                return false;
            cells_in_line = 1;
        }
    }
    return cells_in_line >= reader->header->length;
}

/* Two stray quotes make one sound cell of all that lies between them. That cannot be told from a
 * cell that is meant so, but it shows when each line has the separators of a row. */
static void tell_of_joined_lines(table_reader *reader, const split_row *row, uint64_t line) {
    if (row->last_line == line || reader->told_of_joined_lines || !could_lines_be_rows(reader, row))
        return;

    const input_file *input = reader->splitter.input;
    send_notice(input->listener,
                "%s: quotes make one row of lines %llu to %llu, though each could be a row; if "
                "they are, remove the stray quote on line %llu",
                input->name, (unsigned long long)line, (unsigned long long)row->last_line,
                (unsigned long long)line);
    reader->told_of_joined_lines = true;
}

/* In a table of one column, "" is how a writer keeps an empty cell from being a blank line. */
static bool is_blank_row(const table_reader *reader, const split_row *row) {
    if (row->fault != NULL || (reader->header->length == 1 && row->starts_with_quote))
        return false;
    return count_filled_cells(row, 0) == 0;
}

/* Returns the fault of a row with more cells than there are columns, or NULL if it has none. */
static sn_value *check_width(table_reader *reader, const split_row *row, uint64_t line) {
    size_t column_count = reader->header->length;
    if (count_filled_cells(row, column_count) > 0)
        return sn_fail(SN_FAULT_VALUE,
                       "the row has %zu cells and the header %zu; put quotes around text that "
                       "holds the separator",
                       row->cells->length, column_count);

    if (row->cells->length < column_count && !reader->told_of_short_rows) {
        const input_file *input = reader->splitter.input;
        send_notice(input->listener,
                    "%s has rows with fewer cells than the header, first on line %llu", input->name,
                    (unsigned long long)line);
        reader->told_of_short_rows = true;
    }
    return NULL;
}

/* Returns a record with an item for each column. It fails only for memory. */
static sn_value *name_cells(const sn_value *header, const sn_value *cells) {
    sn_value *record = container_new(header, header->length);
    if (record == NULL)
        return out_of_memory();
    for (size_t i = 0; i < header->length; i++) {
        if (i < cells->length)
            record->items[i] = retain(cells->items[i]);
        else
            record->items[i] = sn_none();
    }
    return container_seal(record);
}

/* Fills `row` from the cells that were split on `line`. Returns NULL, or the failure for a lack of
 * memory. */
static sn_value *fill_row(table_reader *reader, const split_row *split, uint64_t line,
                          file_row *row) {
    sn_value *fault = retain(split->fault);
    if (fault == NULL)
        fault = check_width(reader, split, line);
    if (failed_with(fault, SN_FAULT_MEMORY))
        return fault;
    if (fault == NULL) {
        tell_of_joined_lines(reader, split, line);
        heed_notations(reader, split);
        heed_odd_row(reader, split, line);
    }

    sn_value *record = name_cells(reader->header, split->cells);
    if (failed(record)) {
        release(fault);
        return record;
    }
    *row = (file_row){.cells = record, .fault = fault, .line = line};
    return NULL;
}

sn_value *table_reader_next(table_reader *reader, file_row *row) {
    input_file *input = reader->splitter.input;
    while (row->cells == NULL && input_peek(input) != EOF) {
        uint64_t line = input->at.line;
        split_row split;
        sn_value *failure = splitter_read_row(&reader->splitter, &split);
        if (failure != NULL)
            return failure;

        if (!is_blank_row(reader, &split))
            failure = fill_row(reader, &split, line, row);
        split_row_free(&split);
        if (failure != NULL)
            return failure;
    }

    if (row->cells == NULL && reader->is_first_pass && reader->totals_line != 0)
        tell_of_odd_row(reader, reader->totals_line, "looks like a row of totals");
    return NULL;
}

void table_reader_free(table_reader *reader) {
    release(reader->header);
    mem_free(reader->notations);
}
