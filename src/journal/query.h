/* Running a query that reads a journal through, for the files of this folder. Such queries are
 * rare, so each is prepared when it is needed. */
#ifndef SN_JOURNAL_QUERY_H
#define SN_JOURNAL_QUERY_H

#include "journal/connection.h"
#include "journal/scan.h"

/* The start of a query for visit_reply. The request, or NULL, must follow as the last column. */
#define SELECT_REPLY "SELECT id, state, time, seconds, cost, address, model, name, about, reply, "

enum { MAX_QUERY_NUMBERS = 2 };

typedef struct {
    const char *sql;
    int64_t numbers[MAX_QUERY_NUMBERS]; /* For as many of its parameters ?1 and ?2 as it has. */
    const char *text;                   /* For its parameter ?3, if it has that. It may be NULL. */

    /* Is called for each result, and returns NULL to go on, or a failure to stop. */
    sn_value *(*visit)(void *data, sqlite3_stmt *statement);
    void *data;
} journal_query;

/* Runs a query, unless the journal has no file. Returns NULL or a failure. */
sn_value *run_query(journal *self, const journal_query *query);

/* Does the same for a caller that holds the journal's lock. */
sn_value *run_query_locked(journal *self, const journal_query *query);

/* Returns a cell as text, or none for SQL's NULL. It fails only for memory. */
NEVER_NULL sn_value *text_in_column(sqlite3_stmt *statement, int column);

typedef struct {
    journal_row_visitor visit;
    void *data;
} reply_visitor;

/* The `visit` of a query that starts with SELECT_REPLY. Its `data` is a reply_visitor. */
sn_value *visit_reply(void *visitor, sqlite3_stmt *statement);

#endif
