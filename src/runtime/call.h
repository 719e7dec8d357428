#ifndef SN_IO_CALL_H
#define SN_IO_CALL_H

#include <sennit.h>

/* Answers a request that a session left to its caller, on this thread. */
void serve_request(sn_session *session, sn_runtime *runtime, sn_value *memo, sn_request *request);

#endif
