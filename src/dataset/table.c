/* CSV and TSV: cells, rows, and finding the separator and the header. */
#include "dataset/dataset.h"
#include <string.h>

enum { HEADER_SEARCH = 30 }; /* rows, within which the header must come */

/* ---- Cells as a spreadsheet takes them ---- */

static bool is_signed_number(const sn_value *text) {
    const char *digits = text->bytes + 1, *end = digits + strspn(digits, "0123456789.,");
    if (end > digits && (*end == 'e' || *end == 'E'))
        end += 1 + (end[1] == '-' || end[1] == '+'), end += strspn(end, "0123456789");
    return strchr("+-", *text->bytes) && end == text->bytes + text->length;
}

/* Apostrophes count, so that taking off the mark always gives the text back. */
bool is_formula(const sn_value *text) {
    char first = text->bytes[strspn(text->bytes, "' \t\r\n")];
    return first && strchr("=+-@", first) && !is_signed_number(text);
}

void buffer_cell(buffer *b, const sn_value *text, char separator, bool guard) {
    /* A spreadsheet may split at a semicolon or a tab whatever the file's name says. */
    bool quoted = strcspn(text->bytes, separator == ',' ? "\",;\t\r\n" : "\"\t\r\n") < text->length;
    buffer_string(b, quoted ? "\"" : "");
    buffer_string(b, guard && is_formula(text) ? "'" : "");
    const char *at = text->bytes, *end = at + text->length;
    for (const char *quote; (quote = memchr(at, '"', (size_t)(end - at))); at = quote + 1) {
        buffer_add(b, at, (size_t)(quote - at));
        buffer_string(b, "\"\"");
    }
    buffer_add(b, at, (size_t)(end - at));
    buffer_string(b, quoted ? "\"" : "");
}

/* ---- Rows ---- */

typedef enum { CELL_WHOLE, CELL_STRAY_QUOTE, CELL_UNCLOSED } cell_end;

static bool at_cell_end(reader *r) {
    return peek_byte(r) == r->separator || ends_line(peek_byte(r));
}

static cell_end read_quoted(reader *r, int64_t limit) {
    uint64_t line = r->at.line;
    next_byte(r);
    for (int c; (c = next_byte(r)) != '"' || (peek_byte(r) == '"' && next_byte(r));) {
        if (c == EOF || r->at.offset > limit || (ends_line(c) && r->at.offset < r->quotes_from))
            return CELL_UNCLOSED;
        buffer_char(&r->text, (char)c);
    }
    while (peek_byte(r) == ' ')
        next_byte(r);
    return at_cell_end(r) ? CELL_WHOLE : line == r->at.line ? CELL_STRAY_QUOTE : CELL_UNCLOSED;
}

/* Gives a cell's text, and the byte that ended it. */
static sn_value *read_cell(reader *r, int64_t limit, int *end) {
    while (r->padded && peek_byte(r) == ' ')
        next_byte(r);
    r->text.size = 0;
    place start = r->at;
    int64_t quotes_from = r->quotes_from;
    cell_end how = peek_byte(r) == '"' ? read_quoted(r, limit) : CELL_WHOLE;
    if (how == CELL_UNCLOSED && r->at.offset > limit && r->at.line > start.line)
        return sn_fail(SN_FAULT_IO, "%s, line %llu: a quoted cell runs past the limit of %d MiB",
                       r->path, (unsigned long long)start.line, MAX_ROW_BYTES >> 20);
    if (how != CELL_WHOLE) { /* read it again, as plain text */
        quotes_from = r->at.offset > quotes_from ? r->at.offset : quotes_from;
        reader_seek(r, start);
        r->quotes_from = quotes_from;
        r->text.size = 0;
    }
    if (how == CELL_UNCLOSED)
        return sn_fail(SN_FAULT_VALUE, "a quote is opened and never closed");
    while (!ends_line(*end = next_byte(r)) && *end != r->separator && r->at.offset <= limit)
        buffer_char(&r->text, (char)*end);
    if (r->at.offset > limit)
        return row_too_large();
    return r->text.exhausted ? out_of_memory()
                             : sn_text(r->text.size ? r->text.bytes : "", r->text.size);
}

/* A list of one row's cells. A malformed row gives those before its fault, and ends with the line.
 */
static sn_value *read_cells(reader *r, sn_value **fault) {
    int64_t limit = r->at.offset + MAX_ROW_BYTES;
    sn_value *cells = empty_list();
    int end = (unsigned char)r->separator;
    while (end == r->separator && !*fault) {
        sn_value *cell = cells->length < MAX_COLUMNS ? read_cell(r, limit, &end) : row_too_large();
        if (r->unguard && *sn_as_text(cell) == '\'' && is_formula(cell))
            cell = releasing(cell, text_trusted(cell->bytes + 1, cell->length - 1));
        if (failed(cell))
            *fault = cell;
        else if (failed(cells = list_append(cells, cell)))
            return cells;
    }
    while (!ends_line(end))
        end = next_byte(r);
    if (end == '\r' && peek_byte(r) == '\n')
        next_byte(r);
    if (*fault && sn_failure_fault(*fault) != SN_FAULT_VALUE)
        return releasing(cells, retain(*fault));
    return cells;
}

/* How many cells, from `from` on, hold more than spaces. */
static size_t filled(const sn_value *cells, size_t from) {
    size_t count = 0;
    for (size_t i = from; i < cells->length; i++)
        count +=
            after_spaces(cells->items[i]->bytes) < cells->items[i]->bytes + cells->items[i]->length;
    return count;
}

sn_value *table_next(reader *r, file_row *row) {
    sn_value *cells = NULL;
    do {
        release(cells);
        if (peek_byte(r) == EOF)
            return sn_none();
        row->line = r->at.line;
        if (failed(cells = read_cells(r, &row->fault)))
            return cells;
    } while (!row->fault && !filled(cells, 0));
    size_t width = r->header->length;
    if (!row->fault && filled(cells, width))
        row->fault = sn_fail(SN_FAULT_VALUE,
                             "the row has %zu cells and the header %zu; put "
                             "quotes around text that holds the separator",
                             cells->length, width);
    if (!row->fault && cells->length < width && !r->told_short && (r->told_short = true))
        notify(r->listener, "%s has rows with fewer cells than the header, first on line %llu",
               r->path, (unsigned long long)row->line);
    sn_value *record = container_new(r->header, width);
    for (size_t i = 0; record && i < width; i++)
        record->items[i] = i < cells->length ? retain(cells->items[i]) : sn_none();
    row->cells = record ? container_seal(record) : out_of_memory();
    return releasing(cells, sn_none());
}

/* ---- The header ---- */

typedef struct {
    sn_value *cells;
    size_t found; /* of the wanted names */
    char separator;
    bool padded, titled;
    place start, end;
} candidate;

/* Whether a space follows each separator of the row that comes next. */
static bool is_padded(reader *r) {
    size_t separators = 0, spaces = 0;
    for (int c; !ends_line(c = next_byte(r));) {
        separators += c == r->separator;
        spaces += c == r->separator && peek_byte(r) == ' ';
    }
    return separators && spaces == separators;
}

/* A row under a title must follow a blank one or be wider than all above, so that a row of data
 * that happens to hold a column's name is not taken for the header. */
static sn_value *search_header(reader *r, const sn_value *wanted, candidate *best) {
    size_t widest = 0;
    bool after_blank = true;
    for (int i = 0; i < HEADER_SEARCH && peek_byte(r) != EOF; i++) {
        sn_value *fault = NULL;
        place start = r->at;
        r->padded = is_padded(r);
        reader_seek(r, start);
        sn_value *cells = read_cells(r, &fault);
        if (failed(cells)) /* perhaps only for the wrong separator; else reading will tell */
            return releasing(fault, ends_run(cells) ? cells : releasing(cells, sn_none()));
        size_t width = filled(cells, 0), found = 0;
        for (size_t j = 0; j < wanted->length; j++)
            found += column_index(cells, wanted->items[j]) < cells->length;
        bool may_be =
            !fault && width &&
            (!widest || (found && (after_blank || width > widest)) || (after_blank && widest == 1));
        if (may_be && (!best->cells || found > best->found ||
                       (found == best->found && width > filled(best->cells, 0)))) {
            release(best->cells);
            *best =
                (candidate){retain(cells), found, r->separator, r->padded, widest, start, r->at};
        }
        after_blank = !width;
        widest = width > widest ? width : widest;
        release(fault);
        release(cells);
    }
    return sn_none();
}

/* A record with the header's cells as its keys, made different. */
static sn_value *name_columns(reader *r, const sn_value *cells) {
    table taken = {0};
    sn_value *names = empty_list();
    for (size_t i = 0; i < cells->length && !failed(names); i++) {
        sn_value *cell = cells->items[i], *name = unused_name(&taken, cell);
        if (name != cell && cell->length && !failed(name))
            notify(r->listener, "%s has two columns called %s; the later one reads as %s", r->path,
                   cell->bytes, name->bytes);
        names = list_append(names, name);
    }
    table_free(&taken, NULL);
    if (failed(names))
        return names;
    sn_value *keys = sn_tuple(names->items, names->length);
    return releasing(names, releasing(keys, sn_record(keys, names->items)));
}

sn_value *table_start(reader *r, const sn_value *wanted) {
    place start = r->at;
    candidate best = {0};
    sn_value *done = sn_none();
    for (const char *s = format_of(r->path) == FORMAT_TSV ? "\t,;|" : ",;\t|"; *s && !failed(done);
         s++) {
        r->separator = *s;
        reader_seek(r, start);
        done = search_header(r, wanted, &best);
    }
    if (!failed(done) && !best.cells)
        done = sn_fail(SN_FAULT_VALUE,
                       "%s has no row that names its columns, within the limit of "
                       "%d MiB and %d columns",
                       r->path, MAX_ROW_BYTES >> 20, MAX_COLUMNS);
    if (failed(done))
        return releasing(best.cells, done);
    r->separator = best.separator;
    r->first_row = best.end;
    r->padded = best.padded;
    if (best.titled)
        notify(r->listener, "%s: line %llu is the header, and what is above it is left out",
               r->path, (unsigned long long)best.start.line);
    r->header = name_columns(r, best.cells);
    return releasing(best.cells, failed(r->header) ? retain(r->header) : done);
}
