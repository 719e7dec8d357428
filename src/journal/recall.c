/* Finding the stored reply that is to serve a call.
 *
 * The candidates are the replies with the digest of the call's request. Each serves one call, so
 * asking the same thing twice gives two samples. Addresses then see to it that each call gets the
 * same sample in every run, even after the program or the order of its rows has changed. */
#include "journal/connection.h"
#include "value/json.h"
#include <limits.h>
#include <string.h>

/* A request with more candidates than this gets a cursor. */
enum { MANY_CANDIDATES = 16 };

typedef struct {
    journal *journal;
    replay_state *replay;
    served_replies *served; /* The part of `replay` that this call counts in. */
    digest key;
    reply_state worst_state; /* The last state in which a reply may serve. */

    int64_t latest_id;      /* The number of the candidate that was looked at last. */
    size_t candidates_seen; /* Whether they had served or not. */
    sn_value *cursor;       /* Owned: that candidate's address, if there are many, or NULL. */
} reply_search;

static void release_cursor(void *cursor) { release(cursor); }

static void served_replies_free(served_replies *served) {
    mem_free(served->bits);
    table_free(&served->cursors, release_cursor);
}

void replay_state_free(replay_state *replay) {
    served_replies_free(&replay->to_replay_only);
    served_replies_free(&replay->to_others);
}

/* ---- One candidate ---- */

/* Marks a reply as served. It returns false if it has served already, or may not serve. */
static bool claim_reply(const reply_search *search, int64_t id) {
    if (id <= search->replay->floor)
        return false;

    unsigned char *byte = &search->served->bits[id / CHAR_BIT];
    unsigned bit = 1U << (id % CHAR_BIT);
    if ((*byte & bit) != 0)
        return false;
    *byte |= bit;
    return true;
}

/* Returns the reply at which a query stands, or the failure that was stored in its place. */
static sn_value *read_reply(const reply_search *search, sqlite3_stmt *query) {
    const char *json = (const char *)sqlite3_column_text(query, FOUND_REPLY);
    size_t size = (size_t)sqlite3_column_bytes(query, FOUND_REPLY);
    sn_value *reply = json_read_any_number(json, size);
    if (failed(reply) && !ends_run(reply)) {
        release(reply);
        return sn_fail(SN_FAULT_STOPPED, "reply %lld of the journal %s is damaged",
                       (long long)search->latest_id, search->journal->path);
    }
    if (sqlite3_column_int(query, FOUND_STATE) != REPLY_FAILED)
        return reply;

    /* A reply without an error, such as one that was cut off, fails its call again by itself. */
    const sn_value *error = sn_field(reply, "error");
    if (error != NULL)
        replace_value(&reply, sn_fail_with(SN_FAULT_MODEL, sn_as_text(error), NULL));
    return reply;
}

static void advance_cursor(reply_search *search, sqlite3_stmt *query) {
    if (search->cursor == NULL && search->candidates_seen <= MANY_CANDIDATES)
        return;
    const char *address = (const char *)sqlite3_column_text(query, FOUND_ADDRESS);
    size_t size = (size_t)sqlite3_column_bytes(query, FOUND_ADDRESS);
    replace_value(&search->cursor, text_trusted(address, size));
}

/* ---- One query ---- */

/* Steps through the candidates up to the first that has not served, and claims it. Returns its
 * reply, or NULL if there is none, or a failure. */
static sn_value *claim_first_free(reply_search *search, statement_name name) {
    sqlite3_stmt *query = search->journal->statements[name];
    for (;;) {
        int status = sqlite3_step(query);
        if (status == SQLITE_DONE)
            return NULL;
        if (status != SQLITE_ROW)
            return journal_failure(search->journal, SN_FAULT_STOPPED, "read");

        search->latest_id = sqlite3_column_int64(query, FOUND_ID);
        search->candidates_seen++;
        if (name == FIND_ANYWHERE)
            advance_cursor(search, query);
        if (claim_reply(search, search->latest_id))
            return read_reply(search, query);
    }
}

/* Runs one of the three queries for candidates, with the result of claim_first_free. */
static sn_value *find_reply(reply_search *search, statement_name name, const char *address,
                            size_t address_size) {
    sqlite3_stmt *query = search->journal->statements[name];
    sql_bind_digest(query, FIND_DIGEST, &search->key);
    sqlite3_bind_int64(query, FIND_HORIZON, search->replay->horizon);
    sqlite3_bind_int(query, FIND_WORST_STATE, (int)search->worst_state);
    sql_bind_text(query, FIND_ADDRESS, address, address_size);

    sn_value *reply = claim_first_free(search, name);
    /* One step more tells adopt_reply whether there was a choice. */
    if (name == FIND_ANYWHERE && reply != NULL && !failed(reply) &&
        sqlite3_step(query) == SQLITE_ROW)
        search->candidates_seen++;
    sqlite3_reset(query);
    return reply;
}

/* ---- A reply from anywhere ---- */

/* A cursor that cannot be saved for want of memory only makes the next search slower. */
static void save_cursor(const reply_search *search) {
    if (search->cursor == NULL || failed(search->cursor))
        return;
    sn_value *key = text_trusted((const char *)search->key.bytes, sizeof search->key.bytes);
    if (failed(key))
        return;

    void **slot = table_slot(&search->served->cursors, key);
    if (slot != NULL) {
        release(*slot);
        *slot = retain(search->cursor);
    }
    release(key);
}

/* Many calls that make one request would each look through all its replies. So they go in the order
 * of addresses, and each starts where the last one stopped. */
static sn_value *find_reply_anywhere(reply_search *search) {
    /* This key only borrows the digest, so that the look-up allocates nothing. */
    sn_value key = {
        .kind = SN_TEXT, .bytes = (char *)search->key.bytes, .length = sizeof search->key.bytes};
    sn_value *start = table_get(&search->served->cursors, &key);

    search->cursor = retain(start);
    sn_value *reply = find_reply(search, FIND_ANYWHERE, sn_as_text(start), sn_length(start));
    save_cursor(search);
    replace_value(&search->cursor, NULL);
    return reply;
}

/* Gives the reply that was just claimed the call's address, so that the next run makes the same
 * choice. An only candidate needs none. If the file cannot be written, the reply still serves. */
static void adopt_reply(const reply_search *search, const sn_value *address) {
    if (search->candidates_seen <= 1 || search->journal->read_only)
        return;
    /* Where some calls may only be replayed, the others leave each reply where those will look. */
    const served_replies *replayed = &search->replay->to_replay_only;
    if (search->served != replayed && replayed->bits != NULL)
        return;

    sqlite3_stmt *move = search->journal->statements[MOVE_REPLY];
    sqlite3_bind_int64(move, MOVE_ID, search->latest_id);
    sql_bind_text(move, MOVE_ADDRESS, address->bytes, address->length);
    sql_run(move);
}

/* ---- Recalling ---- */

static sn_value *find_best_reply(reply_search *search, const sn_value *address) {
    sn_value *reply = find_reply(search, FIND_AT_ADDRESS, address->bytes, address->length);
    if (reply != NULL)
        return reply;

    size_t rows_size = strcspn(address->bytes, "@");
    reply = find_reply(search, FIND_IN_ROW, address->bytes, rows_size);
    if (reply != NULL)
        return reply;

    reply = find_reply_anywhere(search);
    if (reply != NULL && !failed(reply))
        adopt_reply(search, address);
    return reply;
}

static sn_value *recall_locked(reply_search *search, const sn_value *address) {
    /* A call that is not recalled will be stored, so this is where a missing file is made. A path
     * that cannot be written then fails before anything is paid for. */
    journal *self = search->journal;
    if (self->file_is_missing && !self->read_only) {
        sn_value *failure = journal_connect(self);
        if (failure != NULL)
            return failure;
        self->file_is_missing = false;
    }

    replay_state *replay = search->replay;
    if (self->db == NULL || replay->horizon == replay->floor)
        return NULL;
    served_replies *served = search->served;
    if (served->bits == NULL) {
        served->bits = mem_zeroed((size_t)replay->horizon / CHAR_BIT + 1, 1);
        if (served->bits == NULL)
            return out_of_memory();
    }
    return find_best_reply(search, address);
}

sn_value *journal_recall(journal *self, replay_state *replay, const reply_query *call) {
    reply_search search = {
        .journal = self, .replay = replay, .key = call->key, .worst_state = REPLY_GOOD};
    search.served = call->replay_only ? &replay->to_replay_only : &replay->to_others;
    if (call->failed_too)
        search.worst_state = REPLY_FAILED;

    pthread_mutex_lock(&self->lock);
    sn_value *reply = recall_locked(&search, call->address);
    pthread_mutex_unlock(&self->lock);
    return reply;
}
