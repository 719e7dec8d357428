/* The output file. A finished row is appended to one scratch file, and its place is noted in
 * another under its number; the last step copies them out in order. Only then are all the columns
 * known, so a table's rows are padded there, and JSON's added fields get their names there. */
#include "dataset/dataset.h"
#include "value/tree.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    uint64_t offset, size;
    uint64_t input_size, columns; /* the bytes and the cells that come from the input */
} entry;

static char separator_of(const writer *w) {
    return w->format == FORMAT_CSV ? ',' : w->format == FORMAT_TSV ? '\t' : 0;
}

static sn_value *unwritable(sn_fault fault, const char *path) {
    return sn_fail(fault, "cannot write %s: %s", path, strerror(errno));
}

sn_value *writer_open(writer *w, const char *path, bool guard) {
    *w = (writer){.format = format_of(path), .guard = guard, .rows = -1, .index = -1};
    if (!w->format)
        return sn_fail(SN_FAULT_VALUE, "%s must end in .csv, .tsv, .jsonl or .json", path);
    char real[PATH_MAX]; /* a link stays a link */
    struct stat status;
    const char *target = realpath(path, real) ? real : path;
    if (!stat(target, &status) && !S_ISREG(status.st_mode))
        return sn_fail(SN_FAULT_IO, "cannot write %s: it is not an ordinary file", path);
    if (!(w->path = mem_alloc(strlen(target) + 1)))
        return out_of_memory();
    strcpy(w->path, target);
    if ((w->rows = scratch_file(target)) < 0 || (w->index = scratch_file(target)) < 0)
        return unwritable(SN_FAULT_IO, path);
    return sn_none();
}

void writer_close(writer *w) {
    if (w->path && w->rows >= 0)
        close(w->rows);
    if (w->path && w->index >= 0)
        close(w->index);
    mem_free(w->path);
    buffer_free(&w->text);
}

static sn_value *printed(sn_value *leaf, void *unused) {
    (void)unused;
    bool prints = leaf->kind == SN_HOST && class_of(leaf)->format;
    return prints ? class_of(leaf)->format(leaf->object, "", 0, "") : retain(leaf);
}

static sn_value *json_text(sn_value *value) {
    sn_value *plain = value->holds & HOLDS_HOST ? tree_map(value, printed, NULL) : retain(value);
    return releasing(plain, sn_to_json(plain));
}

sn_value *cell_text(sn_value *value) {
    sn_value *plain = printed(value, NULL);
    return plain->kind == SN_TEXT ? plain : releasing(plain, json_text(plain));
}

/* Adds a value as a cell, or as JSON. Does nothing after a failure, which `done` keeps. */
static void add_value(writer *w, sn_value *value, sn_value **done) {
    char separator = separator_of(w);
    if (!value || failed(*done) || (separator && (value->kind == SN_NONE || is_zero(value))))
        return;
    sn_value *text = separator ? cell_text(value) : json_text(value);
    if (failed(text))
        *done = retain(text);
    else if (separator)
        buffer_cell(&w->text, text, separator, w->guard);
    else
        buffer_add(&w->text, text->bytes, text->length);
    release(text);
}

static bool write_at(int fd, const void *bytes, size_t size, uint64_t offset) {
    for (size_t at = 0; at < size;) {
        ssize_t wrote = pwrite(fd, (const char *)bytes + at, size - at, (off_t)(offset + at));
        if (wrote < 0 && errno != EINTR)
            return false;
        at += wrote < 0 ? 0 : (size_t)wrote;
    }
    return true;
}

sn_value *writer_put(writer *w, uint64_t index, const sn_value *columns, sn_value *cells,
                     sn_value *const *added, size_t added_count) {
    char separator = separator_of(w);
    sn_value *done = sn_none(), *keys = sn_keys(cells);
    w->text.size = 0;
    for (size_t i = 0; separator && i < columns->length; i++) {
        bool aligned = i < cells->length && sn_equal(keys->items[i], columns->items[i]);
        add_value(w, aligned ? cells->items[i] : sn_lookup(cells, columns->items[i]), &done);
        buffer_char(&w->text, separator);
    }
    if (!separator) {
        add_value(w, cells, &done);
        w->text.size -= w->text.size > 0; /* the closing brace */
    }
    entry e = {w->size, 0, w->text.size, separator ? columns->length : cells->length};
    for (size_t i = 0; i < added_count; i++) {
        add_value(w, added[i], &done);
        buffer_char(&w->text, separator && i + 1 < added_count ? separator : '\n');
    }
    if (failed(done) || w->text.exhausted)
        return failed(done) ? done : out_of_memory();
    w->size += e.size = w->text.size;
    if (!write_at(w->rows, w->text.bytes, e.size, e.offset) ||
        !write_at(w->index, &e, sizeof e, index * sizeof e))
        return unwritable(SN_FAULT_STOPPED, w->path);
    return done;
}

/* Ends a JSON row, from a line for each added field and one for each name. */
static void copy_fields(FILE *out, const char *at, const char *end, const char *name, bool comma) {
    for (const char *stop; at < end; at = stop + 1, name = strchr(name, '\n') + 1) {
        if ((stop = memchr(at, '\n', (size_t)(end - at))) == at)
            continue;
        fputs(comma ? "," : "", out);
        fwrite(name, 1, strcspn(name, "\n"), out);
        fputc(':', out);
        fwrite(at, 1, (size_t)(stop - at), out);
        comma = true;
    }
    fputc('}', out);
}

/* `w->text` holds the names. */
static bool copy_rows(writer *w, FILE *out, uint64_t count, size_t columns) {
    char separator = separator_of(w), *row = NULL;
    size_t capacity = 0;
    uint64_t i = 0;
    for (entry e; i < count && !ferror(out); i++) {
        if (pread(w->index, &e, sizeof e, (off_t)(i * sizeof e)) != sizeof e ||
            (!mem_reserve(&row, &capacity, e.size, 1) && (errno = ENOMEM)) ||
            pread(w->rows, row, e.size, (off_t)e.offset) != (ssize_t)e.size)
            break;
        fwrite(row, 1, e.input_size, out);
        if (separator) {
            for (size_t j = e.columns; j < columns; j++)
                fputc(separator, out);
            fwrite(row + e.input_size, 1, e.size - e.input_size, out);
        } else {
            copy_fields(out, row + e.input_size, row + e.size, w->text.bytes, e.columns);
            fputs(w->format == FORMAT_JSON && i + 1 < count ? ",\n" : "\n", out);
        }
    }
    mem_free(row);
    return i == count;
}

static bool fill(writer *w, FILE *out, uint64_t count, size_t columns) {
    struct stat older;
    if (!stat(w->path, &older))
        fchmod(fileno(out), older.st_mode & 0777);
    if (separator_of(w)) {
        fputs(w->marked ? "\xef\xbb\xbf" : "", out);
        fwrite(w->text.bytes, 1, w->text.size, out);
    }
    fputs(w->format == FORMAT_JSON ? "[\n" : "", out);
    return copy_rows(w, out, count, columns) &&
           fputs(w->format == FORMAT_JSON ? "]\n" : "", out) >= 0 && !fflush(out) && !ferror(out) &&
           !fsync(fileno(out));
}

sn_value *writer_finish(writer *w, uint64_t count, const sn_value *columns, const sn_value *added) {
    char separator = separator_of(w), draft[PATH_MAX + 32];
    sn_value *done = sn_none();
    w->text.size = 0;
    for (size_t i = 0; separator && i < columns->length; i++) {
        add_value(w, columns->items[i], &done);
        buffer_char(&w->text, separator);
    }
    for (size_t i = 0; i < added->length; i++) {
        add_value(w, added->items[i], &done);
        buffer_char(&w->text, separator && i + 1 < added->length ? separator : '\n');
    }
    if (failed(done) || w->text.exhausted)
        return failed(done) ? done : out_of_memory();
    FILE *out = NULL;
    errno = EEXIST;
    for (unsigned n = 0; !out && errno == EEXIST; n++) {
        snprintf(draft, sizeof draft, "%s.%u.part", w->path, n);
        out = fopen(draft, "wxe");
    }
    if (!out || !fill(w, out, count, columns->length) || rename(draft, w->path))
        done = unwritable(SN_FAULT_STOPPED, w->path);
    if (out && failed(done))
        unlink(draft);
    if (out)
        fclose(out);
    return done;
}
