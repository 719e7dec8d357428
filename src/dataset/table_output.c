/* Writing CSV and TSV. */
#include "dataset/table_output.h"
#include "dataset/cell.h"
#include <string.h>

static bool needs_quotes(const sn_value *text, char separator) {
    /* A spreadsheet may split a CSV file at a semicolon or a tab, whatever its name says. */
    const char *special = "\"\t\r\n";
    if (separator == ',')
        special = "\",;\t\r\n";
    /* The search also stops at a NUL within the text, so that gets quotes too. */
    return strcspn(text->bytes, special) < text->length;
}

static void append_with_quotes_doubled(buffer *out, const sn_value *text) {
    const char *rest = text->bytes;
    const char *end = text->bytes + text->length;
    for (;;) {
        const char *quote = memchr(rest, '"', (size_t)(end - rest));
        if (quote == NULL)
            break;
        buffer_add(out, rest, (size_t)(quote - rest));
        buffer_string(out, "\"\"");
        rest = quote + 1;
    }
    buffer_add(out, rest, (size_t)(end - rest));
}

void table_encode_text(buffer *out, table_style style, const sn_value *text) {
    bool quoted = needs_quotes(text, style.separator);
    if (quoted)
        buffer_char(out, '"');
    if (style.guard && is_formula(text))
        buffer_char(out, '\'');
    append_with_quotes_doubled(out, text);
    if (quoted)
        buffer_char(out, '"');
}

/* Appends a value as a cell, and then the byte `ending`. NULL, none and a zero are empty cells. */
static sn_value *encode_cell(buffer *out, table_style style, sn_value *value, char ending) {
    if (value != NULL && value->kind != SN_NONE && !is_zero(value)) {
        sn_value *text = cell_text(value);
        if (failed(text))
            return text;
        table_encode_text(out, style, text);
        release(text);
    }
    buffer_char(out, ending);
    return NULL;
}

/* Returns a row's cell for column number `index`, borrowed, or NULL if it has none. */
static sn_value *cell_in_column(sn_value *cells, const sn_value *columns, size_t index) {
    /* Most rows have all the columns in their order, and are spared the search. */
    sn_value *name = columns->items[index];
    if (index < cells->length && sn_equal(record_key(cells, index), name))
        return cells->items[index];
    return sn_lookup(cells, name);
}

sn_value *table_encode_input(buffer *out, table_style style, const sn_value *columns,
                             sn_value *cells) {
    for (size_t i = 0; i < columns->length; i++) {
        sn_value *cell = cell_in_column(cells, columns, i);
        sn_value *failure = encode_cell(out, style, cell, style.separator);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

sn_value *table_encode_added(buffer *out, table_style style, values added) {
    for (size_t i = 0; i < added.count; i++) {
        char ending = style.separator;
        if (i + 1 == added.count)
            ending = '\n';
        sn_value *failure = encode_cell(out, style, added.items[i], ending);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

sn_value *table_encode_header(buffer *out, table_style style, const sn_value *columns,
                              const sn_value *added_names) {
    for (size_t i = 0; i < columns->length; i++) {
        sn_value *failure = encode_cell(out, style, columns->items[i], style.separator);
        if (failure != NULL)
            return failure;
    }
    return table_encode_added(out, style, items_of(added_names));
}

void table_write_row(FILE *out, table_style style, const encoded_row *row, size_t column_count) {
    fwrite(row->bytes, 1, row->input_size, out);
    for (size_t i = row->input_cells; i < column_count; i++)
        fputc(style.separator, out);
    fwrite(row->bytes + row->input_size, 1, row->size - row->input_size, out);
}
