/* Files of rows: read as people save them, and written whole or not at all. */
#ifndef SN_IO_DATASET_H
#define SN_IO_DATASET_H

#include "os/scratch.h"
#include "value/value.h"
#include <stdio.h>

enum { MAX_ROW_BYTES = 64 << 20, MAX_COLUMNS = 1 << 16 };

typedef enum { FORMAT_UNKNOWN, FORMAT_CSV, FORMAT_TSV, FORMAT_JSONL, FORMAT_JSON } file_format;
file_format format_of(const char *path); /* by its extension */

typedef struct {
    void (*say)(void *data, const char *message); /* may be NULL */
    void *data;
} listener;
void notify(listener l, const char *format, ...) __attribute__((format(printf, 2, 3)));

const char *after_spaces(const char *text); /* no-break spaces too */
/* The place of `name` in a tuple, else of one that differs from it only in case, spaces,
 * underscores and hyphens, else the tuple's length. */
size_t column_index(const sn_value *names, const sn_value *name);
/* `name`, or `name` with a suffix, so that it was not among `taken`. It then is. */
sn_value *unused_name(table *taken, sn_value *name);

/* ---- Reading ---- */

typedef struct {
    int64_t offset;
    uint64_t line;
} place;

typedef struct {
    /* The caller sets these, and zeroes the rest. */
    const char *path;
    listener listener;
    bool unguard; /* take off the marks that a writer put before formulas */

    FILE *file;  /* UTF-8, and seekable */
    bool marked; /* it had a byte-order mark or another encoding, as spreadsheets save it */
    place at, first_row;
    buffer text;

    sn_value *header; /* a table's: a record of its columns. NULL for JSON. */
    char separator;
    bool padded;          /* a space follows each separator */
    bool told_short;      /* the listener knows of rows that end early */
    int64_t quotes_from;  /* an unclosed quote reached this far: no cell before it spans lines */
    bool array, spanning; /* JSON: the rows are within brackets; they may take several lines */
    bool closed;          /* ... and the last bracket has been read */
} reader;

typedef struct {
    sn_value *cells; /* a record of what could be read; NULL after the last row */
    sn_value *fault; /* why it is malformed, or NULL */
    uint64_t line;
    size_t size;
} file_row;

/* `wanted`, a tuple of column names, helps to find a table's header. `encoding` may be NULL. */
sn_value *reader_open(reader *r, const char *encoding, const sn_value *wanted);
sn_value *reader_next(reader *r, file_row *row); /* fails only if nothing more can be read */
void reader_seek(reader *r, place to);
void reader_close(reader *r);

/* Between the parts of the reader */
sn_value *open_as_utf8(reader *r, const char *encoding);
sn_value *table_start(reader *r, const sn_value *wanted);
sn_value *table_next(reader *r, file_row *row);
sn_value *row_too_large(void);

static inline int peek_byte(reader *r) { return ungetc(getc_unlocked(r->file), r->file); }
static inline bool ends_line(int c) { return c == '\n' || c == '\r' || c == EOF; }
static inline int next_byte(reader *r) {
    int c = getc_unlocked(r->file);
    r->at.offset += c != EOF;
    r->at.line += c == '\n' || (c == '\r' && peek_byte(r) != '\n');
    return c;
}

/* ---- Writing ---- */

sn_value *cell_text(sn_value *value);  /* text as it is, a host value as it prints, else JSON */
bool is_formula(const sn_value *text); /* also after any number of apostrophes */
void buffer_cell(buffer *b, const sn_value *text, char separator, bool guard);

/* Rows come in any order, and wait in scratch files until the last is there. */
typedef struct {
    char *path;
    file_format format;
    bool guard, marked;
    int rows, index;
    uint64_t size;
    buffer text;
} writer;

sn_value *writer_open(writer *w, const char *path, bool guard);
/* `columns` lists the input's columns so far, and may only grow. `added` has an item for each
 * column that the job adds, or NULL for an empty one. */
sn_value *writer_put(writer *w, uint64_t index, const sn_value *columns, sn_value *cells,
                     sn_value *const *added, size_t added_count);
sn_value *writer_finish(writer *w, uint64_t count, const sn_value *columns, const sn_value *added);
void writer_close(writer *w); /* also one that is zeroed */

#endif
