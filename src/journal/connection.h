/* A journal's connection to its file, for the files of this folder. Each function here needs the
 * journal's lock to be held, unless no other thread knows the journal yet. */
#ifndef SN_JOURNAL_CONNECTION_H
#define SN_JOURNAL_CONNECTION_H

#include "journal/journal.h"
#include "os/fork.h"
#include <pthread.h>
#include <sqlite3.h>

/* The statements that run for each call, and so are prepared only once. */
typedef enum {
    FIND_REPLIES,
    FIND_ANY_REPLY,
    FIND_LATEST_REPLY,
    READ_REPLY,
    MOVE_REPLY,
    INSERT_REPLY,
    REPLACE_REPLIES,
    NAME_BY_CELLS,
    NAME_BY_INPUTS,
    NAME_BY_NAME,
    FORGET_INPUTS,
    SAVE_NAME,
    BEGIN_READING,
    BEGIN_WRITING,
    COMMIT,
    STATEMENT_COUNT
} statement_name;

/* Their parameters, and the columns that they give. connection.c has the SQL. */
enum { FIND_DIGEST = 1, FIND_FROM, FIND_UP_TO };
enum { FOUND_ID, FOUND_ADDRESS, FOUND_STATE, FOUND_ABOUT };
enum { LATEST_DIGEST = 1, LATEST_FLOOR, LATEST_WORST_STATE };
enum { READ_ID = 1 };
enum { MOVE_ID = 1, MOVE_DIGEST, MOVE_ADDRESS };
enum {
    INSERT_DIGEST = 1,
    INSERT_ADDRESS,
    INSERT_STATE,
    INSERT_TIME,
    INSERT_SECONDS,
    INSERT_COST,
    INSERT_MODEL,
    INSERT_NAME,
    INSERT_ABOUT,
    INSERT_REPLY_JSON,
    INSERT_REQUEST
};
enum { REPLACE_DIGEST = 1, REPLACE_FROM, REPLACE_PREFIX, REPLACE_UP_TO };
enum { NAME_KEY = 1 };
enum { SAVED_NAME, SAVED_CELLS, SAVED_INPUTS, SAVED_PLACE };
enum { SAVE_ROW_NAME = 1, SAVE_CELLS, SAVE_INPUTS, SAVE_PLACE };

struct journal {
    pthread_mutex_t lock; /* SQLite is called only under it, so no fork comes then. */
    fork_guard guard;
    sqlite3 *db; /* NULL without a file, for an empty one that is only read, and once shut. */
    sqlite3_stmt *statements[STATEMENT_COUNT];
    bool read_only;
    int write_error; /* The errno for which the file can only be read, or 0. It never changes. */
    bool file_is_missing;     /* The first call that needs the file makes it. */
    bool has_only_named_rows; /* It is known to have no numbered address. */
    int64_t last_sync_time;   /* The second, since 1970, in which the file last went to the disk. */
    tally replaced;           /* The large sets of replies that `fresh` has replaced already. */
    char path[];
};

/* Opens the file, and makes it if it is missing and may be written. Returns NULL, or a failure. */
sn_value *journal_connect(journal *self);

/* Closes the file, if it is open. */
void journal_disconnect(journal *self);

/* Returns a failure for SQLite's latest error. `verb` says what could not be done: "read". */
NEVER_NULL sn_value *journal_failure(const journal *self, sn_fault fault, const char *verb);

/* Returns the first cell of a query's result, or -1 if the query fails. */
int64_t journal_query_number(journal *self, const char *query);

/* Takes the journal's lock, and ends any reading that a recall has left open. So the caller sees
 * the file as it is now, and what it writes is committed. */
void journal_lock(journal *self);

/* The queries between these two share one lock on the file, which makes them faster. Nothing may be
 * written between them. Without a file they do nothing. */
void journal_begin_reading(journal *self);
void journal_end_reading(journal *self);

/* The last character of Unicode, which sorts after all that is in an address. */
#define LAST_CHARACTER "\xF4\x8F\xBF\xBF"

/* ---- Statements. What is bound is borrowed until the statement has run. ---- */

/* Binds the bytes of a digest. */
static inline void sql_bind_digest(sqlite3_stmt *statement, int parameter, const digest *key) {
    sqlite3_bind_blob(statement, parameter, key->bytes, sizeof key->bytes, SQLITE_STATIC);
}

/* Binds `size` bytes of UTF-8. */
static inline void sql_bind_text(sqlite3_stmt *statement, int parameter, const char *text,
                                 size_t size) {
    sqlite3_bind_text64(statement, parameter, text, size, SQLITE_STATIC, SQLITE_UTF8);
}

/* Runs a statement that gives no rows, and readies it to run again. Returns whether it worked. */
static inline bool sql_run(sqlite3_stmt *statement) {
    int status = sqlite3_step(statement);
    sqlite3_reset(statement);
    return status == SQLITE_DONE;
}

#endif
