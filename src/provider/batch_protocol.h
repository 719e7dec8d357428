/* How a provider's batch endpoint spells a batch, its state and its results.
 *
 * The requests in a batch and their replies are those of the model's own protocol. */
#ifndef SN_PROVIDER_BATCH_PROTOCOL_H
#define SN_PROVIDER_BATCH_PROTOCOL_H

#include "provider/target.h"

enum { MAX_RESULT_FILES = 2 };

/* What a provider says of a batch. It borrows from the JSON, and any member may be NULL or 0. */
typedef struct {
    sn_value *id;
    const sn_value *tag; /* The one that it was submitted with, if the provider keeps that. */
    const sn_value *created_at; /* A number or a text, either of which sorts by time. */
    bool has_ended;
    int64_t request_count;
    int64_t finished_count;
    const sn_value *files[MAX_RESULT_FILES]; /* Texts that say where its results are. */

    /* If the batch failed as a whole: a list of errors, each of which may name a "line", from 1. */
    const sn_value *errors;
    bool is_over_quota; /* It failed because the account may not queue so much at once. */
} remote_batch;

/* One line of a batch's results. It borrows from the JSON. */
typedef struct {
    const char *custom_id;
    long status;        /* That which a direct request would have had, or 0 if it was not run. */
    sn_value *body;     /* With a status: the parsed body. */
    const char *reason; /* Without one: why. */
} batch_result;

typedef struct {
    const char *prefix; /* What the names of its models start with. */
    size_t max_requests;
    size_t max_bytes; /* Of the requests, with room to spare for what goes around them. */

    const char *batches_path; /* What follows the base URL, to submit and to list. */
    const char *cursor_name;  /* The parameter that asks for the batches older than an id. */

    /* The requests are posted as one document, which has these around and between them. */
    const char *content_type; /* A whole header. */
    const char *opening;
    const char *separator;
    const char *closing;

    /* Appends one request of that document. `target` is the one in use for its quirks. */
    void (*write_request)(buffer *out, const model_target *target, const char *custom_id,
                          const sn_value *body);

    /* If the document is uploaded as a file first, this is where to. The function then returns the
     * JSON text that submits the file, or a failure. Otherwise both are NULL. */
    const char *files_path;
    sn_value *(*write_order)(const model_target *target, sn_value *file_id, sn_value *tag);

    /* `json` may be of any kind, or NULL. */
    remote_batch (*read_batch)(const sn_value *json);
    batch_result (*read_result)(const sn_value *json);

    /* Returns the URL of one of a batch's files, or a failure. It is on the target's own server. */
    sn_value *(*results_url)(const model_target *target, const sn_value *id, const sn_value *file);
} batch_protocol;

extern const batch_protocol openai_batches;
extern const batch_protocol anthropic_batches;

/* Returns the batch protocol of a target's provider, or NULL if it has none. */
const batch_protocol *batch_protocol_of(const model_target *target);

/* Returns a target's base URL, followed by the path that printf would print and then by the base
 * URL's query. The path may have a query too. */
NEVER_NULL sn_value *batch_url(const model_target *target, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Returns a field, borrowed, if it is a text that can stand in a URL's path, and else NULL. */
sn_value *id_field(const sn_value *json, const char *name);

/* Returns a field if it is a number that could count a batch's requests, and else 0. */
int64_t count_field(const sn_value *json, const char *name);

#endif
