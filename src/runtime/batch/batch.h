/* A batch and its lines. Only this folder includes it, and only the loop's thread uses them. */
#ifndef SN_RUNTIME_BATCH_BATCH_H
#define SN_RUNTIME_BATCH_BATCH_H

#include "provider/batch_protocol.h"
#include "runtime/batch/exchange.h"

typedef struct batch batch;

typedef enum {
    LINE_GONE,     /* Its reply is stored, or it will have none. */
    LINE_OPEN,     /* Its result has not been read. */
    LINE_COLLECTED /* Its response is in the journal, for the first call that wants it. */
} line_state;

typedef struct batch_line {
    batch *batch;
    line_state state;
    digest key;
    unsigned quirks;
    sn_value *correction; /* The body if it asks for a correction, and else NULL. */

    /* The call that is to have its result, or NULL. One that has been abandoned stays, so that its
     * reply is counted and stored, until another call wants the line. */
    model_call *call;
    bool is_free; /* It is in the core's `free_lines`, which may still list one that is gone. */
    struct batch_line *next_free;
} batch_line;

/* In their usual order. A batch is in the journal from BATCH_SUBMITTING on. */
typedef enum {
    BATCH_MARKING,     /* Noting the account's newest batch, after which this one will come. */
    BATCH_UPLOADING,   /* Only for a provider that wants a file. */
    BATCH_SUBMITTING,  /* From here on it may have to be paid for. */
    BATCH_SEARCHING,   /* Only if the response to that was lost. */
    BATCH_POLLING,     /* Waiting for it to end. */
    BATCH_DOWNLOADING, /* Fetching its results. */
    BATCH_ENDED
} batch_stage;

/* The looking for a batch that may or may not have been submitted. It owns its values. */
typedef struct {
    sn_value
        *cause; /* The failure of the submission, or NULL if it was another process that tried. */
    sn_value *cursor;     /* The last id on the page that was read last, or NULL at the start. */
    sn_value *candidate;  /* The id of the oldest batch so far that could be this one, or NULL. */
    table strangers;      /* Its keys are the ids of candidates that were somebody else's. */
    double patient_until; /* A provider may take until this time to list it. 0 at the start. */
} batch_search;

/* It owns its values, which are texts unless they say otherwise. */
struct batch {
    batch *next;
    model_route *route; /* NULL while its server cannot be reached with the present settings. */
    const batch_protocol *protocol; /* That of the route. */
    sn_value *model;
    sn_value *url; /* The route's, without its query. */

    int64_t number; /* In the journal, or 0. */
    sn_value *tag;  /* No other batch has it. The custom ids of its lines start with it. */
    sn_value *id;   /* The provider's, or NULL. */
    sn_value *previous_id;
    bool is_guessed;     /* The id is that of a candidate, which only its results can confirm. */
    bool is_inherited;   /* An earlier runtime submitted it. */
    double submitted_at; /* In seconds since 1970. */
    size_t byte_count;

    batch_line *lines;
    size_t line_count;
    size_t call_count;   /* The lines that have a call, */
    size_t wanted_count; /* and those of them that are not free. */
    size_t free_count;

    batch_stage stage;
    double
        due_at; /* When to take the next step. It is INFINITY if only a call can bring that on. */
    exchange exchange;
    spool document; /* What is to be posted, or has been downloaded. */
    batch_search search;
    sn_value *status;      /* The provider's latest word on it, as parsed JSON, or NULL. */
    size_t file_index;     /* Which of its files is downloaded next. */
    uint64_t fetched_size; /* That of the files before it. */
    double poll_interval;
    unsigned failure_count;  /* The attempts at this step that have failed. */
    unsigned download_count; /* The times that its results were found incomplete. */
    bool has_been_seen;      /* This process has had a look at it, or has tried to. */
};

/* ---- batch.c ---- */

/* Adds a batch with `line_count` lines that are gone to the core, or returns NULL for want of
 * memory. The caller sets the rest. */
batch *batch_new(runtime_core *core, size_t line_count);

/* Frees a batch that is in no list, and has no call and no exchange. */
void batch_free(batch *self);

/* Gives a batch the route by which it is asked about, and has it take its next step at once. */
void batch_set_route(batch *self, model_route *route);

/* Notes that a call has a line for its next attempt. */
void note_attempt(runtime_core *core, model_call *call, double now);

/* Gives an open line a call, whose `cost` it sets aside. */
void line_attach(runtime_core *core, batch_line *line, model_call *call);

/* Takes the call from a line that has one, and returns it. */
NEVER_NULL model_call *line_detach(runtime_core *core, batch_line *line);

/* Offers a line to later calls. It returns false when memory runs out. */
bool line_set_free(runtime_core *core, batch_line *line);

/* Takes a line with this key out of the free ones, and returns it, or NULL if there is none. */
batch_line *line_claim(runtime_core *core, const digest *key);

/* Takes a failure, and finishes with it each call of a batch. A batch that may have been submitted
 * stays as it is until a call wants it again, and any other ends. */
void batch_fail(runtime_core *core, batch *self, sn_value *failure);

/* Ends a batch, in the journal too. The calls that it still has were never run, and go again. */
void batch_end(runtime_core *core, batch *self);

/* Returns the quirks that the journal has for a line, without any that the route cannot have. */
unsigned quirks_for_route(const model_route *route, unsigned stored);

/* ---- gather.c ---- */

/* Adds a call to those for its route's next batch. */
void gather_call(model_call *call, double now);

/* Makes batches of a route's calls if it is time. Returns the seconds until it may be, or INFINITY.
 */
double gather_batches(runtime_core *core, model_route *route, double now);

/* ---- steps.c ---- */

/* Goes on with a batch as far as it can. Returns the seconds until it can again, or INFINITY. */
double batch_advance(runtime_core *core, batch *self, double now);

/* ---- results.c ---- */

/* Reads the results in a batch's document, and sets `*own_count` to how many are for its lines.
 * Returns NULL or a failure. */
sn_value *read_results(runtime_core *core, batch *self, double now, size_t *own_count);

/* Gives each call of a batch that had no result an error: its own among `errors`, which is a
 * remote_batch's, or else one after which it is sent again. */
void fail_missing_results(runtime_core *core, batch *self, const sn_value *errors, double now);

/* Gives a call the response that was collected for a line. It returns false, and does not take the
 * call, if the journal no longer has it. */
bool use_collected_line(runtime_core *core, batch_line *line, model_call *call, double now);

/* Makes a call's body and quirks those of a line. */
void adopt_request(model_call *call, const batch_line *line);

#endif
