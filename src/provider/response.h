/* What came back for a request, and what it means, for any protocol. */
#ifndef SN_PROVIDER_RESPONSE_H
#define SN_PROVIDER_RESPONSE_H

#include "model/reply.h"
#include "provider/adaptation.h"
#include "provider/target.h"

typedef enum {
    /* These three have a reply, which was paid for. */
    RESPONSE_ANSWERED,
    RESPONSE_OFF_SCHEMA, /* The answer does not follow its schema. The model may correct it. */
    RESPONSE_UNUSABLE,   /* The model refused, or was cut off. */

    /* After these four, sending the request again may help. */
    RESPONSE_THROTTLED,      /* The server asks for fewer requests. */
    RESPONSE_TRANSIENT,      /* The server or the connection failed, as with a 503. */
    RESPONSE_UNREACHABLE,    /* No connection was made. */
    RESPONSE_REJECTED_FIELD, /* The server seems not to take an optional field. */

    RESPONSE_ROW_FAULT, /* This request cannot succeed, as with a prompt that is too long. */
    RESPONSE_RUN_FAULT  /* No request can succeed, as with a wrong key. */
} response_class;

/* What the header x-should-retry says. */
typedef enum { RETRY_UNSAID, RETRY_ADVISED, RETRY_FORBIDDEN } retry_advice;

/* The end of one HTTP request. It borrows from the transport. */
typedef struct {
    long status;        /* The HTTP status, or 0 if no whole response came. */
    buffer *body;       /* With a status: the body, which classify_response changes. */
    double retry_after; /* The seconds that the server asks the client to wait, or 0. */
    retry_advice retry_advice;

    /* Without a status: what went wrong, for code and for people. */
    response_class error_class;
    const char *error_message;
} http_response;

/* What a response means. It owns `reply.record` and `failure`. */
typedef struct {
    response_class kind;
    model_reply reply; /* Its `record` is NULL unless a reply was paid for. */
    sn_value *failure; /* NULL for RESPONSE_ANSWERED, and only then. */

    const adaptation *adaptation; /* For RESPONSE_REJECTED_FIELD: what to try instead. */

    /* The refusal counts as the row's fault, but the server may be refusing every request. */
    bool is_doubtful;
} response_outcome;

/* Returns the meaning of the response to `request`, which was sent with these quirks. It first
 * masks the secrets in the body, so neither a reply nor a failure can quote one. A lack of memory
 * shows as the outcome's failure. The caller frees the outcome. */
response_outcome classify_response(const model_target *target, const model_request *request,
                                   unsigned quirks, const http_response *response);

/* Overwrites each byte of a body that is not valid UTF-8 with a question mark. */
void replace_invalid_utf8(buffer *body);

/* Releases what an outcome owns. */
void response_outcome_free(response_outcome *outcome);

#endif
