/* Giving rows their names.
 *
 * The k-th row with some inputs is normally named for those inputs and k. But a row of a data set
 * must keep its name when an equal one before it goes, or when the program starts to read another
 * column. So the table row_names remembers two keys for each name: `cells`, from all the cells of
 * the row that had it last, and `inputs`, which is the name that this row would normally have. */
#include "journal/roster.h"
#include "base/hash.h"
#include "journal/saved_names.h"

/* Names are read and written for so many rows at a time. That bounds the memory for them, and the
 * time for which another process waits. */
enum { ROWS_AT_ONCE = 1 << 13 };

/* ---- The facts that a roster keeps ---- */

/* Those about a listed row are in its ledger. */
typedef enum { ROW_CELLS, ROW_INPUTS, ROW_NAME, ROW_STANDING, FACTS_PER_ROW } row_fact;

/* The values of ROW_STANDING: what row_names has for the row's cells. */
enum { ROW_UNKNOWN, ROW_OUTDATED, ROW_KNOWN };

static uint64_t fact_of(row_roster *roster, uint64_t number, row_fact fact) {
    return ledger_get(&roster->listed, (number * FACTS_PER_ROW) + fact);
}

static void set_fact(row_roster *roster, uint64_t number, row_fact fact, uint64_t value) {
    ledger_set(&roster->listed, (number * FACTS_PER_ROW) + fact, value);
}

static bool has_failed(const row_roster *roster) {
    return roster->facts.has_failed || roster->listed.has_failed;
}

static sn_value *failure_of(const row_roster *roster) {
    if (roster->listed.has_failed)
        return ledger_failure(&roster->listed);
    return tally_failure(&roster->facts);
}

/* Those about a family of names lie together in its tally. The key of a name that is on the roster
 * is the name itself, and the two counts take keys that are as far from those as can be. */
static uint64_t count_key(uint64_t family) { return family + (1U << ROW_COUNT_BITS) - 1; }
static uint64_t cursor_key(uint64_t family) { return family + (1U << ROW_COUNT_BITS) - 2; }

static uint64_t inner_key(uint64_t row, uint64_t inner) { return hash_number(row, inner); }

static bool is_name_taken(row_roster *roster, uint64_t name) {
    return tally_get(&roster->facts, name) != 0;
}

bool roster_has_row(row_roster *roster, uint64_t row) {
    return row_family(row) != 0 && is_name_taken(roster, row);
}

bool roster_has_inner(row_roster *roster, uint64_t row, uint64_t inner) {
    return row_family(inner) != 0 && tally_get(&roster->facts, inner_key(row, inner)) != 0;
}

/* ---- The rows of maps, and runs that are rows of their own ---- */

void roster_share_with_forks(row_roster *roster) {
    roster->first_fork_count = fork_count();
    roster->since_fork = shared_counts_new();
}

/* Counts one more of the rows that `key` stands for, and returns how many there have been. */
static uint64_t count_equal_row(row_roster *roster, uint64_t key) {
    uint64_t since_fork = 0;
    if (fork_count() != roster->first_fork_count)
        since_fork = shared_counts_add(roster->since_fork, key);
    if (since_fork == 0)
        return tally_count(&roster->facts, key);
    return tally_get(&roster->facts, key) + since_fork;
}

/* Equal rows are counted through all the runs of one program, so that each is a new draw. */
static uint64_t name_outermost(row_roster *roster, uint64_t program, uint64_t inputs) {
    uint64_t family = row_family(inputs);
    uint64_t name = family + count_equal_row(roster, hash_number(program, family));
    tally_set(&roster->facts, name, 1);

    /* Other processes have the rows before it that this one lacks, and want their replies. */
    for (uint64_t earlier = name - 1; earlier > family && !is_name_taken(roster, earlier);
         earlier--)
        tally_set(&roster->facts, earlier, 1);
    return name;
}

/* Inside a row, equal rows are counted for each map apart. */
static uint64_t name_inner(row_roster *roster, const call_owner *around, uint64_t inputs) {
    uint64_t family = 0;
    if (inputs != 0)
        family = row_family(hash_number(around->inner, inputs));
    uint64_t name = family + tally_count(&roster->facts, hash_number(~roster->map_count, family));
    tally_set(&roster->facts, inner_key(around->row, name), 1);
    return name;
}

sn_value *roster_name_inputs(journal *self, row_roster *roster, call_owner *around, bool is_map,
                             uint64_t *rows, size_t count) {
    pthread_mutex_lock(&self->lock);
    if (around->row != 0) {
        roster->map_count++;
    } else if (is_map) {
        roster->turn_count++;
        around->turn = roster->turn_count;
    }

    for (size_t i = 0; i < count; i++) {
        if (around->row == 0)
            rows[i] = name_outermost(roster, around->program, rows[i]);
        else
            rows[i] = name_inner(roster, around, rows[i]);
    }
    sn_value *failure = tally_failure(&roster->facts);
    pthread_mutex_unlock(&self->lock);
    return failure;
}

/* ---- Listing the rows of a data set ---- */

/* Returns the key of the row that is number `count`, from 1, among those with these cells. A tally
 * holds no 0, so the lowest bit is set. */
static uint64_t key_of_cells(uint64_t cells, uint64_t count) {
    return hash_number(cells, count) | 1;
}

sn_value *roster_list(journal *self, row_roster *roster, row_hashes row) {
    pthread_mutex_lock(&self->lock);
    tally *facts = &roster->facts;
    uint64_t family = row_family(row.inputs);
    uint64_t inputs_key = family + tally_count(facts, count_key(family));
    uint64_t cells_count = tally_count(facts, hash_number(family, row.cells));
    uint64_t cells_key = key_of_cells(row.cells, cells_count);
    set_fact(roster, roster->listed_count, ROW_CELLS, cells_key);
    set_fact(roster, roster->listed_count, ROW_INPUTS, inputs_key);
    roster->listed_count++;
    former_places_note(&roster->former, roster->listed_count, row.about);

    sn_value *failure = failure_of(roster);
    pthread_mutex_unlock(&self->lock);
    return failure;
}

void roster_note_limit(journal *self, row_roster *roster) {
    pthread_mutex_lock(&self->lock);
    roster->limit = roster->listed_count;
    pthread_mutex_unlock(&self->lock);
}

void roster_complete(journal *self, row_roster *roster) {
    pthread_mutex_lock(&self->lock);
    roster->is_complete = true;
    pthread_mutex_unlock(&self->lock);
}

/* ---- Naming them ---- */

typedef struct {
    journal *journal;
    row_roster *roster;
    sn_value *failure;
} naming;

static saved_name look_up(naming *work, statement_name by, uint64_t key) {
    return saved_name_find(work->journal, by, key, &work->failure);
}

bool roster_knows_cells(journal *self, uint64_t cells) {
    naming work = {.journal = self};
    journal_lock(self);
    saved_name saved = look_up(&work, NAME_BY_CELLS, key_of_cells(cells, 1));
    pthread_mutex_unlock(&self->lock);
    release(work.failure); /* The next query meets it too. */
    return saved.name != 0;
}

uint64_t roster_saved_place(journal *self, uint64_t name) {
    naming work = {.journal = self};
    saved_name saved = look_up(&work, NAME_BY_NAME, name);
    release(work.failure); /* A place is only a hint. */
    return saved.place;
}

bool roster_is_as_saved(journal *self, row_roster *roster) {
    naming work = {.journal = self, .roster = roster};
    journal_lock(self);
    journal_begin_reading(self);
    bool is_same =
        self->db != NULL && journal_query_number(self, "SELECT count(*) FROM row_names") ==
                                (int64_t)roster->listed_count;
    for (uint64_t i = 0; is_same && i < roster->listed_count; i++)
        is_same = look_up(&work, NAME_BY_CELLS, fact_of(roster, i, ROW_CELLS)).name != 0;
    journal_end_reading(self);
    pthread_mutex_unlock(&self->lock);
    release(work.failure); /* The next query meets it too. */
    return is_same;
}

static void give_name(row_roster *roster, uint64_t number, uint64_t name) {
    tally_set(&roster->facts, name, 1);
    set_fact(roster, number, ROW_NAME, name);
}

/* `saved` is what row_names has for the row's cells. */
static void keep_saved_name(row_roster *roster, uint64_t number, saved_name saved) {
    if (saved.name == 0 || is_name_taken(roster, saved.name))
        return;

    give_name(roster, number, saved.name);
    uint64_t standing = ROW_KNOWN;
    if (saved.inputs != fact_of(roster, number, ROW_INPUTS) || saved.place != number + 1)
        standing = ROW_OUTDATED;
    set_fact(roster, number, ROW_STANDING, standing);
}

/* A row in which no cell has changed keeps its name. This does that for the next rows from `first`.
 */
static void name_some_by_cells(naming *work, uint64_t first) {
    row_roster *roster = work->roster;
    size_t count = min_size(roster->listed_count - first, ROWS_AT_ONCE);
    saved_name *lines = mem_zeroed(count, sizeof *lines);
    if (lines == NULL) {
        work->failure = out_of_memory();
        return;
    }

    for (size_t i = 0; i < count; i++) {
        lines[i].cells = fact_of(roster, first + i, ROW_CELLS);
        lines[i].name = fact_of(roster, first + i, ROW_INPUTS);
    }
    work->failure = saved_names_find(work->journal, lines, count);
    for (size_t i = 0; i < count && work->failure == NULL; i++)
        keep_saved_name(roster, first + i, lines[i]);
    mem_free(lines);
}

static bool is_unknown(row_roster *roster, uint64_t number) {
    return number < roster->listed_count && fact_of(roster, number, ROW_STANDING) == ROW_UNKNOWN;
}

/* Whether a row may have the name of one with other cells. That one may be yet to come, unless all
 * are listed. But a column that is added or renumbered changes a row's neighbours too. */
static bool may_take_saved_name(row_roster *roster, uint64_t number) {
    if (roster->is_complete || is_unknown(roster, number + 1))
        return true;
    return number > 0 && is_unknown(roster, number - 1);
}

/* Any other row gets the first free name among those with its inputs, in their latest order. */
static void name_by_inputs(naming *work, uint64_t number) {
    row_roster *roster = work->roster;
    uint64_t family = row_family(fact_of(roster, number, ROW_INPUTS));
    bool may_take_saved = may_take_saved_name(roster, number);
    while (work->failure == NULL && !has_failed(roster)) {
        uint64_t inputs_key = family + tally_count(&roster->facts, cursor_key(family));
        uint64_t name = look_up(work, NAME_BY_INPUTS, inputs_key).name;
        if (name == 0)
            name = inputs_key;
        if (is_name_taken(roster, name))
            continue;
        if (may_take_saved || look_up(work, NAME_BY_NAME, name).name == 0) {
            give_name(roster, number, name);
            return;
        }
    }
}

static void name_waiting_rows(naming *work) {
    row_roster *roster = work->roster;
    if (roster->named_count == roster->listed_count)
        return;

    journal_begin_reading(work->journal);
    for (uint64_t i = roster->named_count; i < roster->listed_count && work->failure == NULL;
         i += ROWS_AT_ONCE)
        name_some_by_cells(work, i);
    for (uint64_t i = roster->named_count; i < roster->listed_count; i++) {
        if (is_unknown(roster, i))
            name_by_inputs(work, i);
    }
    journal_end_reading(work->journal);
    roster->named_count = roster->listed_count;
}

sn_value *roster_name_listed(journal *self, row_roster *roster, uint64_t *rows, size_t count) {
    naming work = {.journal = self, .roster = roster};
    pthread_mutex_lock(&self->lock);
    name_waiting_rows(&work);
    for (size_t i = 0; i < count; i++)
        rows[i] = fact_of(roster, rows[i], ROW_NAME);
    if (work.failure == NULL)
        work.failure = failure_of(roster);
    pthread_mutex_unlock(&self->lock);
    return work.failure;
}

/* ---- Saving their names ---- */

/* A new row that is not run will have no replies, and so needs no name in the journal. */
static bool needs_saving(row_roster *roster, uint64_t number) {
    uint64_t standing = fact_of(roster, number, ROW_STANDING);
    if (standing == ROW_UNKNOWN)
        return roster->limit == 0 || number < roster->limit;
    return standing != ROW_KNOWN;
}

static saved_name line_for(row_roster *roster, uint64_t number) {
    saved_name line = {.place = number + 1};
    line.name = fact_of(roster, number, ROW_NAME);
    line.cells = fact_of(roster, number, ROW_CELLS);
    line.inputs = fact_of(roster, number, ROW_INPUTS);
    return line;
}

/* Saves the next rows in one transaction, which may still be open if this returns false. */
static bool save_some_names(journal *self, row_roster *roster) {
    uint64_t end = min_size(roster->named_count, roster->saved_count + ROWS_AT_ONCE);
    saved_name *lines = mem_zeroed(end - roster->saved_count, sizeof *lines);
    if (lines == NULL)
        return false;

    size_t count = 0;
    bool are_all_named = true;
    for (uint64_t number = roster->saved_count; number < end; number++) {
        if (!needs_saving(roster, number))
            continue;
        lines[count] = line_for(roster, number);
        if (lines[count].name == 0)
            are_all_named = false;
        count++;
    }
    roster->saved_count = end;

    bool is_saved = are_all_named && !has_failed(roster) && saved_names_write(self, lines, count);
    mem_free(lines);
    return is_saved;
}

void roster_save(journal *self, row_roster *roster) {
    while (!roster->is_unsaved && roster->saved_count < roster->named_count) {
        if (!save_some_names(self, roster)) {
            sqlite3_exec(self->db, "ROLLBACK", NULL, NULL, NULL);
            roster->is_unsaved = true;
        }
    }
}
