/* An request_hook may be a run's parent, and the runs on its requests' behalf then have it too. It
 * sees each request for a model or for host code, on any thread, and may answer it. */
#ifndef SN_EXEC_REQUEST_HOOK_H
#define SN_EXEC_REQUEST_HOOK_H

#include "value/value.h"

typedef struct request_hook request_hook;
struct request_hook {
    sn_value *(*asked)(request_hook *self, const sn_request *request); /* the reply, or NULL */
    void (*answered)(request_hook *self, const sn_request *request, sn_value *reply);
    void (*release)(request_hook *self);
};

extern const sn_host_class request_hook_class;

#endif
