/* Reading and writing the table row_names. */
#include "journal/saved_names.h"
#include <stdlib.h>

static int compare_lines(const void *first, const void *second) {
    const saved_name *one = first;
    const saved_name *other = second;
    return (one->name > other->name) - (one->name < other->name);
}

/* ---- Reading ---- */

saved_name saved_name_find(journal *self, statement_name by, uint64_t key, sn_value **failure) {
    saved_name found = {0};
    if (self->db == NULL || *failure != NULL)
        return found;

    sqlite3_stmt *query = self->statements[by];
    sqlite3_bind_int64(query, NAME_KEY, (int64_t)key);
    int status = sqlite3_step(query);
    if (status == SQLITE_ROW) {
        found.name = (uint64_t)sqlite3_column_int64(query, SAVED_NAME);
        found.cells = (uint64_t)sqlite3_column_int64(query, SAVED_CELLS);
        found.inputs = (uint64_t)sqlite3_column_int64(query, SAVED_INPUTS);
        found.place = (uint64_t)sqlite3_column_int64(query, SAVED_PLACE);
    } else if (status != SQLITE_DONE) {
        *failure = journal_failure(self, SN_FAULT_STOPPED, "read");
    }
    sqlite3_reset(query);
    return found;
}

static int compare_pointers_to_lines(const void *first, const void *second) {
    return compare_lines(*(const void *const *)first, *(const void *const *)second);
}

sn_value *saved_names_find(journal *self, saved_name *lines, size_t count) {
    saved_name **by_name = (saved_name **)mem_alloc(count * sizeof *by_name);
    if (by_name == NULL)
        return out_of_memory();
    for (size_t i = 0; i < count; i++)
        by_name[i] = &lines[i];
    qsort((void *)by_name, count, sizeof *by_name, compare_pointers_to_lines);

    sn_value *failure = NULL;
    for (size_t i = 0; i < count; i++) {
        saved_name *line = by_name[i];
        saved_name found = saved_name_find(self, NAME_BY_NAME, line->name, &failure);
        if (found.cells != line->cells)
            found = saved_name_find(self, NAME_BY_CELLS, line->cells, &failure);
        *line = found;
    }
    mem_free((void *)by_name);
    return failure;
}

/* ---- Writing ---- */

/* Takes a key from the name that has it. Few have, and an update costs far more than a query. */
static bool forget_inputs(journal *self, uint64_t inputs_key) {
    sn_value *failure = NULL;
    bool is_held = saved_name_find(self, NAME_BY_INPUTS, inputs_key, &failure).name != 0;
    if (failure != NULL) {
        release(failure);
        return false;
    }
    if (!is_held)
        return true;

    sqlite3_stmt *forget = self->statements[FORGET_INPUTS];
    sqlite3_bind_int64(forget, NAME_KEY, (int64_t)inputs_key);
    return sql_run(forget);
}

static bool write_line(journal *self, const saved_name *line) {
    if (!forget_inputs(self, line->inputs))
        return false;

    sqlite3_stmt *save = self->statements[SAVE_NAME];
    sqlite3_bind_int64(save, SAVE_ROW_NAME, (int64_t)line->name);
    sqlite3_bind_int64(save, SAVE_CELLS, (int64_t)line->cells);
    sqlite3_bind_int64(save, SAVE_INPUTS, (int64_t)line->inputs);
    sqlite3_bind_int64(save, SAVE_PLACE, (int64_t)line->place);
    return sql_run(save);
}

bool saved_names_write(journal *self, saved_name *lines, size_t count) {
    if (count == 0)
        return true;
    qsort(lines, count, sizeof *lines, compare_lines);

    journal_end_reading(self);
    if (!sql_run(self->statements[BEGIN_WRITING]))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!write_line(self, &lines[i]))
            return false;
    }
    return sql_run(self->statements[COMMIT]);
}
