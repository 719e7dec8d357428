/* libFuzzer target: any bytes as a file of rows, and each cell as each type. A table that was read
 * is written again, and must then read as the same cells. */
#include "dataset/conform.h"
#include "dataset/reader.h"
#include "dataset/table_output.h"
#include "value/type.h"
#include <stdlib.h>
#include <unistd.h>

/* The first byte of an input chooses the file's name, and whether to take guards off formulas. */
enum { INPUT_NAMES = 5, OUTPUT_NAME = INPUT_NAMES, UNGUARD_BIT = 128, MAX_PATH_SIZE = 64 };
static const char *const names[] = {"rows.csv",  "rows.tsv", "rows.jsonl",
                                    "rows.json", "rows",     "out.csv"};

static char folder[] = "/tmp/sennit-fuzz-XXXXXX";
static char paths[COUNT_OF(names)][MAX_PATH_SIZE];
static sn_value *types;
static sn_value *likely_names;

static void remove_files(void) {
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        unlink(paths[i]);
    rmdir(folder);
}

static void set_up(void) {
    if (mkdtemp(folder) == NULL)
        abort();
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        snprintf(paths[i], sizeof paths[i], "%s/%s", folder, names[i]);
    atexit(remove_files);

    likely_names = sn_build("(ss)", "text", "id");
    sn_type *list = type_list(sn_type_new(SN_TYPE_OPTIONAL, TYPE_INT));
    sn_type *array = type_array(TYPE_FLOAT, (size_t[]){2}, 1);
    types = sn_build("(vvvvvv{s:v, s:(vv)})", TYPE_TEXT, TYPE_INT, TYPE_FLOAT, TYPE_BOOL, list,
                     array, "text", TYPE_TEXT, "id", TYPE_INT, TYPE_ANY);
}

static void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "w");
    if (file == NULL)
        abort();
    fwrite(bytes, 1, size, file);
    fclose(file);
}

static void check_round_trip(const sn_value *texts) {
    buffer csv = {0};
    buffer_string(&csv, "text,id\n");
    for (size_t i = 0; i < texts->length; i++) {
        table_encode_text(&csv, (table_style){.separator = ',', .guard = true}, texts->items[i]);
        buffer_string(&csv, ",1\n");
    }
    write_file(paths[OUTPUT_NAME], csv.bytes, csv.size);
    buffer_free(&csv);

    dataset_reader reader;
    reader_options options = {
        .path = paths[OUTPUT_NAME], .likely_names = likely_names, .unguard = true};
    if (reader_open(&reader, &options) != NULL)
        abort();
    for (size_t i = 0; i < texts->length; i++) {
        file_row row;
        if (reader_next(&reader, &row) != NULL || row.fault != NULL)
            abort();
        if (!sn_equal(row.cells->items[0], texts->items[i]))
            abort();
        release(row.cells);
    }
    reader_close(&reader);
}

/* Reads each cell of each row as each type, and returns a list of the cells that are text. */
static sn_value *read_all_cells(dataset_reader *reader) {
    sn_value *texts = empty_list();
    for (;;) {
        file_row row;
        release(reader_next(reader, &row));
        if (row.cells == NULL)
            return texts;
        for (size_t i = 0; i < row.cells->length; i++) {
            sn_value *cell = row.cells->items[i];
            for (size_t j = 0; j < types->length; j++)
                release(conform_cell(types->items[j], cell));
            if (cell->kind == SN_TEXT)
                texts = list_append(texts, retain(cell));
        }
        release(row.cells);
        release(row.fault);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (types == NULL)
        set_up();
    if (size == 0)
        return 0;
    reader_options options = {.path = paths[data[0] % INPUT_NAMES],
                              .likely_names = likely_names,
                              .unguard = (data[0] & UNGUARD_BIT) != 0};
    write_file(options.path, data + 1, size - 1);

    dataset_reader reader;
    sn_value *failure = reader_open(&reader, &options);
    if (failure == NULL) {
        sn_value *texts = read_all_cells(&reader);
        check_round_trip(texts);
        release(texts);
    }
    release(failure);
    reader_close(&reader);
    return 0;
}
