/* Connecting to a journal's file: checking that it is one, making its tables, and preparing its
 * statements. Nothing is written before the file is known to be ours. */
#include "journal/connection.h"
#include "journal/files.h"
#include <string.h>

enum {
    FORMAT_VERSION = 1,
    APPLICATION_ID = 0x73656E6E, /* "senn" */
    PATIENCE_MS = 30000,         /* How long to wait for another process that holds the file. */
    RETRY_MS = 10
};

/* Two processes may both find the file empty, so each step allows for the other's. */
static const char create_tables_sql[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS replies ("
    "id INTEGER PRIMARY KEY, "
    "digest BLOB NOT NULL, "
    "address TEXT NOT NULL, "
    "state INTEGER NOT NULL, "
    "time REAL NOT NULL, "
    "seconds REAL NOT NULL, "
    "cost REAL NOT NULL, "
    "model TEXT NOT NULL, "
    "name TEXT NOT NULL, "
    "about TEXT NOT NULL, "
    "reply TEXT NOT NULL, "
    "request TEXT NOT NULL);"
    "CREATE INDEX IF NOT EXISTS by_request ON replies (digest, address);"
    "CREATE TABLE IF NOT EXISTS optimisations (digest BLOB UNIQUE NOT NULL, record TEXT NOT NULL);"
    "PRAGMA application_id = 1936027246;"
    "PRAGMA user_version = 1;"
    "COMMIT";
_Static_assert(APPLICATION_ID == 1936027246, "create_tables_sql spells it out");
_Static_assert(FORMAT_VERSION == 1, "create_tables_sql spells it out");
_Static_assert(REPLY_REPLACED == 2, "REPLACE_REPLIES spells it out");

/* A journal may have been made without this table. `inputs` is NULL where it equals `name`. */
#define CREATE_ROW_NAMES(schema)                                                                   \
    "CREATE TABLE IF NOT EXISTS " schema ".row_names ("                                            \
    "name INTEGER PRIMARY KEY, cells INTEGER UNIQUE NOT NULL, inputs INTEGER, place INTEGER);"     \
    "CREATE INDEX IF NOT EXISTS " schema ".by_inputs ON row_names (inputs) WHERE inputs NOT NULL"

#define SELECT_NAME "SELECT name, cells, coalesce(inputs, name), place FROM row_names WHERE "

/* The order of the parameters and the columns is that of their names in connection.h.
 *
 * The last character of Unicode sorts after all that is in an address. So the range from a prefix
 * to that prefix with this character has all that start with it, and the index can find those. */
static const char *const statement_sql[STATEMENT_COUNT] = {
    [FIND_REPLIES] = ("SELECT id, address, state, about FROM replies"
                      " WHERE digest = ?1 AND address >= ?2 AND address < ?3"),
    [FIND_ANY_REPLY] = "SELECT 1 FROM replies WHERE digest = ?1 LIMIT 1",
    [FIND_LATEST_REPLY] = ("SELECT id, address, state FROM replies WHERE digest = ?1 AND id > ?2"
                           " AND state <= ?3 ORDER BY state, id DESC LIMIT 1"),
    [READ_REPLY] = "SELECT reply FROM replies WHERE id = ?1",
    [MOVE_REPLY] = "UPDATE replies SET digest = ?2, address = ?3 WHERE id = ?1",
    [INSERT_REPLY] = ("INSERT INTO replies (digest, address, state, time, seconds, cost, model,"
                      " name, about, reply, request) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
    [REPLACE_REPLIES] = ("UPDATE replies SET state = 2 WHERE digest = ?1 AND address >= ?2"
                         " AND address < ?3 || char(1114111) AND id <= ?4 AND state < 2"),
    [NAME_BY_CELLS] = (SELECT_NAME "cells = ?1"),
    [NAME_BY_INPUTS] = (SELECT_NAME "inputs = ?1"),
    [NAME_BY_NAME] = (SELECT_NAME "name = ?1"),
    [FORGET_INPUTS] = "UPDATE row_names SET inputs = NULL WHERE inputs = ?1",
    [SAVE_NAME] = "REPLACE INTO row_names VALUES (?1, ?2, nullif(?3, ?1), ?4)",
    [BEGIN_READING] = "BEGIN",
    [BEGIN_WRITING] = "BEGIN IMMEDIATE",
    [COMMIT] = "COMMIT"};

sn_value *journal_failure(const journal *self, sn_fault fault, const char *verb) {
    /* The system's own words, such as "Permission denied", say more than SQLite's. */
    const char *reason = sqlite3_errmsg(self->db);
    int status = sqlite3_errcode(self->db);
    if (status == SQLITE_IOERR || status == SQLITE_CANTOPEN) {
        int system_error = sqlite3_system_errno(self->db);
        if (system_error != 0)
            reason = strerror(system_error);
    }
    return sn_fail(fault, "cannot %s the journal %s: %s", verb, self->path, reason);
}

int64_t journal_query_number(journal *self, const char *query) {
    sqlite3_stmt *statement = NULL;
    int64_t number = -1;
    if (sqlite3_prepare_v2(self->db, query, -1, &statement, NULL) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW)
        number = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return number;
}

void journal_lock(journal *self) {
    pthread_mutex_lock(&self->lock);
    journal_end_reading(self);
}

void journal_begin_reading(journal *self) {
    if (self->db != NULL && sqlite3_get_autocommit(self->db))
        sql_run(self->statements[BEGIN_READING]);
}

void journal_end_reading(journal *self) {
    if (self->db != NULL && !sqlite3_get_autocommit(self->db))
        sql_run(self->statements[COMMIT]);
}

/* Returns NULL if a file that is not empty is a journal of this version, or else a failure. */
static sn_value *check_format(journal *self) {
    if (journal_query_number(self, "PRAGMA application_id") != APPLICATION_ID)
        return sn_fail(SN_FAULT_CONFIG, "%s is not a sennit journal; name another file",
                       self->path);

    int64_t version = journal_query_number(self, "PRAGMA user_version");
    if (version != FORMAT_VERSION)
        return sn_fail(SN_FAULT_CONFIG,
                       "the journal %s has format version %lld, and this sennit reads version %d; "
                       "upgrade sennit",
                       self->path, (long long)version, FORMAT_VERSION);
    return NULL;
}

/* SQLite does not wait by itself when two processes change the mode at once, so this retries.
 *
 * Each reply changes a page of the index, and a checkpoint copies each such page once, however
 * often it has changed. So the log may grow to 64 MB, though store.c empties it each second anyway.
 */
static bool use_write_ahead_log(journal *self) {
    static const char sql[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                              "PRAGMA wal_autocheckpoint = 16384";
    for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms += RETRY_MS) {
        int status = sqlite3_exec(self->db, sql, NULL, NULL, NULL);
        if (status != SQLITE_BUSY)
            return status == SQLITE_OK;
        sqlite3_sleep(RETRY_MS);
    }
    return false;
}

static bool prepare_for_writing(journal *self, bool is_empty) {
    if (!use_write_ahead_log(self))
        return false;
    if (!is_empty)
        return true;
    return sqlite3_exec(self->db, create_tables_sql, NULL, NULL, NULL) == SQLITE_OK;
}

/* If the file lacks the table and is only read, an empty one in memory stands in for it. */
static bool provide_row_names(journal *self) {
    static const char in_memory[] = "PRAGMA temp_store = MEMORY;" CREATE_ROW_NAMES("temp");
    static const char count[] = "SELECT count(*) FROM sqlite_master WHERE name = 'row_names'";
    if (!self->read_only)
        return sqlite3_exec(self->db, CREATE_ROW_NAMES("main"), NULL, NULL, NULL) == SQLITE_OK;
    if (journal_query_number(self, count) == 1)
        return true;
    return sqlite3_exec(self->db, in_memory, NULL, NULL, NULL) == SQLITE_OK;
}

static bool prepare_statements(journal *self) {
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        int status = sqlite3_prepare_v2(self->db, statement_sql[i], -1, &self->statements[i], NULL);
        if (status != SQLITE_OK)
            return false;
    }
    return true;
}

/* Readies an open file for use. Returns NULL, or a failure. */
static sn_value *set_up_file(journal *self) {
    sqlite3_busy_timeout(self->db, PATIENCE_MS);

    /* A file that is no database at all goes on to check_format, which has the words for it. */
    int64_t table_count = journal_query_number(self, "SELECT count(*) FROM sqlite_master");
    if (table_count < 0 && sqlite3_errcode(self->db) != SQLITE_NOTADB)
        return journal_failure(self, SN_FAULT_CONFIG, "read");

    bool is_empty = table_count == 0;
    if (is_empty && self->read_only) {
        journal_disconnect(self); /* It has nothing to recall, and no tables to look in. */
        return NULL;
    }
    if (!is_empty) {
        sn_value *failure = check_format(self);
        if (failure != NULL)
            return failure;
    }

    if (!self->read_only && !prepare_for_writing(self, is_empty))
        return journal_failure(self, SN_FAULT_CONFIG, "open");
    if (!provide_row_names(self) || !prepare_statements(self))
        return journal_failure(self, SN_FAULT_CONFIG, "open");
    return NULL;
}

/* Appends the URI by which SQLite is to open the file. */
static void write_uri(buffer *out, const journal *self) {
    /* With a folder in front, a name such as ":memory:" is a file's too. */
    buffer_string(out, self->path[0] == '/' ? "file://" : "file:./");
    for (const char *at = self->path; *at != '\0'; at++) {
        if (strchr("%?#", *at) != NULL)
            buffer_printf(out, "%%%02X", (unsigned)*at);
        else
            buffer_char(out, *at);
    }

    /* SQLite would otherwise make a log even to read. It cannot in a read-only folder, and beside a
     * read-only file it would leave one that stays read-only when the file no longer is. */
    if (self->write_error != 0 && !journal_has_log(self->path))
        buffer_string(out, "?immutable=1");
}

/* Returns NULL, or a failure. SQLite sets `db` in both cases. */
static sn_value *open_file(journal *self) {
    buffer file_name = {0};
    write_uri(&file_name, self);
    if (file_name.exhausted) {
        buffer_free(&file_name);
        return out_of_memory();
    }

    /* The journal has a lock of its own. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI;
    if (!self->read_only)
        flags |= SQLITE_OPEN_CREATE;
    int status = sqlite3_open_v2(file_name.bytes, &self->db, flags, NULL);
    buffer_free(&file_name);
    if (status != SQLITE_OK)
        return journal_failure(self, SN_FAULT_CONFIG, "open");
    return NULL;
}

sn_value *journal_connect(journal *self) {
    sn_value *failure = open_file(self);
    if (failure == NULL)
        failure = set_up_file(self);
    if (failure != NULL)
        journal_disconnect(self);
    return failure;
}

void journal_disconnect(journal *self) {
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        sqlite3_finalize(self->statements[i]);
        self->statements[i] = NULL;
    }
    sqlite3_close(self->db);
    self->db = NULL;
}
