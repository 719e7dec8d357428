/* A request to a model, with a name for each of its fields.
 *
 * On the public interface a request is a record, which SN_REQUEST_MODEL describes in sennit/exec.h.
 * The engine reads that record once, where it enters, into a model_request. */
#ifndef SN_MODEL_REQUEST_H
#define SN_MODEL_REQUEST_H

#include "value/layout.h"

/* A view of a request. It borrows everything from `record`, so it is never freed, and is valid for
 * as long as that record lives. A field that the record lacks is NULL. */
typedef struct {
    /* The whole request. The journal knows a request by the digest of this record's text, so the
     * order of its fields must never change. */
    sn_value *record;

    sn_value *model;        /* Text, as in "openai/NAME". */
    sn_value *messages;     /* A list of records, each with a role and content. */
    sn_value *temperature;  /* A number. */
    sn_value *top_p;        /* A number. */
    sn_value *max_tokens;   /* An int. */
    sn_value *seed;         /* An int. */
    sn_value *stop;         /* A list of texts. */
    sn_value *logprobs;     /* A bool. */
    sn_value *top_logprobs; /* An int: how many of the likeliest tokens to list at each place. */
    sn_value *tools;        /* A list of the functions that the model may call. */
    sn_value *schema;       /* The JSON schema that the answer must follow. */
    sn_value *extra;        /* A record of more fields for the body, which win over all others. */
    sn_value *examples;     /* More messages. lm_call merges them before it hands a request out. */
    sn_value *rejected;     /* A list of {answer, reason}, which lm_call merges likewise. */

    /* This is no field. If it is set, an answer is checked against it in place of the schema. */
    sn_value *reading;

    /* A request for embeddings has only these and its model. See embedding.h. */
    sn_value *input;      /* A text. In a request that carries many calls, a list of texts. */
    sn_value *dimensions; /* An int. */

    /* This is no field. Whoever has a protocol write the request sets it to the target's `maker`,
     * which says whose reasoning state may go along. With NULL, none does. */
    const sn_value *addressee;
} model_request;

/* Returns a view of `record`. It checks nothing and never fails: a field may hold any value, such
 * as a tracer or a hole, and NULL or a value without keys gives a view without fields. */
model_request model_request_of(sn_value *record);

/* Whether a message, which may be NULL, has this role. */
bool has_role(const sn_value *message, const char *role);

/* Whether a message gives instructions: its role is "system" or "developer". It accepts NULL. */
bool is_system_message(const sn_value *message);

#endif
