/* Names of columns, and the reader's entry: it tells a table from JSON, and splits JSON into rows.
 */
#include "base/unicode.h"
#include "dataset/dataset.h"
#include <errno.h>
#include <string.h>
#include <strings.h>

file_format format_of(const char *path) {
    static const struct {
        const char *extension;
        file_format format;
    } known[] = {{".csv", FORMAT_CSV},     {".tsv", FORMAT_TSV},      {".tab", FORMAT_TSV},
                 {".jsonl", FORMAT_JSONL}, {".ndjson", FORMAT_JSONL}, {".json", FORMAT_JSON}};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < sizeof known / sizeof *known; i++)
        if (!strcasecmp(extension, known[i].extension))
            return known[i].format;
    return FORMAT_UNKNOWN;
}

void notify(listener l, const char *format, ...) {
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    message[utf8_valid_prefix(message, strlen(message))] = '\0';
    if (l.say)
        l.say(l.data, message);
}

const char *after_spaces(const char *text) {
    while (!strncmp(text += strspn(text, " \t\r\n"), "\xc2\xa0", 2))
        text += 2;
    return text;
}

/* The next byte of a name that counts in a loose comparison; 0 at its end. */
static int next_letter(const char **name) {
    while (*(*name = after_spaces(*name)) == '_' || **name == '-')
        ++*name;
    int c = (unsigned char)*(*name)++;
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool alike(const char *a, const char *b) {
    int x, y;
    do
        x = next_letter(&a), y = next_letter(&b);
    while (x && x == y);
    return x == y;
}

size_t column_index(const sn_value *names, const sn_value *name) {
    size_t i = 0;
    while (i < names->length && !sn_equal(names->items[i], name))
        i++;
    for (size_t j = 0; i == names->length && j < names->length; j++)
        if (name->kind == SN_TEXT && alike(sn_as_text(names->items[j]), sn_as_text(name)))
            return j;
    return i;
}

sn_value *unused_name(table *taken, sn_value *name) {
    /* A name's item is the last suffix that it took, so that many equal names stay linear. */
    uintptr_t suffix = (uintptr_t)table_get(taken, name);
    sn_value *fresh = retain(name);
    while (!failed(fresh) && table_get(taken, fresh)) {
        buffer b = {0};
        buffer_printf(&b, "%s_%zu", sn_as_text(name), (size_t)++suffix);
        fresh = releasing(fresh, buffer_finish(&b));
    }
    void **slot = failed(fresh) ? NULL : table_slot(taken, fresh);
    if (slot)
        *slot = (void *)1;
    if (slot && suffix && (slot = table_slot(taken, name)))
        *slot = (void *)suffix;
    return slot ? fresh : releasing(fresh, out_of_memory());
}

sn_value *row_too_large(void) {
    return sn_fail(SN_FAULT_VALUE, "the row is over the limit of %d MiB or %d columns",
                   MAX_ROW_BYTES >> 20, MAX_COLUMNS);
}

/* ---- JSON ---- */

static int skip_any(reader *r, const char *bytes) {
    int c;
    while ((c = peek_byte(r)) > 0 && strchr(bytes, c))
        next_byte(r);
    return c;
}

/* Gathers a line or, where rows span lines, a value. The parser finds what is wrong with it. */
static void gather_json(reader *r) {
    bool quoted = false, escaped = false;
    int64_t depth = 0;
    for (int c; (c = next_byte(r)) != EOF;) {
        if (ends_line(c) && (!r->spanning || !depth))
            return;
        if (r->text.size <= MAX_ROW_BYTES)
            buffer_char(&r->text, (char)c);
        if (quoted) {
            quoted = !ends_line(c) && (escaped || c != '"');
            escaped = !escaped && c == '\\';
        } else {
            quoted = c == '"';
            depth += (c == '{' || c == '[') - (c == '}' || c == ']');
        }
        if (r->spanning && !quoted && depth <= 0 && strchr("}],", c))
            return;
        if (r->array && !quoted && !depth && strchr("],", peek_byte(r)))
            return;
    }
}

static sn_value *json_next(reader *r, file_row *row) {
    int c = skip_any(r, r->spanning ? ", \t\r\n" : " \t\r\n");
    while (r->array && c == (r->closed ? '[' : ']')) {
        r->closed = !r->closed;
        next_byte(r);
        c = skip_any(r, ", \t\r\n");
    }
    if (c == EOF && (!r->array || r->closed))
        return sn_none();
    row->line = r->at.line;
    r->closed |= c == EOF;
    r->text.size = 0;
    gather_json(r);
    sn_value *value = r->text.exhausted ? out_of_memory()
                      : c == EOF ? sn_fail(SN_FAULT_VALUE, "the file ends before its closing ]")
                      : r->text.size > MAX_ROW_BYTES ? row_too_large()
                                                     : sn_from_json(r->text.bytes, r->text.size);
    if (value->kind != SN_RECORD && !failed(value))
        value = releasing(value, sn_fail(SN_FAULT_VALUE, "the row is not a JSON object"));
    const char *column = strstr(sn_failure_message(value), "JSON at line 1, column");
    if (column && !r->spanning) /* the parser saw one line, and the caller knows which */
        value =
            releasing(value, sn_fail(SN_FAULT_VALUE, "invalid JSON at%s", strchr(column, ',') + 1));
    if (failed(value))
        row->fault = value;
    row->cells = failed(value) ? empty_record() : value;
    return sn_none();
}

static void json_start(reader *r) {
    r->array = skip_any(r, " \t\r\n") == '[';
    place first = r->at;
    next_byte(r);
    r->spanning = r->array || ends_line(skip_any(r, " \t")) || format_of(r->path) == FORMAT_JSON;
    first.offset += r->array;
    r->first_row = first;
}

/* ---- Any format ---- */

void reader_seek(reader *r, place to) {
    fseeko(r->file, to.offset, SEEK_SET);
    r->at = to;
    r->closed = false;
    r->quotes_from = 0;
}

sn_value *reader_open(reader *r, const char *encoding, const sn_value *wanted) {
    sn_value *done = open_as_utf8(r, encoding);
    if (failed(done))
        return done;
    place start = r->at;
    int c = skip_any(r, " \t\r\n");
    if (c == EOF)
        return sn_fail(SN_FAULT_VALUE, "%s is empty", r->path);
    file_format format = format_of(r->path);
    reader_seek(r, start);
    if (format >= FORMAT_JSONL || (!format && (c == '{' || c == '[')))
        json_start(r);
    else
        done = table_start(r, wanted);
    reader_seek(r, r->first_row);
    return done;
}

sn_value *reader_next(reader *r, file_row *row) {
    *row = (file_row){0};
    int64_t from = r->at.offset;
    sn_value *done = r->header ? table_next(r, row) : json_next(r, row);
    row->size = (size_t)(r->at.offset - from);
    if (ferror(r->file))
        done =
            releasing(done, sn_fail(SN_FAULT_IO, "cannot read %s: %s", r->path, strerror(errno)));
    if (!failed(done) && (failed(row->cells) || (row->fault && ends_run(row->fault))))
        done = out_of_memory();
    if (failed(done)) {
        release(row->cells);
        release(row->fault);
        *row = (file_row){0};
    }
    return done;
}

void reader_close(reader *r) {
    if (r->file)
        fclose(r->file);
    release(r->header);
    buffer_free(&r->text);
}
