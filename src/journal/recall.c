/* Serving a call from the journal. search.c chooses the reply, and this file reads it, and writes
 * down whose it has become. */
#include "journal/about.h"
#include "journal/search.h"
#include "value/json.h"
#include <limits.h>

void replay_state_free(replay_state *replay) {
    served_replies_free(&replay->to_replay_only);
    served_replies_free(&replay->to_others);
    ledger_free(&replay->roster.listed);
    shared_counts_free(replay->roster.since_fork);
    tally_free(&replay->roster.facts);
    tally_free(&replay->roster.former.facts);
}

/* ---- Choosing ---- */

/* Most calls that a journal cannot answer are new to it, and one query tells that. */
static bool may_have_replies(journal *self, const digest *key) {
    sqlite3_stmt *query = self->statements[FIND_ANY_REPLY];
    sql_bind_digest(query, FIND_DIGEST, key);
    int status = sqlite3_step(query);
    sqlite3_reset(query);
    return status != SQLITE_DONE;
}

static bool search_under(reply_search *search, const digest *key, bool (*step)(reply_search *)) {
    search->key = key;
    return key != NULL && step(search);
}

static void choose_reply(reply_search *search, const reply_query *call) {
    const digest *key = &call->key;
    if (search_under(search, key, search_own_call))
        return;

    if (!may_have_replies(search->journal, key))
        key = NULL;
    const digest *older_key = call->older_key;
    if (older_key != NULL && !may_have_replies(search->journal, older_key))
        older_key = NULL;

    if (search_under(search, key, search_own_row) || search_under(search, key, search_own_place))
        return;
    if (search_under(search, older_key, search_own_place))
        return;
    if (!search_under(search, key, search_spare))
        search_under(search, older_key, search_spare);
}

/* ---- Reading ---- */

/* Returns the reply at which a query stands, or the failure that was stored in its place. */
static sn_value *parse_reply(const reply_search *search, sqlite3_stmt *query) {
    const char *json = (const char *)sqlite3_column_text(query, 0);
    size_t size = (size_t)sqlite3_column_bytes(query, 0);
    sn_value *reply = json_read_any_number(json, size);
    if (failed(reply) && !ends_run(reply)) {
        release(reply);
        return sn_fail(SN_FAULT_STOPPED, "reply %lld of the journal %s is damaged",
                       (long long)search->id, search->journal->path);
    }
    if (search->state != REPLY_FAILED)
        return reply;

    /* A reply without an error, such as one that was cut off, fails its call again by itself. */
    const sn_value *error = sn_field(reply, "error");
    if (error != NULL)
        replace_value(&reply, sn_fail_with(SN_FAULT_MODEL, sn_as_text(error), NULL));
    return reply;
}

/* Returns the chosen reply, or a failure. It returns NULL if somebody has deleted the reply. */
static sn_value *read_reply(const reply_search *search) {
    sqlite3_stmt *query = search->journal->statements[READ_REPLY];
    sqlite3_bind_int64(query, READ_ID, search->id);
    sn_value *reply = NULL;
    int status = sqlite3_step(query);
    if (status == SQLITE_ROW)
        reply = parse_reply(search, query);
    else if (status != SQLITE_DONE)
        reply = journal_failure(search->journal, SN_FAULT_STOPPED, "read");
    sqlite3_reset(query);
    return reply;
}

/* ---- Giving a reply to another call ---- */

static bool may_write(const journal *self, const replay_state *replay) {
    return !self->read_only && !replay->only_reads;
}

static bool needs_new_address(const reply_search *search) {
    const call_owner *caller = &search->call.owner;
    const call_owner *owner = &search->found.owner;
    if (caller->row == 0 || !may_write(search->journal, search->replay))
        return false;
    /* Where some calls may only be replayed, the others leave each reply where those will look. */
    const served_replies *replayed = &search->replay->to_replay_only;
    if (search->served != replayed && replayed->bits != NULL)
        return false;
    return owner->row != caller->row || owner->inner != caller->inner ||
           owner->program != caller->program;
}

/* Gives the chosen reply the call's address and digest, so that the call has it from now on. If the
 * file cannot be written, the reply still serves. */
static void adopt_reply(const reply_search *search, const digest *key) {
    call_address moved = search->call;
    if (search->program_seniority > 1) {
        /* The replies that a program takes stay ahead of those that it leaves. */
        moved.former_row = search->found.former_row;
        moved.seniority = search->program_seniority - 1;
    } else {
        /* Another row's reply comes after all that this row has already. */
        moved.former_row = search->found.owner.row;
        moved.seniority = seniority_of_id(search->replay->horizon + 1) - 1;
    }
    buffer address = {0};
    buffer_named_address(&address, &moved, WHOLE_ADDRESS);
    if (!address.exhausted) {
        sqlite3_stmt *move = search->journal->statements[MOVE_REPLY];
        sqlite3_bind_int64(move, MOVE_ID, search->id);
        sql_bind_digest(move, MOVE_DIGEST, key);
        sql_bind_text(move, MOVE_ADDRESS, address.bytes, address.size);
        sql_run(move);
    }
    buffer_free(&address);
}

/* ---- Recalling ---- */

static sn_value *find_reply(reply_search *search, const reply_query *call) {
    journal_begin_reading(search->journal);
    choose_reply(search, call);
    sn_value *reply = search->failure;
    if (reply == NULL)
        reply = tally_failure(&search->replay->roster.facts);
    if (reply == NULL && search->id != 0)
        reply = read_reply(search);

    bool has_reply = reply != NULL && !(failed(reply) && ends_run(reply));
    bool must_write = has_reply && needs_new_address(search);
    if (must_write || !call->keeps_reading)
        journal_end_reading(search->journal);
    if (must_write)
        adopt_reply(search, &call->key);
    return reply;
}

/* A call that is not recalled will be stored, so a recall makes a missing file. A path that cannot
 * be written then fails before anything is paid for. Returns NULL or a failure. */
static sn_value *make_missing_file(journal *self) {
    if (!self->file_is_missing || self->read_only)
        return NULL;
    sn_value *failure = journal_connect(self);
    if (failure == NULL)
        self->file_is_missing = false;
    return failure;
}

static sn_value *recall_locked(reply_search *search, const reply_query *call) {
    journal *self = search->journal;
    sn_value *failure = make_missing_file(self);
    if (failure != NULL)
        return failure;
    if (self->db == NULL)
        return NULL;

    replay_state *replay = search->replay;
    if (may_write(self, replay))
        roster_save(self, &replay->roster);
    if (replay->horizon == replay->floor)
        return NULL;

    served_replies *served = search->served;
    if (served->bits == NULL) {
        served->bits = mem_zeroed(((size_t)replay->horizon / CHAR_BIT) + 1, 1);
        if (served->bits == NULL)
            return out_of_memory();
    }
    return find_reply(search, call);
}

sn_value *journal_recall(journal *self, replay_state *replay, reply_query *call) {
    reply_search search = {.journal = self,
                           .replay = replay,
                           .call = address_read(call->address->bytes),
                           .about = hash_about(sn_as_text(call->about)),
                           .worst_state = REPLY_GOOD,
                           .is_early = call->is_early};
    search.served = call->replay_only ? &replay->to_replay_only : &replay->to_others;
    if (call->failed_too)
        search.worst_state = REPLY_FAILED;

    pthread_mutex_lock(&self->lock);
    sn_value *reply = recall_locked(&search, call);
    pthread_mutex_unlock(&self->lock);
    call->must_wait = search.must_wait;
    return reply;
}

void journal_stop_reading(journal *self) {
    journal_lock(self);
    pthread_mutex_unlock(&self->lock);
}

/* ---- Replies that serve any call ---- */

static sn_value *find_latest(reply_search *search, int64_t floor) {
    sqlite3_stmt *query = search->journal->statements[FIND_LATEST_REPLY];
    sql_bind_digest(query, LATEST_DIGEST, search->key);
    sqlite3_bind_int64(query, LATEST_FLOOR, floor);
    sqlite3_bind_int(query, LATEST_WORST_STATE, (int)search->worst_state);

    sn_value *reply = NULL;
    int status = sqlite3_step(query);
    if (status == SQLITE_ROW) {
        search->id = sqlite3_column_int64(query, FOUND_ID);
        search->state = (reply_state)sqlite3_column_int(query, FOUND_STATE);
        reply = read_reply(search);
    } else if (status != SQLITE_DONE) {
        reply = journal_failure(search->journal, SN_FAULT_STOPPED, "read");
    }
    sqlite3_reset(query);
    return reply;
}

sn_value *journal_find(journal *self, const digest *key, int64_t floor, reply_state worst_state) {
    reply_search search = {.journal = self, .key = key, .worst_state = worst_state};
    journal_lock(self);
    sn_value *result = make_missing_file(self);
    if (result == NULL && self->db != NULL)
        result = find_latest(&search, floor);
    pthread_mutex_unlock(&self->lock);
    return result;
}
