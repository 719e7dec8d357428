/* Writing replies to a journal. */
#include "base/hash.h"
#include "journal/batches.h"
#include "journal/connection.h"
#include "journal/query.h"
#include "os/clock.h"
#include "value/json.h"
#include <string.h>

/* What the entries of one transaction have in common. */
typedef struct {
    journal *journal;
    double time;
    buffer text; /* Each entry uses it again. */
} transaction;

static void write_reply_json(buffer *out, const sn_value *reply) {
    if (!failed(reply)) {
        buffer_exact_json(out, reply);
        return;
    }
    buffer_string(out, "{\"error\":");
    buffer_json_string(out, reply->bytes, reply->length);
    buffer_char(out, '}');
}

/* Binds a text up to its first NUL, or "" for NULL. */
static void bind_optional_text(sqlite3_stmt *statement, int parameter, const sn_value *text) {
    sqlite3_bind_text(statement, parameter, sn_as_text(text), -1, SQLITE_STATIC);
}

static bool insert_row(const transaction *writing, const journal_entry *entry) {
    const buffer *json = &writing->text;
    sqlite3_stmt *insert = writing->journal->statements[INSERT_REPLY];
    sql_bind_digest(insert, INSERT_DIGEST, &entry->key);
    sql_bind_text(insert, INSERT_ADDRESS, entry->address->bytes, entry->address->length);
    sqlite3_bind_int(insert, INSERT_STATE, (int)entry->state);
    sqlite3_bind_double(insert, INSERT_TIME, writing->time);
    sqlite3_bind_double(insert, INSERT_SECONDS, entry->seconds);
    sqlite3_bind_double(insert, INSERT_COST, entry->cost);
    sql_bind_text(insert, INSERT_MODEL, entry->model->bytes, entry->model->length);
    bind_optional_text(insert, INSERT_NAME, entry->name);
    bind_optional_text(insert, INSERT_ABOUT, entry->about);
    sql_bind_text(insert, INSERT_REPLY_JSON, json->bytes, json->size);
    sql_bind_text(insert, INSERT_REQUEST, entry->request, entry->request_size);
    return sql_run(insert);
}

/* Replaces the older replies whose addresses lie between `from` and the last with `prefix`. */
static bool replace_range(journal *self, const journal_entry *entry, const char *from,
                          const char *prefix) {
    /* To go through a range for each of its many replies would take quadratic time. */
    enum { MANY_STEPS = 256 };
    uint64_t range = hash_bytes((uint64_t)entry->replaces, entry->key.bytes, sizeof entry->key);
    range = hash_bytes(range, from, strlen(from));
    if (tally_get(&self->replaced, range) != 0)
        return true;

    sqlite3_stmt *replace = self->statements[REPLACE_REPLIES];
    sql_bind_digest(replace, REPLACE_DIGEST, &entry->key);
    sql_bind_text(replace, REPLACE_FROM, from, strlen(from));
    sql_bind_text(replace, REPLACE_PREFIX, prefix, strlen(prefix));
    sqlite3_bind_int64(replace, REPLACE_UP_TO, entry->replaces);
    bool has_run = sql_run(replace);
    if (sqlite3_stmt_status(replace, SQLITE_STMTSTATUS_VM_STEP, true) > MANY_STEPS)
        tally_set(&self->replaced, range, 1);
    return has_run;
}

/* Other rows keep their replies, since they may lie beyond the limit of this job. */
static bool replace_older_replies(transaction *writing, const journal_entry *entry) {
    journal *self = writing->journal;
    call_address address = address_read(entry->address->bytes);
    if (address.owner.row == 0)
        return replace_range(self, entry, "", "");

    buffer *own = &writing->text;
    own->size = 0;
    buffer_named_address(own, &address, UP_TO_ROW);
    return !own->exhausted && replace_range(self, entry, own->bytes, own->bytes) &&
           replace_range(self, entry, ADDRESSES_OF_NO_ROW, ADDRESSES_OF_NO_ROW) &&
           replace_range(self, entry, AFTER_NAMED_ADDRESSES, "");
}

static bool write_entry(transaction *writing, const journal_entry *entry) {
    writing->text.size = 0;
    write_reply_json(&writing->text, entry->reply);
    if (writing->text.exhausted || !insert_row(writing, entry))
        return false;

    if (entry->batch_number != 0 &&
        !journal_drop_request(writing->journal, entry->batch_number, entry->batch_line))
        return false;

    /* Only a good reply takes the place of what has been paid for. */
    bool may_replace = entry->state == REPLY_GOOD || entry->failure_replaces;
    if (entry->replaces == 0 || !may_replace)
        return true;
    return replace_older_replies(writing, entry);
}

/* If this returns false, the transaction may still be open. */
static bool commit_entries(transaction *writing, const journal_entry *entries, size_t count) {
    if (!sql_run(writing->journal->statements[BEGIN_WRITING]))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!write_entry(writing, &entries[i]))
            return false;
    }
    return sql_run(writing->journal->statements[COMMIT]);
}

/* A commit outlives the process, but only a checkpoint outlives a power cut. That waits for the
 * disk, so it is made at most once in each second. */
static void sync_if_due(journal *self, double now) {
    int64_t second = (int64_t)now;
    if (second == self->last_sync_time)
        return;
    sqlite3_wal_checkpoint_v2(self->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    self->last_sync_time = second;
}

static sn_value *store_locked(journal *self, const journal_entry *entries, size_t count) {
    if (self->db == NULL)
        return sn_fail(SN_FAULT_STOPPED, "the runtime is closed");

    transaction writing = {.journal = self, .time = unix_seconds()};
    bool committed = commit_entries(&writing, entries, count);
    bool lacked_memory = writing.text.exhausted;
    buffer_free(&writing.text);
    if (committed) {
        sync_if_due(self, writing.time);
        return NULL;
    }

    /* SQLite's error is read first, since the rollback clears it. */
    sn_value *failure = out_of_memory();
    if (!lacked_memory)
        failure = journal_failure(self, SN_FAULT_STOPPED, "write");
    sqlite3_exec(self->db, "ROLLBACK", NULL, NULL, NULL);
    tally_free(&self->replaced);
    return failure;
}

sn_value *journal_store(journal *self, const journal_entry *entries, size_t count) {
    journal_lock(self);
    sn_value *failure = store_locked(self, entries, count);
    pthread_mutex_unlock(&self->lock);
    return failure;
}

/* No index has the addresses, but the search starts at the end, where the reply nearly always is.
 */
sn_value *journal_fail_latest(journal *self, const char *address, size_t size) {
    if (self->read_only)
        return NULL;
    journal_query query = {
        .sql = "UPDATE replies SET state = ?2 WHERE id = (SELECT id FROM replies WHERE state = 0"
               " AND substr(address, 1, ?1) = substr(?3, 1, ?1) ORDER BY id DESC LIMIT 1)",
        .numbers = {(int64_t)size, REPLY_FAILED},
        .text = address};
    return run_query(self, &query);
}
