/* The SQL for batches. It is rare beside that for replies, so no statement is kept prepared. */
#include "journal/batches.h"
#include "base/hash.h"
#include "journal/connection.h"
#include <string.h>

static const char create_tables_sql[] =
    "CREATE TABLE IF NOT EXISTS batches ("
    "number INTEGER PRIMARY KEY, tag TEXT NOT NULL, id TEXT NOT NULL, previous_id TEXT NOT NULL, "
    "model TEXT NOT NULL, url TEXT NOT NULL, time REAL NOT NULL, requests INTEGER NOT NULL, "
    "bytes INTEGER NOT NULL, ended INTEGER NOT NULL);"
    "CREATE TABLE IF NOT EXISTS batch_requests ("
    "batch INTEGER NOT NULL, line INTEGER NOT NULL, digest BLOB NOT NULL, "
    "quirks INTEGER NOT NULL, correction TEXT NOT NULL, response TEXT, PRIMARY KEY (batch, line));"
    "CREATE INDEX IF NOT EXISTS by_digest ON batch_requests (digest)";

/* The columns of the two tables. A parameter that stands for a column has its number. */
enum {
    BATCH_NUMBER,
    BATCH_TAG,
    BATCH_ID,
    BATCH_PREVIOUS_ID,
    BATCH_MODEL,
    BATCH_URL,
    BATCH_TIME,
    BATCH_REQUESTS,
    BATCH_BYTES,
    BATCH_ENDED
};
enum { REQUEST_LINE = 1, REQUEST_DIGEST, REQUEST_QUIRKS, REQUEST_CORRECTION, REQUEST_RESPONSE };

/* The parameters of a statement about one batch, or one of its requests. */
enum { OF_BATCH = 1, OF_LINE, NEW_TEXT };

#define ONE_REQUEST " WHERE batch = ?1 AND line = ?2"

/* ---- Statements ---- */

/* Returns NULL if it cannot. SQLite's functions accept that, and fail. */
static sqlite3_stmt *prepare(const journal *self, const char *sql) {
    sqlite3_stmt *statement = NULL;
    if (self->db != NULL)
        sqlite3_prepare_v2(self->db, sql, -1, &statement, NULL);
    return statement;
}

static sqlite3_stmt *prepare_about(const journal *self, const char *sql, int64_t number,
                                   size_t line) {
    sqlite3_stmt *statement = prepare(self, sql);
    sqlite3_bind_int64(statement, OF_BATCH, number);
    if (sqlite3_bind_parameter_count(statement) >= OF_LINE)
        sqlite3_bind_int64(statement, OF_LINE, (int64_t)line);
    return statement;
}

static bool run_once(sqlite3_stmt *statement) {
    bool has_run = sqlite3_step(statement) == SQLITE_DONE;
    sqlite3_finalize(statement);
    return has_run;
}

static void bind_string(sqlite3_stmt *statement, int parameter, const char *text) {
    sql_bind_text(statement, parameter, text, strlen(text));
}

static const char *column_string(sqlite3_stmt *query, int column) {
    const char *text = (const char *)sqlite3_column_text(query, column);
    return text != NULL ? text : "";
}

/* Ends some work under the lock, which it gives up. Returns NULL or a failure. */
static sn_value *conclude(journal *self, bool has_worked, const char *verb) {
    sn_value *failure = NULL;
    if (self->db == NULL) {
        failure = sn_fail(SN_FAULT_STOPPED, "the runtime is closed");
    } else if (!has_worked) {
        failure = journal_failure(self, SN_FAULT_STOPPED, verb);
        sqlite3_exec(self->db, "ROLLBACK", NULL, NULL, NULL);
    }
    pthread_mutex_unlock(&self->lock);
    return failure;
}

/* ---- Writing ---- */

static bool insert_batch(journal *self, stored_batch *batch) {
    sqlite3_stmt *insert =
        prepare(self, "INSERT INTO batches VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0)");
    bind_string(insert, BATCH_TAG, batch->tag);
    bind_string(insert, BATCH_ID, batch->id);
    bind_string(insert, BATCH_PREVIOUS_ID, batch->previous_id);
    bind_string(insert, BATCH_MODEL, batch->model);
    bind_string(insert, BATCH_URL, batch->url);
    sqlite3_bind_double(insert, BATCH_TIME, batch->time);
    sqlite3_bind_int64(insert, BATCH_REQUESTS, (int64_t)batch->request_count);
    sqlite3_bind_int64(insert, BATCH_BYTES, (int64_t)batch->byte_count);
    if (!run_once(insert))
        return false;
    batch->number = sqlite3_last_insert_rowid(self->db);
    return true;
}

static bool insert_requests(journal *self, const stored_batch *batch,
                            const stored_request *requests) {
    enum { REQUEST_BATCH = REQUEST_CORRECTION + 1 };
    sqlite3_stmt *insert =
        prepare(self, "INSERT INTO batch_requests VALUES (?5, ?1, ?2, ?3, ?4, NULL)");
    sqlite3_bind_int64(insert, REQUEST_BATCH, batch->number);
    bool has_run = true;
    for (size_t i = 0; i < batch->request_count && has_run; i++) {
        sqlite3_bind_int64(insert, REQUEST_LINE, (int64_t)requests[i].line);
        sql_bind_digest(insert, REQUEST_DIGEST, &requests[i].key);
        sqlite3_bind_int64(insert, REQUEST_QUIRKS, requests[i].quirks);
        bind_string(insert, REQUEST_CORRECTION, requests[i].correction);
        has_run = sql_run(insert);
    }
    sqlite3_finalize(insert);
    return has_run;
}

sn_value *journal_add_batch(journal *self, stored_batch *batch, const stored_request *requests) {
    journal_lock(self);
    bool is_stored = sql_run(self->statements[BEGIN_WRITING]) &&
                     sqlite3_exec(self->db, create_tables_sql, NULL, NULL, NULL) == SQLITE_OK &&
                     insert_batch(self, batch) && insert_requests(self, batch, requests) &&
                     sql_run(self->statements[COMMIT]);
    if (is_stored)
        sqlite3_wal_checkpoint_v2(self->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    return conclude(self, is_stored, "write");
}

sn_value *journal_name_batch(journal *self, int64_t number, const char *id) {
    journal_lock(self);
    sqlite3_stmt *update =
        prepare_about(self, "UPDATE batches SET id = ?3 WHERE number = ?1", number, 0);
    bind_string(update, NEW_TEXT, id);
    return conclude(self, run_once(update), "write");
}

sn_value *journal_keep_response(journal *self, int64_t number, size_t line, const buffer *body) {
    journal_lock(self);
    sqlite3_stmt *update =
        prepare_about(self, "UPDATE batch_requests SET response = ?3" ONE_REQUEST, number, line);
    sql_bind_text(update, NEW_TEXT, buffer_contents(body), body->size);
    return conclude(self, run_once(update), "write");
}

sn_value *journal_end_batch(journal *self, int64_t number) {
    static const char forget[] = "DELETE FROM batch_requests WHERE batch = ?1 AND response IS NULL";
    static const char end[] = "UPDATE batches SET ended = 1 WHERE number = ?1";
    journal_lock(self);
    bool has_run = run_once(prepare_about(self, forget, number, 0)) &&
                   run_once(prepare_about(self, end, number, 0));
    return conclude(self, has_run, "write");
}

bool journal_drop_request(journal *self, int64_t number, size_t line) {
    return run_once(prepare_about(self, "DELETE FROM batch_requests" ONE_REQUEST, number, line));
}

/* ---- Reading ---- */

sn_value *journal_read_response(journal *self, int64_t number, size_t line, buffer *body) {
    journal_lock(self);
    sqlite3_stmt *query =
        prepare_about(self, "SELECT response FROM batch_requests" ONE_REQUEST, number, line);
    int status = sqlite3_step(query);
    if (status == SQLITE_ROW)
        buffer_string(body, column_string(query, 0));
    sqlite3_finalize(query);
    return conclude(self, status == SQLITE_ROW || status == SQLITE_DONE, "read");
}

/* The next two return SQLite's status, which is SQLITE_DONE if all went well. */

static int visit_requests(journal *self, int64_t number, const batch_visitor *visitor) {
    static const char sql[] = "SELECT batch, line, digest, quirks, correction, response NOT NULL"
                              " FROM batch_requests WHERE batch = ?1 AND length(digest) = 32"
                              " AND typeof(digest) = 'blob' ORDER BY line DESC";
    sqlite3_stmt *query = prepare_about(self, sql, number, 0);
    int status = sqlite3_step(query);
    while (status == SQLITE_ROW) {
        stored_request request = {.line = (size_t)sqlite3_column_int64(query, REQUEST_LINE),
                                  .quirks = (unsigned)sqlite3_column_int64(query, REQUEST_QUIRKS),
                                  .correction = column_string(query, REQUEST_CORRECTION),
                                  .has_response = sqlite3_column_int(query, REQUEST_RESPONSE) != 0};
        memcpy(request.key.bytes, sqlite3_column_blob(query, REQUEST_DIGEST), sizeof request.key);
        status = SQLITE_NOMEM;
        if (visitor->request(visitor->data, &request))
            status = sqlite3_step(query);
    }
    sqlite3_finalize(query);
    return status;
}

static int visit_batches(journal *self, const batch_visitor *visitor) {
    static const char sql[] = "SELECT * FROM batches WHERE requests BETWEEN 1 AND 1000000 AND"
                              " (NOT ended OR number IN (SELECT batch FROM batch_requests))"
                              " ORDER BY number DESC";
    sqlite3_stmt *query = prepare(self, sql);
    int status = sqlite3_step(query);
    while (status == SQLITE_ROW) {
        stored_batch batch = {.number = sqlite3_column_int64(query, BATCH_NUMBER),
                              .tag = column_string(query, BATCH_TAG),
                              .id = column_string(query, BATCH_ID),
                              .previous_id = column_string(query, BATCH_PREVIOUS_ID),
                              .model = column_string(query, BATCH_MODEL),
                              .url = column_string(query, BATCH_URL),
                              .time = sqlite3_column_double(query, BATCH_TIME),
                              .request_count = (size_t)sqlite3_column_int64(query, BATCH_REQUESTS),
                              .byte_count = (size_t)sqlite3_column_int64(query, BATCH_BYTES),
                              .has_ended = sqlite3_column_int(query, BATCH_ENDED) != 0};
        status = SQLITE_NOMEM;
        if (visitor->batch(visitor->data, &batch))
            status = visit_requests(self, batch.number, visitor);
        if (status == SQLITE_DONE)
            status = sqlite3_step(query);
    }
    sqlite3_finalize(query);
    return status;
}

static bool has_tables(journal *self) {
    static const char count[] = "SELECT count(*) FROM sqlite_master WHERE name = 'batches'";
    return self->db != NULL && journal_query_number(self, count) != 0;
}

sn_value *journal_visit_batches(journal *self, const batch_visitor *visitor) {
    journal_lock(self);
    int status = SQLITE_DONE;
    if (has_tables(self))
        status = visit_batches(self, visitor);
    if (status != SQLITE_DONE && status != SQLITE_NOMEM)
        return conclude(self, false, "read");

    pthread_mutex_unlock(&self->lock);
    if (status == SQLITE_NOMEM)
        return out_of_memory();
    return NULL;
}

bool journal_peek_request(journal *self, replay_state *replay, stored_request *found,
                          buffer *body) {
    static const char sql[] = "SELECT rowid, quirks, response FROM batch_requests"
                              " WHERE digest = ?1 AND rowid > ?2 ORDER BY rowid LIMIT 1";
    enum { PEEK_DIGEST = 1, PEEK_AFTER };
    enum { PEEKED_ROWID, PEEKED_QUIRKS, PEEKED_RESPONSE };
    uint64_t last_seen = hash_bytes(0, found->key.bytes, sizeof found->key);

    journal_lock(self);
    sqlite3_stmt *query = prepare(self, sql);
    sql_bind_digest(query, PEEK_DIGEST, &found->key);
    sqlite3_bind_int64(query, PEEK_AFTER, (int64_t)tally_get(&replay->roster.facts, last_seen));
    bool is_found = sqlite3_step(query) == SQLITE_ROW;
    if (is_found) {
        uint64_t rowid = (uint64_t)sqlite3_column_int64(query, PEEKED_ROWID);
        tally_set(&replay->roster.facts, last_seen, rowid);
        found->quirks = (unsigned)sqlite3_column_int64(query, PEEKED_QUIRKS);
        found->has_response = sqlite3_column_type(query, PEEKED_RESPONSE) != SQLITE_NULL;
        buffer_string(body, column_string(query, PEEKED_RESPONSE));
    }
    sqlite3_finalize(query);
    pthread_mutex_unlock(&self->lock);
    return is_found;
}
