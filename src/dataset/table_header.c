/* Finding a table's header, and with it the separator.
 *
 * The header is the first row that is not blank. Its separator is the one that shows the most of
 * the likely names, and then the most cells. A later row is the header only if what is above it is
 * a title, which stands_under_title decides. */
#include "dataset/table_header.h"
#include "dataset/columns.h"
#include "dataset/format.h"
#include "value/value.h"
#include <string.h>

enum { MAX_ROWS_SEARCHED = 30, SEPARATOR_COUNT = 4 };

/* What is known of one of the first rows, as one separator splits it. */
typedef struct {
    file_position start;
    table_dialect dialect;
    bool is_malformed;
    bool starts_blank;   /* Its first cell is blank, as in the header that pandas writes. */
    size_t blanks_above; /* The number of blank rows just before it. */
    size_t cell_count;
    size_t width;       /* How many of its cells are not blank. */
    size_t names_found; /* How many of the likely names are among them. */
} row_outline;

/* The first rows that are not blank. */
typedef struct {
    row_outline rows[MAX_ROWS_SEARCHED];
    size_t count;
} table_outline;

/* ---- Outlining the first rows ---- */

/* Whether a space follows each separator of the line that is next. It stays before that line. */
static bool is_line_padded(cell_splitter *splitter) {
    input_file *input = splitter->input;
    file_position start = input->at;
    size_t separators = 0;
    size_t spaces = 0;
    for (int byte = input_next(input); !ends_line(byte); byte = input_next(input)) {
        if (byte != splitter->dialect.separator)
            continue;
        separators++;
        if (input_peek(input) == ' ')
            spaces++;
    }
    splitter_seek(splitter, start);
    return separators > 0 && spaces == separators;
}

static size_t count_names_found(const sn_value *cells, const sn_value *likely_names) {
    column_finder finder = {.names = cells};
    size_t count = 0;
    for (size_t i = 0; i < likely_names->length; i++) {
        if (finder_index(&finder, likely_names->items[i]) < cells->length)
            count++;
    }
    finder_free(&finder);
    return count;
}

/* Reads the next row into `outline`. Returns NULL, or the splitter's failure. */
static sn_value *outline_row(cell_splitter *splitter, const sn_value *likely_names,
                             row_outline *outline) {
    splitter->dialect.padded = is_line_padded(splitter);
    *outline = (row_outline){.start = splitter->input->at, .dialect = splitter->dialect};
    split_row row;
    sn_value *failure = splitter_read_row(splitter, &row);
    if (failure != NULL)
        return failure;

    outline->is_malformed = row.fault != NULL;
    outline->starts_blank = count_filled_cells(&row, 0) == count_filled_cells(&row, 1);
    outline->cell_count = row.cells->length;
    outline->width = count_filled_cells(&row, 0);
    outline->names_found = count_names_found(row.cells, likely_names);
    split_row_free(&row);
    return NULL;
}

/* Fills a zeroed outline with the splitter's separator. Returns NULL, or a failure that must end
 * the job. */
static sn_value *outline_table(cell_splitter *splitter, const sn_value *likely_names,
                               table_outline *outline) {
    size_t blanks = 0;
    while (outline->count < MAX_ROWS_SEARCHED && input_peek(splitter->input) != EOF) {
        row_outline row;
        sn_value *failure = outline_row(splitter, likely_names, &row);
        if (failure != NULL && ends_run(failure))
            return failure;
        if (failure != NULL) {
            /* Perhaps only the separator is wrong. If not, it comes again with the rows. */
            release(failure);
            return NULL;
        }

        if (row.width == 0 && !row.is_malformed) {
            blanks++;
            continue;
        }
        row.blanks_above = blanks;
        outline->rows[outline->count++] = row;
        blanks = 0;
    }
    return NULL;
}

/* ---- Choosing ---- */

/* Whether blank rows set a row off. Those that a file has between any two rows do not count. */
static bool is_set_off(const table_outline *outline, size_t index) {
    size_t blanks = outline->rows[index].blanks_above;
    if (outline->count == 2)
        return blanks > 0;
    for (size_t i = 1; i < outline->count; i++) {
        if (outline->rows[i].blanks_above < blanks)
            return true;
    }
    return false;
}

/* Returns how many of the rows under one have at least as many cells as it has filled. */
static size_t count_full_rows_under(const table_outline *outline, size_t index) {
    size_t count = 0;
    for (size_t i = index + 1; i < outline->count; i++) {
        const row_outline *row = &outline->rows[i];
        if (row->is_malformed || row->cell_count >= outline->rows[index].width)
            count++;
    }
    return count;
}

/* Whether the rows under one bear out its width. One of them will do, but if it has a space after
 * each separator, as a sentence has, most of them must. */
static bool is_borne_out(const table_outline *outline, size_t index) {
    size_t rows_under = outline->count - index - 1;
    size_t full_rows = count_full_rows_under(outline, index);
    if (!outline->rows[index].dialect.padded)
        return full_rows > 0 || rows_under == 0;
    if (rows_under == 0)
        return is_set_off(outline, index);
    return full_rows * 2 > rows_under;
}

static bool is_wider_than_all_above(const table_outline *outline, size_t index) {
    for (size_t i = 0; i < index; i++) {
        if (outline->rows[i].width >= outline->rows[index].width)
            return false;
    }
    return true;
}

/* Whether a row looks like the top of a table of its own, unlike a row of data that happens to hold
 * a column's name. */
static bool starts_table(const table_outline *outline, size_t index) {
    if (!is_set_off(outline, index) && !is_wider_than_all_above(outline, index))
        return false;
    return is_borne_out(outline, index);
}

/* Whether the first row is a title over the second, though it has as many of the likely names. */
static bool is_title_despite_names(const table_outline *outline, const row_outline *first) {
    const row_outline *row = &outline->rows[1];
    if (outline->count == 2 || row->width <= first->width || row->dialect.padded)
        return false;
    if (first->width == 1 && row->blanks_above > 0)
        return true;

    /* Otherwise no row under it may fit the first. */
    if (row->names_found == 0 || count_full_rows_under(outline, 1) < outline->count - 2)
        return false;
    return row->blanks_above > 0 || (first->width == 1 && !first->starts_blank);
}

/* Whether the row at `index`, which is not the first, is the header in place of `best`. That is
 * NULL if there is none so far. */
static bool stands_under_title(const table_outline *outline, size_t index,
                               const row_outline *best) {
    const row_outline *row = &outline->rows[index];
    if (row->is_malformed || !starts_table(outline, index))
        return false;
    if (best == NULL)
        return row->names_found > 0;
    if (row->names_found != best->names_found)
        return row->names_found > best->names_found;
    return index == 1 && is_title_despite_names(outline, best);
}

static bool is_split_better(const row_outline *row, const row_outline *best) {
    if (best == NULL)
        return true;
    if (row->names_found != best->names_found)
        return row->names_found > best->names_found;
    return row->width > best->width;
}

/* Returns the first row as the best separator splits it, or NULL if none can. */
static const row_outline *first_row(const table_outline outlines[static SEPARATOR_COUNT]) {
    const row_outline *best = NULL;
    for (size_t i = 0; i < SEPARATOR_COUNT; i++) {
        const row_outline *row = &outlines[i].rows[0];
        if (outlines[i].count > 0 && !row->is_malformed && is_split_better(row, best))
            best = row;
    }
    return best;
}

/* Returns the header: `first`, which may be NULL, or a row under a title. */
static const row_outline *choose_header(const table_outline outlines[static SEPARATOR_COUNT],
                                        const row_outline *first) {
    const row_outline *best = first;
    for (size_t index = 1; index < MAX_ROWS_SEARCHED; index++) {
        for (size_t i = 0; i < SEPARATOR_COUNT; i++) {
            if (index < outlines[i].count && stands_under_title(&outlines[i], index, best))
                best = &outlines[i].rows[index];
        }
    }
    return best;
}

/* Tells of the first row that has likely names, for a table whose header has none. */
static void tell_of_names_in_data(const input_file *input, const table_outline *outline) {
    for (size_t i = 0; i < outline->count; i++) {
        if (outline->rows[i].names_found == 0)
            continue;
        send_notice(input->listener,
                    "%s: line %llu has a column's name, but is read as data; if it is the header, "
                    "remove what is above it",
                    input->name, (unsigned long long)outline->rows[i].start.line);
        return;
    }
}

/* Fills `header`. Returns NULL or a failure. */
static sn_value *find_header(cell_splitter *splitter, const sn_value *likely_names,
                             row_outline *header) {
    const input_file *input = splitter->input;
    /* The first wins a tie, so it is the one that the file's name suggests. */
    const char *separators = ",;\t|";
    if (format_of(input->name) == FORMAT_TSV)
        separators = "\t,;|";

    table_outline outlines[SEPARATOR_COUNT] = {0};
    file_position start = input->at;
    for (size_t i = 0; i < SEPARATOR_COUNT; i++) {
        splitter->dialect.separator = separators[i];
        splitter_seek(splitter, start);
        sn_value *failure = outline_table(splitter, likely_names, &outlines[i]);
        if (failure != NULL)
            return failure;
    }

    const row_outline *first = first_row(outlines);
    const row_outline *chosen = choose_header(outlines, first);
    if (chosen == NULL)
        return sn_fail(SN_FAULT_VALUE,
                       "%s has no header: its first row is missing, has a quote that is never "
                       "closed, or is over the limit of %d MiB or %d columns",
                       input->name, MAX_ROW_MEBIBYTES, MAX_COLUMNS);
    if (chosen != first)
        send_notice(input->listener,
                    "%s: line %llu is the header, and what is above it is left out", input->name,
                    (unsigned long long)chosen->start.line);
    if (chosen->names_found == 0) {
        size_t separator = (size_t)(strchr(separators, chosen->dialect.separator) - separators);
        tell_of_names_in_data(input, &outlines[separator]);
    }
    *header = *chosen;
    return NULL;
}

/* ---- Reading it ---- */

/* Returns a record with a header's cells as its keys. A name that comes again gets a suffix. */
static sn_value *name_columns(const input_file *input, const sn_value *cells) {
    name_set used = {0};
    sn_value *names = empty_list();
    for (size_t i = 0; i < cells->length && !failed(names); i++) {
        sn_value *cell = cells->items[i];
        sn_value *name = name_set_add_unused(&used, cell);
        if (!failed(name) && name != cell && cell->length > 0)
            send_notice(input->listener, "%s has two columns called %s; the later one reads as %s",
                        input->name, cell->bytes, name->bytes);
        names = list_append(names, name);
    }
    name_set_free(&used);

    /* Only the keys matter, so the names serve as the items too. */
    return record_of(retain(names), names);
}

sn_value *read_table_header(cell_splitter *splitter, const sn_value *likely_names) {
    row_outline found = {0};
    sn_value *failure = find_header(splitter, likely_names, &found);
    if (failure != NULL)
        return failure;

    splitter->dialect = found.dialect;
    splitter_seek(splitter, found.start);
    split_row row;
    failure = splitter_read_row(splitter, &row);
    if (failure != NULL)
        return failure;

    /* The row was sound when it was outlined, so a fault means that the file has changed. */
    sn_value *header = retain(row.fault);
    if (header == NULL)
        header = name_columns(splitter->input, row.cells);
    split_row_free(&row);
    return header;
}
