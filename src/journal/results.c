/* The SQL for results. Optimisations have a table of their own, which every journal has. All other
 * kinds share one that is made when it is first needed. */
#include "journal/results.h"
#include "journal/query.h"
#include <string.h>

static const char create_table_sql[] =
    "CREATE TABLE IF NOT EXISTS results ("
    "kind TEXT NOT NULL, digest BLOB NOT NULL, record TEXT NOT NULL, UNIQUE (kind, digest))";

static bool is_optimisation(const char *kind) { return strcmp(kind, "optimisation") == 0; }

/* ---- Writing ---- */

static sn_value *keep_locked(journal *self, const char *kind, const digest *key,
                             const sn_value *json) {
    enum { BIND_DIGEST = 1, BIND_RECORD, BIND_KIND };
    if (self->db == NULL || self->read_only)
        return NULL;

    const char *sql = "REPLACE INTO results (digest, record, kind) VALUES (?, ?, ?)";
    if (is_optimisation(kind))
        sql = "REPLACE INTO optimisations (digest, record) VALUES (?, ?)";
    else if (sqlite3_exec(self->db, create_table_sql, NULL, NULL, NULL) != SQLITE_OK)
        return journal_failure(self, SN_FAULT_STOPPED, "write");

    sqlite3_stmt *replace = NULL;
    if (sqlite3_prepare_v2(self->db, sql, -1, &replace, NULL) != SQLITE_OK)
        return journal_failure(self, SN_FAULT_STOPPED, "write");
    sql_bind_digest(replace, BIND_DIGEST, key);
    sql_bind_text(replace, BIND_RECORD, json->bytes, json->length);
    if (!is_optimisation(kind))
        sql_bind_text(replace, BIND_KIND, kind, strlen(kind));

    sn_value *failure = NULL;
    if (!sql_run(replace))
        failure = journal_failure(self, SN_FAULT_STOPPED, "write");
    sqlite3_finalize(replace);
    return failure;
}

sn_value *journal_keep_result(journal *self, const char *kind, digest key, sn_value *record) {
    sn_value *json = sn_to_json(record);
    if (failed(json))
        return json;

    journal_lock(self);
    sn_value *failure = keep_locked(self, kind, &key, json);
    pthread_mutex_unlock(&self->lock);
    release(json);
    return failure;
}

/* ---- Reading ---- */

typedef struct {
    result_visitor visit;
    void *data;
} record_visitor;

static sn_value *visit_record(void *data, sqlite3_stmt *statement) {
    const record_visitor *visitor = data;
    sn_value *json = text_in_column(statement, 0);
    if (failed(json))
        return json;
    sn_value *failure = visitor->visit(visitor->data, json);
    release(json);
    return failure;
}

static sn_value *note_found(void *is_found, sqlite3_stmt *statement) {
    (void)statement;
    *(bool *)is_found = true;
    return NULL;
}

/* Runs a query of the table `results`, unless the journal has none. */
static sn_value *query_shared_table(journal *self, const journal_query *query) {
    bool has_table = false;
    journal_query search = {.sql = "SELECT 1 FROM sqlite_master WHERE name = 'results'",
                            .visit = note_found,
                            .data = &has_table};
    sn_value *failure = run_query(self, &search);
    if (failure != NULL || !has_table)
        return failure;
    return run_query(self, query);
}

sn_value *journal_visit_results(journal *self, const char *kind, int64_t count,
                                result_visitor visit, void *data) {
    record_visitor visitor = {.visit = visit, .data = data};
    journal_query query = {.sql = "SELECT record FROM optimisations ORDER BY rowid DESC LIMIT ?1",
                           .numbers = {count},
                           .text = kind,
                           .visit = visit_record,
                           .data = &visitor};
    if (is_optimisation(kind))
        return run_query(self, &query);
    query.sql = "SELECT record FROM results WHERE kind = ?3 ORDER BY rowid DESC LIMIT ?1";
    return query_shared_table(self, &query);
}

static sn_value *read_count(void *count, sqlite3_stmt *statement) {
    *(int64_t *)count = sqlite3_column_int64(statement, 0);
    return NULL;
}

sn_value *journal_count_results(journal *self, const char *kind, int64_t *count) {
    *count = 0;
    journal_query query = {.sql = "SELECT count(*) FROM optimisations",
                           .text = kind,
                           .visit = read_count,
                           .data = count};
    if (is_optimisation(kind))
        return run_query(self, &query);
    query.sql = "SELECT count(*) FROM results WHERE kind = ?3";
    return query_shared_table(self, &query);
}
