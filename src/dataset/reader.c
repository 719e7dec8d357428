/* The reader of any file of rows. It tells a table from JSON, and leaves the rest to their readers.
 */
#include "dataset/reader.h"
#include "dataset/format.h"

/* Returns the first byte that is not white space, or EOF, and stays where it is. */
static int first_visible_byte(input_file *input) {
    file_position start = input->at;
    int byte = input_skip(input, " \t\r\n");
    input_seek(input, start);
    return byte;
}

/* The file's name decides if it can, and else its first visible byte does. */
static bool holds_table(const char *name, int first_byte) {
    file_format format = format_of(name);
    if (format != FORMAT_UNKNOWN)
        return is_table_format(format);
    return first_byte != '{' && first_byte != '[';
}

sn_value *reader_open(dataset_reader *reader, const reader_options *options) {
    *reader = (dataset_reader){0};
    input_file *input = &reader->input;
    sn_value *failure = input_open(input, options->path, options->encoding, options->listener);
    if (failure != NULL)
        return failure;

    int first_byte = first_visible_byte(input);
    if (first_byte == EOF)
        return sn_fail(SN_FAULT_VALUE, "%s is empty", input->name);

    reader->is_table = holds_table(input->name, first_byte);
    if (reader->is_table)
        return table_reader_start(&reader->table, input, options->likely_names, options->unguard);
    if (format_of(input->name) == FORMAT_JSON && first_byte != '{' && first_byte != '[')
        return sn_fail(SN_FAULT_VALUE,
                       "%s does not start with [ or {; remove any comment, code fence or title "
                       "above its JSON",
                       input->name);
    json_reader_start(&reader->json, input);
    return NULL;
}

sn_value *reader_columns(const dataset_reader *reader) {
    if (!reader->is_table)
        return NULL;
    return sn_keys(reader->table.header);
}

sn_value *reader_next(dataset_reader *reader, file_row *row) {
    *row = (file_row){0};
    input_file *input = &reader->input;
    int64_t start = input->at.offset;
    sn_value *failure;
    if (reader->is_table)
        failure = table_reader_next(&reader->table, row);
    else
        failure = json_reader_next(&reader->json, row);
    row->size = (size_t)(input->at.offset - start);

    /* To the code above, an error of the disk has looked like the end of the file. */
    if (ferror(input->stream)) {
        replace_value(&failure, input_unreadable(input));
        release(row->cells);
        release(row->fault);
        *row = (file_row){0};
    }
    return failure;
}

void reader_rewind(dataset_reader *reader) {
    if (reader->is_table)
        table_reader_rewind(&reader->table);
    else
        json_reader_rewind(&reader->json);
}

void reader_close(dataset_reader *reader) {
    table_reader_free(&reader->table);
    input_close(&reader->input);
}
