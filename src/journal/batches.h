/* The batches that were submitted to providers, and those of their requests that no call has had a
 * reply from. docs/journal-format.md describes the two tables, which the first batch makes.
 *
 * Unless it says otherwise, each function takes the journal's lock, and returns NULL or a failure
 * that ends the run. */
#ifndef SN_JOURNAL_BATCHES_H
#define SN_JOURNAL_BATCHES_H

#include "journal/journal.h"

/* Its texts are borrowed, and are empty where there is nothing to say. */
typedef struct {
    int64_t number; /* The journal's own, from 1. */
    const char *tag;
    const char *id;          /* The provider's. It is empty until that is known. */
    const char *previous_id; /* That of the account's newest batch just before this one. */
    const char *model;
    const char *url;
    double time;
    size_t request_count;
    size_t byte_count;
    bool has_ended;
} stored_batch;

typedef struct {
    size_t line; /* Its place in the batch, from 0. */
    digest key;
    unsigned quirks;
    const char *correction; /* The body if it asks for a correction, and else empty. */
    bool has_response;
} stored_request;

/* Stores a batch that is about to be submitted, waits for the disk, and sets its `number`. */
sn_value *journal_add_batch(journal *self, stored_batch *batch, const stored_request *requests);

/* Stores the id that the provider has given to a batch. */
sn_value *journal_name_batch(journal *self, int64_t number, const char *id);

/* Keeps the body of a successful response until a call wants it. */
sn_value *journal_keep_response(journal *self, int64_t number, size_t line, const buffer *body);

/* Appends such a body, or nothing if another process has used it meanwhile. */
sn_value *journal_read_response(journal *self, int64_t number, size_t line, buffer *body);

/* Notes that nothing more will come of a batch, and forgets its requests that have no response. */
sn_value *journal_end_batch(journal *self, int64_t number);

/* Is told of each batch that is open or has responses, and after it of each of its requests. The
 * functions return false when memory runs out, and must not use the journal. */
typedef struct {
    bool (*batch)(void *data, const stored_batch *batch);
    bool (*request)(void *data, const stored_request *request);
    void *data;
} batch_visitor;

sn_value *journal_visit_batches(journal *self, const batch_visitor *visitor);

/* For a run that only reads: finds a request with the key in `*found` that this replay has not seen
 * yet, and sets its `quirks` and `has_response`. It appends any response to `body`. It returns
 * false if there is none, or if the file cannot be read. */
bool journal_peek_request(journal *self, replay_state *replay, stored_request *found, buffer *body);

/* Forgets a request whose reply is being stored. The caller holds the lock, and has begun the
 * transaction. It returns whether it worked. */
bool journal_drop_request(journal *self, int64_t number, size_t line);

#endif
