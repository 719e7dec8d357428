/* An index of a journal's calls by row and by time, for the report.
 *
 * It is kept in temporary tables, which lie in a scratch file and go when the journal is closed. So
 * the memory that it takes does not grow with the journal. Visitors are as scan.h describes. */
#ifndef SN_JOURNAL_ROW_INDEX_H
#define SN_JOURNAL_ROW_INDEX_H

#include "journal/scan.h"

/* What the index keeps of a call. */
typedef struct {
    /* Calls with one `row_name`, other than 0, are of one row. Calls without a name are of one row
     * if they have the same number and `about`. If that is empty, the latest row of the number will
     * do, since a call on a row's behalf, as from inside a tool, does not know the row's input. */
    uint64_t row_name;
    int64_t row_number;
    bool was_moved; /* It was made for another row, so its `about` is not that of this one. */

    bool is_notable;
    bool matches;
    int kind; /* Any number, which journal_visit_times gives back. */
} indexed_call;

/* The calls that were made for one row of a data set. There is at least one. */
typedef struct {
    int64_t id;      /* From 1, in the order of the rows' first calls. */
    int64_t number;  /* That of its latest call. */
    sn_value *about; /* Text: the start of its input. */
    size_t call_count;
    bool is_notable; /* One of its calls is. */
} indexed_row;

typedef struct {
    size_t all;
    size_t matching; /* Those of which a call matches. */
} row_counts;

typedef struct {
    double end; /* When it was stored, in seconds. */
    double seconds;
    int kind;
} timed_call;

/* Fills in `*call` for a stored reply. Returns NULL or a failure. */
typedef sn_value *(*call_describer)(void *data, const journal_row *stored, indexed_call *call);

typedef sn_value *(*timed_call_visitor)(void *data, const timed_call *call);

/* Makes the index, once, from each reply in the order stored, and sets `*counts`. Requests are most
 * of a journal's bytes, so they are read only for calls named `requests_of`, or for all if that is
 * NULL. Returns NULL or a failure. */
sn_value *journal_index_rows(journal *self, const char *requests_of, call_describer describe,
                             void *data, row_counts *counts);

/* Sets `*row` to the first matching row with an id above `after`, or to zeros if there is none. The
 * caller releases its `about`. Returns NULL or a failure. */
sn_value *journal_next_row(journal *self, int64_t after, bool only_notable, indexed_row *row);

/* Visits the first `count` replies of a row, with their requests. */
sn_value *journal_visit_calls_of_row(journal *self, int64_t row_id, int64_t count,
                                     journal_row_visitor visit, void *data);

/* Visits all the calls in the order in which they started. */
sn_value *journal_visit_times(journal *self, timed_call_visitor visit, void *data);

#endif
