/* The queries that read a journal through. */
#include "journal/scan.h"
#include "base/unicode.h"
#include "journal/query.h"

/* The columns of SELECT_REPLY. */
enum {
    COLUMN_ID,
    COLUMN_STATE,
    COLUMN_TIME,
    COLUMN_SECONDS,
    COLUMN_COST,
    COLUMN_ADDRESS,
    COLUMN_MODEL,
    COLUMN_NAME,
    COLUMN_ABOUT,
    COLUMN_REPLY,
    COLUMN_REQUEST
};

sn_value *text_in_column(sqlite3_stmt *statement, int column) {
    const char *text = (const char *)sqlite3_column_text(statement, column);
    if (text == NULL)
        return sn_none();
    size_t size = (size_t)sqlite3_column_bytes(statement, column);
    return text_trusted(text, utf8_valid_prefix(text, size));
}

sn_value *visit_reply(void *visitor, sqlite3_stmt *statement) {
    const reply_visitor *given = visitor;
    journal_row row;
    row.id = sqlite3_column_int64(statement, COLUMN_ID);
    row.state = (reply_state)sqlite3_column_int(statement, COLUMN_STATE);
    row.time = sqlite3_column_double(statement, COLUMN_TIME);
    row.seconds = sqlite3_column_double(statement, COLUMN_SECONDS);
    row.cost = sqlite3_column_double(statement, COLUMN_COST);
    row.address = text_in_column(statement, COLUMN_ADDRESS);
    row.model = text_in_column(statement, COLUMN_MODEL);
    row.name = text_in_column(statement, COLUMN_NAME);
    row.about = text_in_column(statement, COLUMN_ABOUT);
    row.reply_json = text_in_column(statement, COLUMN_REPLY);
    row.request_json = text_in_column(statement, COLUMN_REQUEST);

    sn_value *texts[] = {row.address, row.model,      row.name,
                         row.about,   row.reply_json, row.request_json};
    sn_value *failure = NULL;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (failed(texts[i]))
            failure = out_of_memory();
    }
    if (failure == NULL)
        failure = given->visit(given->data, &row);

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        release(texts[i]);
    return failure;
}

static sn_value *visit_results(journal *self, const journal_query *query, sqlite3_stmt *statement) {
    for (;;) {
        int status = sqlite3_step(statement);
        if (status == SQLITE_DONE)
            return NULL;
        if (status != SQLITE_ROW)
            return journal_failure(self, SN_FAULT_IO, "read");

        sn_value *failure = query->visit(query->data, statement);
        if (failure != NULL)
            return failure;
    }
}

sn_value *run_query_locked(journal *self, const journal_query *query) {
    if (self->db == NULL)
        return NULL;

    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(self->db, query->sql, -1, &statement, NULL) != SQLITE_OK)
        return journal_failure(self, SN_FAULT_IO, "read");
    for (int i = 0; i < MAX_QUERY_NUMBERS; i++)
        sqlite3_bind_int64(statement, i + 1, query->numbers[i]);
    sqlite3_bind_text(statement, MAX_QUERY_NUMBERS + 1, query->text, -1, SQLITE_STATIC);

    sn_value *failure = visit_results(self, query, statement);
    sqlite3_finalize(statement);
    return failure;
}

sn_value *run_query(journal *self, const journal_query *query) {
    journal_lock(self);
    sn_value *failure = run_query_locked(self, query);
    pthread_mutex_unlock(&self->lock);
    return failure;
}
