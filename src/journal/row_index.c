/* Making the index of a journal's rows, and reading it. */
#include "journal/row_index.h"
#include "journal/query.h"

/* Small caches keep memory flat. A row has a name, or else a number as its `place`. */
static const char create_index_sql[] =
    "PRAGMA temp_store = FILE;"
    "PRAGMA main.cache_size = -256;"
    "PRAGMA temp.cache_size = -256;"
    "PRAGMA temp.journal_mode = OFF;"
    "CREATE TEMP TABLE indexed_rows (id INTEGER PRIMARY KEY, name, place, number, about,"
    " last_call, call_count, is_notable, matches);"
    "CREATE INDEX temp.by_name ON indexed_rows (name, place);"
    "CREATE TEMP TABLE indexed_calls (reply_id INTEGER PRIMARY KEY, row_id INTEGER, start,"
    " end_time, duration, kind);"
    "CREATE INDEX temp.by_row ON indexed_calls (row_id);"
    "CREATE INDEX temp.by_start ON indexed_calls (start);"
    "BEGIN";

/* ---- Making it ---- */

typedef enum { FIND_ROW, ADD_ROW, UPDATE_ROW, ADD_CALL, INDEX_STATEMENT_COUNT } index_statement;

/* The statements share one numbering of parameters. */
enum {
    BIND_NAME = 1,
    BIND_PLACE,
    BIND_ABOUT,
    BIND_ROW_ID,
    BIND_NUMBER,
    BIND_REPLY_ID,
    BIND_IS_NOTABLE,
    BIND_MATCHES,
    BIND_END,
    BIND_SECONDS,
    BIND_KIND
};

static const char *const index_sql[INDEX_STATEMENT_COUNT] = {
    [FIND_ROW] = ("SELECT id FROM indexed_rows WHERE name = ?1 AND place = ?2"
                  " AND (?1 != 0 OR ?3 = '' OR about = ?3) ORDER BY last_call DESC LIMIT 1"),
    [ADD_ROW] = "INSERT INTO indexed_rows VALUES (NULL, ?1, ?2, ?5, ?3, ?6, 1, ?7, ?8)",
    [UPDATE_ROW] = ("UPDATE indexed_rows SET number = ?5, about = coalesce(nullif(about, ''), ?3),"
                    " last_call = ?6, call_count = call_count + 1, is_notable = is_notable OR ?7,"
                    " matches = matches OR ?8 WHERE id = ?4"),
    [ADD_CALL] = "INSERT INTO indexed_calls VALUES (?6, ?4, ?9 - ?10, ?9, ?10, ?11)"};

typedef struct {
    journal *journal;
    sqlite3_stmt *statements[INDEX_STATEMENT_COUNT];
    call_describer describe;
    void *data;
} index_writer;

/* Binds all that is known of a call. SQLite ignores the parameters that a statement lacks. */
static void bind_call(sqlite3_stmt *statement, const journal_row *stored, const indexed_call *call,
                      int64_t row_id) {
    int64_t place = call->row_name == 0 ? call->row_number : 0;
    const char *about = call->was_moved ? "" : sn_as_text(stored->about);
    sqlite3_bind_int64(statement, BIND_NAME, (int64_t)call->row_name);
    sqlite3_bind_int64(statement, BIND_PLACE, place);
    sqlite3_bind_text(statement, BIND_ABOUT, about, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, BIND_ROW_ID, row_id);
    sqlite3_bind_int64(statement, BIND_NUMBER, call->row_number);
    sqlite3_bind_int64(statement, BIND_REPLY_ID, stored->id);
    sqlite3_bind_int(statement, BIND_IS_NOTABLE, call->is_notable);
    sqlite3_bind_int(statement, BIND_MATCHES, call->matches);
    sqlite3_bind_double(statement, BIND_END, stored->time);
    sqlite3_bind_double(statement, BIND_SECONDS, stored->seconds);
    sqlite3_bind_int(statement, BIND_KIND, call->kind);
}

/* Sets `*row_id` to the row of a call, if there is one yet. Returns whether the search worked. */
static bool find_row(const index_writer *writer, const journal_row *stored,
                     const indexed_call *call, int64_t *row_id) {
    sqlite3_stmt *find = writer->statements[FIND_ROW];
    bind_call(find, stored, call, 0);
    int status = sqlite3_step(find);
    if (status == SQLITE_ROW)
        *row_id = sqlite3_column_int64(find, 0);
    sqlite3_reset(find);
    return status == SQLITE_ROW || status == SQLITE_DONE;
}

static bool add_call(const index_writer *writer, const journal_row *stored,
                     const indexed_call *call) {
    int64_t row_id = 0;
    if (!find_row(writer, stored, call, &row_id))
        return false;

    bool is_new_row = row_id == 0;
    sqlite3_stmt *write_row = writer->statements[is_new_row ? ADD_ROW : UPDATE_ROW];
    bind_call(write_row, stored, call, row_id);
    if (!sql_run(write_row))
        return false;
    if (is_new_row)
        row_id = sqlite3_last_insert_rowid(writer->journal->db);

    bind_call(writer->statements[ADD_CALL], stored, call, row_id);
    return sql_run(writer->statements[ADD_CALL]);
}

static sn_value *cannot_index(const journal *self) {
    return journal_failure(self, SN_FAULT_IO, "keep a temporary index of");
}

static sn_value *index_reply(void *data, const journal_row *stored) {
    const index_writer *writer = data;
    indexed_call call = {0};
    sn_value *failure = writer->describe(writer->data, stored, &call);
    if (failure != NULL)
        return failure;
    if (!add_call(writer, stored, &call))
        return cannot_index(writer->journal);
    return NULL;
}

static bool start_index(index_writer *writer) {
    sqlite3 *db = writer->journal->db;
    if (sqlite3_exec(db, create_index_sql, NULL, NULL, NULL) != SQLITE_OK)
        return false;
    for (size_t i = 0; i < INDEX_STATEMENT_COUNT; i++) {
        if (sqlite3_prepare_v2(db, index_sql[i], -1, &writer->statements[i], NULL) != SQLITE_OK)
            return false;
    }
    return true;
}

/* A call that may resume is stored under several keys, and only the last of its entries is listed.
 * A replaced entry is of an earlier call, and one without an address may be of any. */
#define IS_OF_TOOL_CALL "name = 'tool' AND seconds = 0 AND state != 2 AND address != '@'"

static sn_value *write_index_locked(index_writer *writer, const char *requests_of) {
    journal *self = writer->journal;
    if (self->db == NULL)
        return NULL;

    reply_visitor visitor = {.visit = index_reply, .data = writer};
    journal_query query = {.sql = SELECT_REPLY
                           "CASE WHEN ?3 IS NULL OR name = ?3 THEN request END FROM replies"
                           " WHERE NOT (" IS_OF_TOOL_CALL ") OR id IN (SELECT max(id) FROM replies"
                           " WHERE " IS_OF_TOOL_CALL " GROUP BY address, model, request)"
                           " ORDER BY id",
                           .text = requests_of,
                           .visit = visit_reply,
                           .data = &visitor};
    sn_value *failure;
    if (start_index(writer))
        failure = run_query_locked(self, &query);
    else
        failure = cannot_index(self);

    for (size_t i = 0; i < INDEX_STATEMENT_COUNT; i++)
        sqlite3_finalize(writer->statements[i]);
    bool is_committed = sqlite3_exec(self->db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK;
    if (failure == NULL && !is_committed)
        return cannot_index(self);
    return failure;
}

static sn_value *read_counts(void *data, sqlite3_stmt *result) {
    enum { ALL, MATCHING };
    row_counts *counts = data;
    counts->all = (size_t)sqlite3_column_int64(result, ALL);
    counts->matching = (size_t)sqlite3_column_int64(result, MATCHING);
    return NULL;
}

sn_value *journal_index_rows(journal *self, const char *requests_of, call_describer describe,
                             void *data, row_counts *counts) {
    index_writer writer = {.journal = self, .describe = describe, .data = data};
    journal_lock(self);
    sn_value *failure = write_index_locked(&writer, requests_of);
    pthread_mutex_unlock(&self->lock);
    if (failure != NULL)
        return failure;

    *counts = (row_counts){0};
    journal_query query = {.sql = "SELECT count(*), sum(matches) FROM indexed_rows",
                           .visit = read_counts,
                           .data = counts};
    return run_query(self, &query);
}

/* ---- Reading it ---- */

static sn_value *read_row(void *data, sqlite3_stmt *result) {
    enum { ID, NUMBER, ABOUT, CALL_COUNT, IS_NOTABLE };
    sn_value *about = text_in_column(result, ABOUT);
    if (failed(about))
        return about;

    indexed_row *row = data;
    row->id = sqlite3_column_int64(result, ID);
    row->number = sqlite3_column_int64(result, NUMBER);
    row->about = about;
    row->call_count = (size_t)sqlite3_column_int64(result, CALL_COUNT);
    row->is_notable = sqlite3_column_int(result, IS_NOTABLE) != 0;
    return NULL;
}

sn_value *journal_next_row(journal *self, int64_t after, bool only_notable, indexed_row *row) {
    *row = (indexed_row){0};
    journal_query query = {
        .sql = "SELECT id, number, about, call_count, is_notable FROM indexed_rows"
               " WHERE id > ?1 AND matches AND is_notable >= ?2 ORDER BY id LIMIT 1",
        .numbers = {after, only_notable},
        .visit = read_row,
        .data = row};
    return run_query(self, &query);
}

sn_value *journal_visit_calls_of_row(journal *self, int64_t row_id, int64_t count,
                                     journal_row_visitor visit, void *data) {
    reply_visitor visitor = {.visit = visit, .data = data};
    journal_query query = {.sql = SELECT_REPLY "request FROM indexed_calls CROSS JOIN replies"
                                               " ON id = reply_id WHERE row_id = ?1"
                                               " ORDER BY reply_id LIMIT ?2",
                           .numbers = {row_id, count},
                           .visit = visit_reply,
                           .data = &visitor};
    return run_query(self, &query);
}

typedef struct {
    timed_call_visitor visit;
    void *data;
} time_visitor;

static sn_value *visit_time(void *data, sqlite3_stmt *result) {
    enum { END, SECONDS, KIND };
    const time_visitor *visitor = data;
    timed_call call;
    call.end = sqlite3_column_double(result, END);
    call.seconds = sqlite3_column_double(result, SECONDS);
    call.kind = sqlite3_column_int(result, KIND);
    return visitor->visit(visitor->data, &call);
}

sn_value *journal_visit_times(journal *self, timed_call_visitor visit, void *data) {
    time_visitor visitor = {.visit = visit, .data = data};
    journal_query query = {.sql =
                               "SELECT end_time, duration, kind FROM indexed_calls ORDER BY start",
                           .visit = visit_time,
                           .data = &visitor};
    return run_query(self, &query);
}
