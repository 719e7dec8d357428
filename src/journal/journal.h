/* The journal: docs/journal-format.md. All of it is thread-safe. */
#ifndef SN_IO_JOURNAL_H
#define SN_IO_JOURNAL_H

#include "base/sha256.h"
#include "value/value.h"

typedef struct journal journal;

typedef enum { REPLY_GOOD, REPLY_FAILED, REPLY_REPLACED } reply_state;

typedef struct {
    digest key;
    const sn_value *address, *model; /* texts */
    const char *request;
    size_t request_size;
    sn_value *reply; /* or a failure, which is recalled as one */
    reply_state state;
    const sn_value *name, *about; /* texts, or NULL */
    double seconds, cost;
} journal_entry;

/* Which stored replies have served a call. It starts zeroed, but for its bounds. */
typedef struct {
    int64_t floor, horizon; /* it may serve the replies after the one, up to the other */
    unsigned char *served;
    table cursors; /* for requests with many replies: the first that may not have served */
} replay_state;
void replay_state_free(replay_state *l);

/* Gives none or a failure; close it either way. A missing file is made by the first recall. */
sn_value *journal_open(journal **j, const char *path, bool read_only);
void journal_shut(journal *j); /* leaves one file. It then recalls nothing and stores nothing. */
void journal_close(journal *j);
int64_t journal_horizon(journal *j);
/* A reply that has not served yet, or NULL, or a failure. */
sn_value *journal_recall(journal *j, replay_state *l, digest key, const sn_value *address,
                         bool failed_too);
/* Stores all or none. Replies to the same requests, up to number `replaces`, serve no more. */
sn_value *journal_store(journal *j, const journal_entry *entries, size_t count, int64_t replaces);
/* Keeps the record of an optimisation, in place of any with the same key. */
sn_value *journal_note(journal *j, digest key, sn_value *record);

/* Hands `visit` each row that `query` gives, as a tuple, until that gives a failure. The query may
 * have one parameter. */
sn_value *journal_each(journal *j, const char *query, int64_t parameter,
                       sn_value *(*visit)(void *data, sn_value *row), void *data);

#endif
