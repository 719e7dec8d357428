/* The journal: an SQLite file of replies, so that no call is paid for twice.
 *
 * docs/journal-format.md describes the file. Each function here may be called on any thread, and
 * journal/scan.h has those that read a journal through. */
#ifndef SN_JOURNAL_JOURNAL_H
#define SN_JOURNAL_JOURNAL_H

#include "base/sha256.h"
#include "journal/roster.h"

typedef struct journal journal;

/* These numbers are stored in the file. */
typedef enum {
    REPLY_GOOD = 0,
    REPLY_FAILED = 1,  /* It failed its call. */
    REPLY_REPLACED = 2 /* The call was asked again, so this reply serves no more. */
} reply_state;

/* ---- Opening and closing ---- */

/* Sets `*opened` to the journal at `path`, and returns NULL or a failure. Either way the caller
 * closes `*opened`. A missing file is no failure: the first recall makes it, unless `read_only`. A
 * file that is not a journal of this version is refused and left untouched. */
sn_value *journal_open(journal **opened, const char *path, bool read_only);

/* Returns NULL, or a failure that ends the run if the file can only be read. Such a journal still
 * replays, so ask this before each call that it would have to store. It accepts NULL. */
sn_value *journal_check_writable(const journal *self);

/* Lets go of the file, which folds SQLite's log into it and so leaves one file. From then on the
 * journal recalls nothing and stores nothing, but other threads may still call it. */
void journal_shut(journal *self);

/* Shuts and frees a journal that nobody else uses. It accepts NULL. */
void journal_close(journal *self);

/* ---- Recalling ---- */

/* Returns the number of the latest reply, or 0 if there is none. Replies count from 1. */
int64_t journal_horizon(journal *self);

/* The stored replies that have served a call, since each serves only one. */
typedef struct {
    unsigned char *bits; /* One for each reply, by its number. It is NULL before the first call. */

    /* The queues that are kept, and by a hash of what each was read for, its index plus 1. */
    struct reply_queue *queues;
    size_t queue_count;
    size_t queue_capacity;
    tally queue_indexes;

    tally heirs; /* For each request, which row has taken over the replies of which other. */
} served_replies;

/* It starts zeroed, but for its first three members. The journal's lock guards the rest.
 *
 * Calls that may only be replayed count apart from the others. A backward pass may repeat a request
 * of a forward pass, as that of a fixpoint does, and must not use up the reply that a later row's
 * forward pass needs. */
typedef struct {
    int64_t floor;   /* Only the replies after this number may serve, */
    int64_t horizon; /* up to and including this one. */
    bool only_reads; /* Its calls are to change nothing in the journal. */
    row_roster roster;
    served_replies to_replay_only;
    served_replies to_others;
} replay_state;

/* A call that looks for a stored reply. */
typedef struct {
    digest key;              /* Of the request. */
    const digest *older_key; /* Another under which an older journal may have it, or NULL. */
    const sn_value *address; /* Text. It is borrowed. */
    const sn_value *about;   /* As in a journal_entry. */
    bool failed_too;         /* A reply that failed its call may serve. */
    bool replay_only;        /* The call fails if no reply serves it. */

    /* The file stays locked for reading, which makes the next recall quicker. The caller must then
     * call journal_stop_reading soon, as another process cannot empty its log until that. */
    bool keeps_reading;

    /* A call before it in its row has yet to be made, and may be the same. So only a reply that was
     * stored for this very call may serve it now. If another would, the recall sets `must_wait`. */
    bool is_early;
    bool must_wait;
} reply_query;

/* Frees what a replay_state has gathered. */
void replay_state_free(replay_state *replay);

/* Returns a reply to the call's request that has not served yet, and marks it as served. The
 * reply is the row's own, or else one that no other row will want. With `failed_too`, a stored
 * error comes back as a failure with SN_FAULT_MODEL.
 *
 * It returns NULL if there is no such reply, and a failure that ends the run if the file cannot be
 * made or read. */
sn_value *journal_recall(journal *self, replay_state *replay, reply_query *call);

/* Ends what `keeps_reading` has begun, if nothing else has. */
void journal_stop_reading(journal *self);

/* Recalls a reply that may serve any number of calls, as an embedding does. It is the latest good
 * one to the request, whoever asked for it and however recently, or else the latest that has failed
 * if `worst_state` allows that. Only those after the number `floor` count. It returns what
 * journal_recall does. */
sn_value *journal_find(journal *self, const digest *key, int64_t floor, reply_state worst_state);

/* ---- Storing ---- */

/* A reply to be stored. It borrows all that it points to. */
typedef struct {
    digest key;              /* Of the request. */
    const sn_value *address; /* Text: that of the call. */
    const sn_value *model;   /* Text: the name of the model or of the tool. */
    const char *request;     /* The body as it was sent, or a tool's arguments. */
    size_t request_size;
    sn_value *reply; /* It may be a failure, which is then recalled as one. */
    reply_state state;
    const sn_value *name;  /* Text: what the program calls the call. It may be NULL. */
    const sn_value *about; /* Text: the start of the row's input. It may be NULL. */
    double seconds;        /* How long the request took. */
    double cost;
    /* If the reply is good, it replaces those to the same request that its row has, or that no row
     * has, up to this number. With 0 it replaces none. */
    int64_t replaces;
    bool failure_replaces; /* It replaces them even if it is not good, as none was paid for. */

    /* The request in a batch that had this reply, and is forgotten in the same commit. */
    int64_t batch_number; /* 0 if there is none. */
    size_t batch_line;
} journal_entry;

/* Stores all the entries or none, and returns NULL or a failure that ends the run. */
sn_value *journal_store(journal *self, const journal_entry *entries, size_t count);

/* Marks as REPLY_FAILED the latest good reply whose address starts with the first `size` bytes of
 * `address`. A journal that is read-only stays as it is. Returns NULL or a failure. */
sn_value *journal_fail_latest(journal *self, const char *address, size_t size);

#endif
