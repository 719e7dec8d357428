/* libFuzzer target: any bytes as a file of rows, and each cell as each type. A table that was read
 * is written again, and must then read as the same cells. */
#include "job/rows.h"
#include "value/type.h"
#include <stdlib.h>
#include <unistd.h>

static char folder[] = "/tmp/sennit-fuzz-XXXXXX";
static const char *const names[] = {"rows.csv",  "rows.tsv", "rows.jsonl",
                                    "rows.json", "rows",     "out.csv"};
enum { INPUTS = 5 };
static char paths[INPUTS + 1][64];
static sn_value *types, *wanted;

static void remove_files(void) {
    for (size_t i = 0; i <= INPUTS; i++)
        unlink(paths[i]);
    rmdir(folder);
}

static void set_up(void) {
    if (!mkdtemp(folder))
        abort();
    for (size_t i = 0; i <= INPUTS; i++)
        snprintf(paths[i], sizeof *paths, "%s/%s", folder, names[i]);
    atexit(remove_files);
    wanted = sn_build("(ss)", "text", "id");
    types = sn_build("(vvvvvv{s:v, s:(vv)})", TYPE_TEXT, TYPE_INT, TYPE_FLOAT, TYPE_BOOL,
                     type_list(sn_type_new(SN_TYPE_OPTIONAL, TYPE_INT)),
                     type_array(TYPE_FLOAT, (size_t[]){2}, 1), "text", TYPE_TEXT, "id", TYPE_INT,
                     TYPE_ANY);
}

static void check_round_trip(const sn_value *cells) {
    buffer b = {0};
    buffer_string(&b, "text,id\n");
    for (size_t i = 0; i < cells->length; i++) {
        buffer_cell(&b, cells->items[i], ',', true);
        buffer_string(&b, ",1\n");
    }
    FILE *file = fopen(paths[INPUTS], "w");
    fwrite(b.bytes, 1, b.size, file);
    fclose(file);
    buffer_free(&b);
    reader r = {paths[INPUTS], .unguard = true};
    if (failed(reader_open(&r, NULL, wanted)))
        abort();
    for (size_t i = 0; i < cells->length; i++) {
        file_row row;
        if (failed(reader_next(&r, &row)) || row.fault ||
            !sn_equal(row.cells->items[0], cells->items[i]))
            abort();
        release(row.cells);
    }
    reader_close(&r);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!types)
        set_up();
    if (!size)
        return 0;
    reader r = {paths[data[0] % INPUTS], .unguard = data[0] & 128};
    FILE *file = fopen(r.path, "w");
    fwrite(data + 1, 1, size - 1, file);
    fclose(file);
    sn_value *done = reader_open(&r, NULL, wanted), *texts = empty_list();
    for (file_row row; !failed(done) && !failed(done = reader_next(&r, &row)) && row.cells;) {
        for (size_t i = 0; i < row.cells->length; i++) {
            sn_value *cell = row.cells->items[i];
            for (size_t j = 0; j < types->length; j++)
                release(conformed(types->items[j], cell));
            if (cell->kind == SN_TEXT)
                texts = list_append(texts, retain(cell));
        }
        release(row.cells);
        release(row.fault);
    }
    check_round_trip(texts);
    release(texts);
    release(done);
    reader_close(&r);
    return 0;
}
