#include "journal/journal.h"
#include "base/unicode.h"
#include "value/json.h"
#include <pthread.h>
#include <sqlite3.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { VERSION = 1, APPLICATION = 0x73656E6E, PATIENCE_MS = 30000, MANY = 16 };
enum { EXACT, SAME_ROW, ANY, INSERT, REPLACE, MOVE, BEGIN, COMMIT, STATEMENTS };

#define CANDIDATES                                                                                 \
    "SELECT id, reply, address, state FROM replies WHERE digest = ?1 AND id <= ?2 AND state <= "   \
    "?3 AND "
static const char *const statements[STATEMENTS] = {
    CANDIDATES "address = ?4 ORDER BY state, id DESC",
    CANDIDATES "address >= ?4 || '@' AND address < ?4 || 'A' ORDER BY state, id",
    CANDIDATES "address >= ?4 ORDER BY address",
    "INSERT INTO replies VALUES (NULL, ?1, ?4, ?3, ?2, ?8, ?9, ?5, ?10, ?11, ?7, ?6)",
    "UPDATE replies SET state = 2 WHERE digest = ?1 AND id <= ?2 AND state < 2",
    "UPDATE replies SET address = ?2 WHERE id = ?1",
    "BEGIN IMMEDIATE",
    "COMMIT"};

static const char layout[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS replies (id INTEGER PRIMARY KEY, digest BLOB NOT NULL,"
    " address TEXT NOT NULL, state INTEGER NOT NULL, time REAL NOT NULL, seconds REAL NOT NULL,"
    " cost REAL NOT NULL, model TEXT NOT NULL, name TEXT NOT NULL, about TEXT NOT NULL,"
    " reply TEXT NOT NULL, request TEXT NOT NULL);"
    "CREATE INDEX IF NOT EXISTS by_request ON replies (digest, address);"
    "CREATE TABLE IF NOT EXISTS optimisations (digest BLOB UNIQUE NOT NULL, record TEXT NOT NULL);"
    "PRAGMA application_id = 1936027246; PRAGMA user_version = 1; COMMIT";
_Static_assert(APPLICATION == 1936027246, "the layout spells it out");

struct journal {
    pthread_mutex_t lock;
    sqlite3 *db;
    sqlite3_stmt *prepared[STATEMENTS];
    bool read_only, unmade; /* the file is made for the first call that needs it */
    time_t synced;
    char path[];
};

static sn_value *trouble(const journal *j, sn_fault fault, const char *doing) {
    int error = sqlite3_errcode(j->db) == SQLITE_IOERR || sqlite3_errcode(j->db) == SQLITE_CANTOPEN
                    ? sqlite3_system_errno(j->db)
                    : 0;
    return sn_fail(fault, "cannot %s the journal %s: %s", doing, j->path,
                   error ? strerror(error) : sqlite3_errmsg(j->db));
}

/* -1 if the query fails. */
static int64_t number_from(journal *j, const char *query) {
    sqlite3_stmt *s = NULL;
    bool found = !sqlite3_prepare_v2(j->db, query, -1, &s, NULL) && sqlite3_step(s) == SQLITE_ROW;
    int64_t number = found ? sqlite3_column_int64(s, 0) : -1;
    sqlite3_finalize(s);
    return number;
}

/* SQLite does not wait by itself when two processes change the mode at once. */
static bool use_log(journal *j) {
    int outcome = SQLITE_BUSY;
    for (int waited = 0; outcome == SQLITE_BUSY && waited < PATIENCE_MS; waited += 10)
        if ((outcome = sqlite3_exec(j->db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL",
                                    NULL, NULL, NULL)) == SQLITE_BUSY)
            sqlite3_sleep(10);
    return !outcome;
}

/* Nothing is written before the file is known to be ours. Gives NULL for an empty one to be read.
 */
static sn_value *prepare(journal *j) {
    sqlite3_busy_timeout(j->db, PATIENCE_MS);
    int64_t tables = number_from(j, "SELECT count(*) FROM sqlite_master");
    if (tables < 0 && sqlite3_errcode(j->db) != SQLITE_NOTADB)
        return trouble(j, SN_FAULT_CONFIG, "read");
    if (tables && number_from(j, "PRAGMA application_id") != APPLICATION)
        return sn_fail(SN_FAULT_CONFIG, "%s is not a sennit journal; name another file", j->path);
    int64_t version = tables ? number_from(j, "PRAGMA user_version") : VERSION;
    if (version != VERSION)
        return sn_fail(SN_FAULT_CONFIG,
                       "the journal %s has format version %lld, and this sennit reads version %d; "
                       "upgrade sennit",
                       j->path, (long long)version, VERSION);
    if (j->read_only && !tables)
        return NULL;
    bool ready =
        j->read_only || (use_log(j) && (tables || !sqlite3_exec(j->db, layout, NULL, NULL, NULL)));
    for (size_t i = 0; ready && i < STATEMENTS; i++)
        ready = !sqlite3_prepare_v2(j->db, statements[i], -1, &j->prepared[i], NULL);
    return ready ? sn_none() : trouble(j, SN_FAULT_CONFIG, "open");
}

static void disconnect(journal *j) {
    for (size_t i = 0; i < STATEMENTS; i++)
        sqlite3_finalize(j->prepared[i]);
    memset((void *)j->prepared, 0, sizeof j->prepared);
    sqlite3_close(j->db);
    j->db = NULL;
}

static sn_value *connect_to_file(journal *j) {
    buffer plain = {0}; /* so that a name such as ":memory:" is a file's too */
    buffer_printf(&plain, "%s%s", *j->path == '/' ? "" : "./", j->path);
    int flags =
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (j->read_only ? 0 : SQLITE_OPEN_CREATE);
    sn_value *outcome = plain.exhausted ? out_of_memory()
                        : sqlite3_open_v2(plain.bytes, &j->db, flags, NULL)
                            ? trouble(j, SN_FAULT_CONFIG, "open")
                            : prepare(j);
    buffer_free(&plain);
    if (!outcome || failed(outcome))
        disconnect(j);
    return outcome ? outcome : sn_none();
}

sn_value *journal_open(journal **result, const char *path, bool read_only) {
    journal *j = *result = mem_zeroed(1, sizeof *j + strlen(path) + 1);
    if (!j)
        return out_of_memory();
    pthread_mutex_init(&j->lock, NULL);
    memcpy(j->path, path, strlen(path) + 1);
    j->read_only = read_only;
    j->unmade = access(path, F_OK);
    return j->unmade ? sn_none() : connect_to_file(j);
}

void journal_shut(journal *j) {
    pthread_mutex_lock(&j->lock);
    disconnect(j);
    j->unmade = false;
    pthread_mutex_unlock(&j->lock);
}

void journal_close(journal *j) {
    if (!j)
        return;
    journal_shut(j);
    pthread_mutex_destroy(&j->lock);
    mem_free(j);
}

int64_t journal_horizon(journal *j) {
    pthread_mutex_lock(&j->lock);
    int64_t last = !j->db ? 0 : number_from(j, "SELECT max(id) FROM replies");
    pthread_mutex_unlock(&j->lock);
    return last < 0 ? 0 : last;
}

static bool run(sqlite3_stmt *s) {
    int outcome = sqlite3_step(s);
    sqlite3_reset(s);
    return outcome == SQLITE_DONE;
}

/* ---- Recalling ---- */

static void release_cursor(void *cursor) { release(cursor); }

void replay_state_free(replay_state *l) {
    mem_free(l->served);
    table_free(&l->cursors, release_cursor);
}

typedef struct {
    journal *j;
    replay_state *l;
    digest key;
    bool failed_too;
    int64_t id;
    size_t seen;      /* candidates, served or not */
    sn_value *cursor; /* the address of the last, if there were many */
} search;

/* Takes the first candidate that has not served. */
static sn_value *first_free(search *q, int which, const char *address, size_t size) {
    sqlite3_stmt *s = q->j->prepared[which];
    sqlite3_bind_blob(s, 1, q->key.bytes, sizeof q->key, SQLITE_STATIC);
    sqlite3_bind_int64(s, 2, q->l->horizon);
    sqlite3_bind_int(s, 3, q->failed_too ? REPLY_FAILED : REPLY_GOOD);
    sqlite3_bind_text64(s, 4, address, size, SQLITE_STATIC, SQLITE_UTF8);
    sn_value *reply = NULL;
    int outcome = SQLITE_ROW;
    while (!reply && (outcome = sqlite3_step(s)) == SQLITE_ROW) {
        q->id = sqlite3_column_int64(s, 0);
        if (++q->seen > MANY || q->cursor)
            q->cursor = releasing(q->cursor, text_trusted((const char *)sqlite3_column_text(s, 2),
                                                          (size_t)sqlite3_column_bytes(s, 2)));
        if (q->id <= q->l->floor || q->l->served[q->id / 8] & 1 << q->id % 8)
            continue;
        q->l->served[q->id / 8] |= 1 << q->id % 8;
        const char *json = (const char *)sqlite3_column_text(s, 1);
        reply = sn_from_json(json, (size_t)sqlite3_column_bytes(s, 1));
        const sn_value *error =
            sqlite3_column_int(s, 3) == REPLY_FAILED ? sn_field(reply, "error") : NULL;
        if (error)
            reply = releasing(reply, sn_fail_with(SN_FAULT_MODEL, sn_as_text(error), NULL));
        else if (failed(reply) && !ends_run(reply))
            reply = releasing(reply,
                              sn_fail(SN_FAULT_STOPPED, "reply %lld of the journal %s is damaged",
                                      (long long)q->id, q->j->path));
    }
    if (reply && which != EXACT)
        q->seen += sqlite3_step(s) == SQLITE_ROW;
    reply = reply || outcome == SQLITE_DONE ? reply : trouble(q->j, SN_FAULT_STOPPED, "read");
    sqlite3_reset(s);
    return reply;
}

/* Many calls that make one request would each look through all its replies, but for a cursor. */
static sn_value *any_free(search *q) {
    sn_value name = {.kind = SN_TEXT, .bytes = (char *)q->key.bytes, .length = sizeof q->key};
    sn_value *from = table_get(&q->l->cursors, &name);
    q->cursor = releasing(q->cursor, retain(from));
    sn_value *reply = first_free(q, ANY, sn_as_text(from), sn_length(from));
    sn_value *key = q->cursor && !failed(q->cursor) ? text_trusted(name.bytes, name.length) : NULL;
    void **slot = key && !failed(key) ? table_slot(&q->l->cursors, key) : NULL;
    if (slot)
        *slot = releasing(*slot, retain(q->cursor));
    return releasing(key, reply);
}

sn_value *journal_recall(journal *j, replay_state *l, digest key, const sn_value *address,
                         bool failed_too) {
    pthread_mutex_lock(&j->lock);
    sn_value *made = j->unmade && !j->read_only ? connect_to_file(j) : NULL;
    j->unmade &= !j->db;
    if (!j->db || l->horizon == l->floor)
        return pthread_mutex_unlock(&j->lock), failed(made) ? made : NULL;
    search q = {j, l, key, failed_too};
    l->served = l->served ? l->served : mem_zeroed((size_t)l->horizon / 8 + 1, 1);
    sn_value *reply =
        l->served ? first_free(&q, EXACT, address->bytes, address->length) : out_of_memory();
    if (!reply &&
        !(reply = first_free(&q, SAME_ROW, address->bytes, strcspn(address->bytes, "@"))) &&
        (reply = any_free(&q)) && !failed(reply) && q.seen > 1 && !j->read_only) {
        /* It now belongs to this call, so that the next run gives the same. */
        sqlite3_bind_int64(j->prepared[MOVE], 1, q.id);
        sqlite3_bind_text64(j->prepared[MOVE], 2, address->bytes, address->length, SQLITE_STATIC,
                            SQLITE_UTF8);
        run(j->prepared[MOVE]);
    }
    pthread_mutex_unlock(&j->lock);
    return releasing(q.cursor, reply);
}

/* ---- Storing ---- */

static bool insert(journal *j, const journal_entry *e, const buffer *reply, int64_t replaces,
                   double now) {
    sqlite3_stmt *s = j->prepared[INSERT], *old = j->prepared[REPLACE];
    sqlite3_bind_blob(s, 1, e->key.bytes, sizeof e->key, SQLITE_STATIC);
    sqlite3_bind_double(s, 2, now);
    sqlite3_bind_double(s, 8, e->seconds);
    sqlite3_bind_double(s, 9, e->cost);
    sqlite3_bind_text(s, 10, sn_as_text(e->name), -1, SQLITE_STATIC);
    sqlite3_bind_text(s, 11, sn_as_text(e->about), -1, SQLITE_STATIC);
    sqlite3_bind_int(s, 3, (int)e->state);
    sqlite3_bind_text64(s, 4, e->address->bytes, e->address->length, SQLITE_STATIC, SQLITE_UTF8);
    sqlite3_bind_text64(s, 5, e->model->bytes, e->model->length, SQLITE_STATIC, SQLITE_UTF8);
    sqlite3_bind_text64(s, 6, e->request, e->request_size, SQLITE_STATIC, SQLITE_UTF8);
    sqlite3_bind_text64(s, 7, reply->bytes, reply->size, SQLITE_STATIC, SQLITE_UTF8);
    sqlite3_bind_blob(old, 1, e->key.bytes, sizeof e->key, SQLITE_STATIC);
    sqlite3_bind_int64(old, 2, replaces);
    return run(s) && (!replaces || e->state != REPLY_GOOD || run(old));
}

static void write_reply(buffer *b, const sn_value *reply) {
    if (!failed(reply)) {
        buffer_json(b, reply);
        return;
    }
    buffer_string(b, "{\"error\":");
    buffer_json_string(b, reply->bytes, reply->length);
    buffer_char(b, '}');
}

sn_value *journal_store(journal *j, const journal_entry *entries, size_t count, int64_t replaces) {
    pthread_mutex_lock(&j->lock);
    if (!j->db)
        return pthread_mutex_unlock(&j->lock), sn_fail(SN_FAULT_STOPPED, "the runtime is closed");
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    buffer reply = {0};
    bool stored = run(j->prepared[BEGIN]);
    for (size_t i = 0; stored && i < count; i++) {
        reply.size = 0;
        write_reply(&reply, entries[i].reply);
        stored = !reply.exhausted && insert(j, &entries[i], &reply, replaces,
                                            (double)now.tv_sec + (double)now.tv_nsec / 1e9);
    }
    stored = stored && run(j->prepared[COMMIT]);
    sn_value *outcome = stored            ? sn_none()
                        : reply.exhausted ? out_of_memory()
                                          : trouble(j, SN_FAULT_STOPPED, "write");
    if (!stored)
        sqlite3_exec(j->db, "ROLLBACK", NULL, NULL, NULL);
    if (stored &&
        now.tv_sec != j->synced) { /* a commit outlives the process, and this the machine */
        sqlite3_wal_checkpoint_v2(j->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
        j->synced = now.tv_sec;
    }
    buffer_free(&reply);
    pthread_mutex_unlock(&j->lock);
    return outcome;
}

sn_value *journal_note(journal *j, digest key, sn_value *record) {
    sn_value *json = sn_to_json(record);
    pthread_mutex_lock(&j->lock);
    sqlite3_stmt *s = NULL;
    bool stored =
        failed(json) || !j->db || j->read_only ||
        (!sqlite3_prepare_v2(j->db, "REPLACE INTO optimisations VALUES (?, ?)", -1, &s, NULL) &&
         !sqlite3_bind_blob(s, 1, key.bytes, sizeof key, SQLITE_STATIC) &&
         !sqlite3_bind_text(s, 2, json->bytes, -1, SQLITE_STATIC) && run(s));
    sn_value *outcome = !stored        ? trouble(j, SN_FAULT_STOPPED, "write")
                        : failed(json) ? retain(json)
                                       : sn_none();
    sqlite3_finalize(s);
    pthread_mutex_unlock(&j->lock);
    return releasing(json, outcome);
}

/* ---- Reading it all ---- */

static sn_value *column(sqlite3_stmt *s, int i) {
    int type = sqlite3_column_type(s, i);
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
        return type == SQLITE_FLOAT ? sn_float(sqlite3_column_double(s, i))
                                    : sn_int(sqlite3_column_int64(s, i));
    const char *text = (const char *)sqlite3_column_text(s, i);
    return text ? text_trusted(text, utf8_valid_prefix(text, (size_t)sqlite3_column_bytes(s, i)))
                : sn_none();
}

sn_value *journal_each(journal *j, const char *query, int64_t parameter,
                       sn_value *(*visit)(void *data, sn_value *row), void *data) {
    pthread_mutex_lock(&j->lock);
    sqlite3_stmt *s = NULL;
    sn_value *outcome = sn_none();
    int step = !j->db ? SQLITE_DONE : sqlite3_prepare_v2(j->db, query, -1, &s, NULL);
    if (s)
        sqlite3_bind_int64(s, 1, parameter);
    while (s && !failed(outcome) && (step = sqlite3_step(s)) == SQLITE_ROW) {
        sn_value *row = empty_list();
        for (int i = 0; i < sqlite3_column_count(s); i++)
            row = list_append(row, column(s, i));
        outcome = failed(row) ? row : releasing(row, visit(data, row));
    }
    outcome = failed(outcome) || step == SQLITE_DONE ? outcome : trouble(j, SN_FAULT_IO, "read");
    sqlite3_finalize(s);
    pthread_mutex_unlock(&j->lock);
    return outcome;
}
