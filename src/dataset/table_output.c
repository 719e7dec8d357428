/* Writing CSV and TSV. */
#include "dataset/table_output.h"
#include "dataset/cell.h"
#include "dataset/columns.h"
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

static bool is_empty_cell(const sn_value *value) {
    return value == NULL || value->kind == SN_NONE || is_zero(value) || is_nan(value);
}

static sn_value *text_for_table(sn_value *value) {
    if (is_container(value) || value->kind == SN_ARRAY)
        return cell_json(value);
    return cell_text(value);
}

/* Appends a value, which may be NULL, as a cell, and then the byte `ending`. */
static sn_value *encode_cell(buffer *out, table_style style, sn_value *value, char ending) {
    if (!is_empty_cell(value)) {
        sn_value *text = text_for_table(value);
        if (failed(text))
            return text;
        table_encode_text(out, style, text);
        release(text);
    }
    buffer_char(out, ending);
    return NULL;
}

sn_value *table_encode_input(buffer *out, table_style style, const sn_value *columns,
                             sn_value *cells) {
    column_finder keys = {.names = sn_keys(cells)};
    sn_value *failure = NULL;
    for (size_t i = 0; i < columns->length && failure == NULL; i++) {
        sn_value *cell = sn_item(cells, finder_exact_index(&keys, columns->items[i], i));
        failure = encode_cell(out, style, cell, style.separator);
    }
    finder_free(&keys);
    return failure;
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
