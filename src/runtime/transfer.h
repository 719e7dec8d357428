/* One HTTP request with libcurl. Only the loop's thread uses this.
 *
 * A transfer is a libcurl handle with a route's options. Setting those takes time, so a transfer
 * that has ended is kept in the route's pool for its next call. */
#ifndef SN_RUNTIME_TRANSFER_H
#define SN_RUNTIME_TRANSFER_H

#include "provider/response.h"
#include "runtime/route.h"
#include <curl/curl.h>

/* Starts to post a call's body, which must last until the transfer ends. It returns false when
 * memory runs out. */
bool transfer_start(CURLM *multi, model_call *call);

/* Does seek_connection of multiplex.h, for a call whose transfer has just started. */
bool transfer_seek_connection(CURLM *multi, model_call *call);

/* Ends the transfer that libcurl's `message` says is done, and returns its call. It fills
 * `response`, which is valid until the next transfer starts. It returns NULL if the transfer goes
 * on after all, for a reason of trust.h's. */
model_call *transfer_finish(CURLM *multi, const CURLMsg *message, http_response *response);

/* Ends the transfer of a call whose stream is silent, and fills `response` in the same way. */
void transfer_time_out(CURLM *multi, model_call *call, http_response *response);

/* Ends the transfer of a call in flight, without a response. */
void transfer_abort(CURLM *multi, model_call *call);

/* Frees a pool whose transfers have all ended. */
void transfer_pool_free(transfer_pool *pool);

#endif
