/* Finding a table's header, and with it the separator.
 *
 * A file's name does not settle its separator, and a title may stand above its header. So the first
 * rows are read with each separator in turn. The header is the row that has the most of the likely
 * names. Among equals it is the widest, and then the first. */
#include "dataset/table_header.h"
#include "dataset/columns.h"
#include "dataset/format.h"
#include "value/value.h"

enum { MAX_ROWS_SEARCHED = 30 };

/* A row that may be the header. */
typedef struct {
    sn_value *cells;    /* A list of texts, or NULL while there is no such row. */
    size_t width;       /* How many of them are not blank. */
    size_t names_found; /* How many of the likely names are among them. */
    table_dialect dialect;
    bool under_title; /* Some row above it is not blank. */
    uint64_t line;
    file_position end;
} header_candidate;

/* What the search has passed with the separator that it is trying. */
typedef struct {
    size_t greatest_width;
    bool last_is_blank;
} rows_above;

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
    size_t count = 0;
    for (size_t i = 0; i < likely_names->length; i++) {
        if (has_column(cells, likely_names->items[i]))
            count++;
    }
    return count;
}

static bool may_be_header(const header_candidate *row, const rows_above *above) {
    if (row->width == 0)
        return false;
    if (!row->under_title)
        return true;
    /* Lone cells and then a blank row are a title, whatever names the next row has. */
    if (above->last_is_blank && above->greatest_width == 1)
        return true;
    /* A row of data may happen to hold a column's name. But it does not follow a blank row, and is
     * no wider than all those above it. */
    return row->names_found > 0 && (above->last_is_blank || row->width > above->greatest_width);
}

static bool is_better(const header_candidate *row, const header_candidate *best) {
    if (best->cells == NULL)
        return true;
    if (row->names_found != best->names_found)
        return row->names_found > best->names_found;
    return row->width > best->width;
}

/* Reads the next row, and makes it `best` if it is. Returns NULL, or the splitter's failure. */
static sn_value *consider_row(cell_splitter *splitter, const sn_value *likely_names,
                              rows_above *above, header_candidate *best) {
    uint64_t line = splitter->input->at.line;
    splitter->dialect.padded = is_line_padded(splitter);
    split_row row;
    sn_value *failure = splitter_read_row(splitter, &row);
    if (failure != NULL)
        return failure;

    header_candidate candidate = {
        .cells = row.cells,
        .width = count_filled_cells(&row, 0),
        .names_found = count_names_found(row.cells, likely_names),
        .dialect = splitter->dialect,
        .under_title = above->greatest_width > 0,
        .line = line,
        .end = splitter->input->at,
    };
    if (row.fault == NULL && may_be_header(&candidate, above) && is_better(&candidate, best)) {
        release(best->cells);
        retain(candidate.cells);
        *best = candidate;
    }

    above->last_is_blank = candidate.width == 0;
    above->greatest_width = max_size(above->greatest_width, candidate.width);
    split_row_free(&row);
    return NULL;
}

/* Considers the first rows with the splitter's separator. Returns NULL, or a failure that must end
 * the job. */
static sn_value *search_rows(cell_splitter *splitter, const sn_value *likely_names,
                             header_candidate *best) {
    rows_above above = {0};
    for (int i = 0; i < MAX_ROWS_SEARCHED && input_peek(splitter->input) != EOF; i++) {
        sn_value *failure = consider_row(splitter, likely_names, &above, best);
        if (failure == NULL)
            continue;
        if (ends_run(failure))
            return failure;
        /* Perhaps only the separator is wrong. If not, the failure comes again with the rows. */
        release(failure);
        break;
    }
    return NULL;
}

/* Fills the zeroed `best`, whose cells the caller releases in any case. Returns NULL or a failure.
 */
static sn_value *search_separators(cell_splitter *splitter, const sn_value *likely_names,
                                   header_candidate *best) {
    /* The first wins a tie, so it is the one that the file's name suggests. */
    const char *separators = ",;\t|";
    if (format_of(splitter->input->name) == FORMAT_TSV)
        separators = "\t,;|";

    file_position start = splitter->input->at;
    for (const char *separator = separators; *separator != '\0'; separator++) {
        splitter->dialect.separator = *separator;
        splitter_seek(splitter, start);
        sn_value *failure = search_rows(splitter, likely_names, best);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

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
    const input_file *input = splitter->input;
    header_candidate best = {0};
    sn_value *failure = search_separators(splitter, likely_names, &best);
    if (failure != NULL) {
        release(best.cells);
        return failure;
    }
    if (best.cells == NULL)
        return sn_fail(SN_FAULT_VALUE,
                       "%s has no row that names its columns, within the limit of %d MiB and %d "
                       "columns",
                       input->name, MAX_ROW_MEBIBYTES, MAX_COLUMNS);

    splitter->dialect = best.dialect;
    splitter_seek(splitter, best.end);
    if (best.under_title)
        send_notice(input->listener,
                    "%s: line %llu is the header, and what is above it is left out", input->name,
                    (unsigned long long)best.line);

    sn_value *header = name_columns(input, best.cells);
    release(best.cells);
    return header;
}
