/* One HTTP request about a batch, on the loop's thread. */
#ifndef SN_RUNTIME_BATCH_EXCHANGE_H
#define SN_RUNTIME_BATCH_EXCHANGE_H

#include "runtime/batch/spool.h"
#include "runtime/transport.h"
#include "runtime/trust.h"

/* What to ask. It is a GET unless it has an `upload`. The spools must outlive the exchange. */
typedef struct {
    sn_value *url;            /* The exchange takes it. It may be a failure. */
    spool *upload;            /* The body to post, */
    const char *content_type; /* and the header that says what it is. */
    spool *download;          /* Where a successful response goes, if it may be large. */
} exchange_plan;

/* It starts zeroed. */
typedef struct {
    exchange_plan plan;
    CURL *handle; /* NULL unless an exchange has started and is not yet cleared. */
    handle_trust trust;
    struct curl_slist *headers;
    uint64_t uploaded_size;
    buffer body;
    char error[CURL_ERROR_SIZE];

    /* These are set when it ends. */
    bool has_ended;
    long status; /* 0 if no whole response came, and `error` then says why. */
    double retry_after;
} exchange;

/* Starts an exchange with a route's server and key. Returns NULL or a failure. In both cases the
 * caller clears it later. */
sn_value *exchange_start(exchange *self, transport *loop, const model_route *route,
                         exchange_plan plan);

/* Notes libcurl's word that the exchange has ended. It may yet go on: see trust.h. */
void exchange_end(exchange *self, transport *loop, CURLcode result);

/* Whether the server may have received all that was to be posted. */
bool exchange_has_posted(const exchange *self);

/* Returns the JSON in the response, or a failure. The key is masked in it. */
NEVER_NULL sn_value *exchange_json(exchange *self, const model_route *route);

/* Returns a failure that ends the run, and says what came of an exchange that has ended. */
NEVER_NULL sn_value *exchange_failure(exchange *self, const model_route *route);

/* Aborts the exchange if it is under way, and zeroes it. */
void exchange_clear(exchange *self, transport *loop);

#endif
