/* Serving a session's requests on the caller's own thread, as sn_call does. */
#ifndef SN_RUNTIME_CALL_H
#define SN_RUNTIME_CALL_H

#include <sennit.h>

/* Runs the host function or the equation of a request that a session left to its caller, and
 * replies with the result. A tick needs no reply, and the request must not be SN_REQUEST_DONE. Any
 * sn_call from inside the host function inherits `runtime` and `memo`, which may be NULL. */
void serve_request(sn_session *session, sn_runtime *runtime, sn_value *memo, sn_request *request);

#endif
