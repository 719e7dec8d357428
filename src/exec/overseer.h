/* An overseer may be a run's parent, and the runs on its requests' behalf then have it too. It sees
 * each request for a model or for host code, on any thread, and may answer it. */
#ifndef SN_EXEC_OVERSEER_H
#define SN_EXEC_OVERSEER_H

#include "value/value.h"

typedef struct overseer overseer;
struct overseer {
    sn_value *(*asked)(overseer *self, const sn_request *request); /* the reply, or NULL */
    void (*answered)(overseer *self, const sn_request *request, sn_value *reply);
    void (*release)(overseer *self);
};

extern const sn_host_class overseer_class;

#endif
