/* Reading the rows of CSV and TSV as records. */
#include "dataset/table_input.h"
#include "dataset/table_header.h"
#include "value/value.h"

sn_value *table_reader_start(table_reader *reader, input_file *input, const sn_value *likely_names,
                             bool unguard) {
    *reader = (table_reader){.splitter = {.input = input, .unguard = unguard}};
    sn_value *header = read_table_header(&reader->splitter, likely_names);
    if (failed(header))
        return header;
    reader->header = header;
    reader->first_row = input->at;
    return NULL;
}

void table_reader_rewind(table_reader *reader) {
    splitter_seek(&reader->splitter, reader->first_row);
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

        bool is_blank_row = split.fault == NULL && count_filled_cells(&split, 0) == 0;
        if (!is_blank_row)
            failure = fill_row(reader, &split, line, row);
        split_row_free(&split);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

void table_reader_free(table_reader *reader) { release(reader->header); }
