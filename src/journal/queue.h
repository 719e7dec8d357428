/* Queues of stored replies to one request, in the order in which they are to serve.
 *
 * A queue is read from the journal for one call, and kept for the later ones if it took long to
 * read. So many calls that make one request cost no more than as many that make different ones. */
#ifndef SN_JOURNAL_QUEUE_H
#define SN_JOURNAL_QUEUE_H

#include "journal/connection.h"

/* A stored reply that may serve. */
typedef struct {
    int64_t id;
    reply_state state;
    sn_value *text;       /* Its address, owned, */
    call_address address; /* and the parts of that. */
    uint64_t about;       /* If its address is numbered, the hash_about of its input. Else 0. */
    uint64_t place;       /* For a spare reply: where its outermost row stood when last seen. */
    uint64_t rank;        /* Replies are sorted by this first. */
} candidate;

typedef struct reply_queue {
    candidate *items;
    size_t count;
    size_t capacity;
    size_t next; /* Those before this one can serve no more. */

    /* What the queue's user has found out about the replies. */
    tally notes;
    uint64_t family;    /* That of the rows whose replies were read, if there is only one. */
    bool has_many_rows; /* There is more than one. */
} reply_queue;

/* How to fill a queue. */
typedef struct {
    /* Says whether a reply belongs in it, and may set its rank. */
    bool (*admit)(void *data, reply_queue *queue, candidate *reply);
    /* Sorts the replies that were admitted. */
    void (*arrange)(reply_queue *queue);
    void *data;

    const digest *key;
    const buffer *bound; /* What their addresses start with, and then LAST_CHARACTER. */
    reply_state worst_state;
    int64_t floor; /* Their numbers are above this, and at most the horizon. */
    int64_t horizon;
} queue_source;

/* Fills a zeroed queue, which the caller frees in any case, and says whether it is worth keeping.
 * Returns NULL or a failure. */
sn_value *queue_read(journal *self, const queue_source *source, reply_queue *queue,
                     bool *is_worth_keeping);

/* Frees a queue's replies, and zeroes it. */
void queue_clear(reply_queue *queue);

/* Returns the seniority of a reply that has the address under which it was stored. */
uint64_t seniority_of_id(int64_t id);

/* Sorts replies as they were drawn: program by program, and within each in that program's order.
 * Their rank becomes the seniority of their program. */
void queue_sort_as_drawn(reply_queue *queue);

/* Sorts replies by rank, and then by the place of their rows. */
void queue_sort_by_row(reply_queue *queue);

#endif
