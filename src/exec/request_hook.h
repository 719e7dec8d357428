/* A request hook sees each request for a model or for host code, and may answer it.
 *
 * To install one, wrap it with sn_host and `request_hook_class`, and give that as a run's `parent`.
 * The runs that are started on behalf of that run's requests then have it too. Its functions may be
 * called on any thread. */
#ifndef SN_EXEC_REQUEST_HOOK_H
#define SN_EXEC_REQUEST_HOOK_H

#include "value/value.h"

typedef struct request_hook request_hook;
struct request_hook {
    /* Is called before a request is handed out. Returns a reply, which the executor takes, or NULL
     * to leave the request to the driver. */
    sn_value *(*asked)(request_hook *self, const sn_request *request);
    /* Is called with the driver's reply, which it borrows, unless that is NULL or skipped(). */
    void (*answered)(request_hook *self, const sn_request *request, sn_value *reply);
    /* Is called when the host value is freed. */
    void (*release)(request_hook *self);
};

/* The class of a host value whose object is a request_hook. */
extern const sn_host_class request_hook_class;

#endif
