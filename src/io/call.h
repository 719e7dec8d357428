#ifndef SN_IO_CALL_H
#define SN_IO_CALL_H

#include <sennit.h>

/* Answers a request that a session left to its caller, on this thread. */
void serve_request(sn_session *session, sn_runtime *runtime, sn_value *memo, sn_request *request);

/* Whether a call failed for the provider's state, such as a 503, and not for what it asked. */
static inline bool is_passing(const sn_value *failure) {
    return sn_failure_fault(failure) == SN_FAULT_MODEL &&
           sn_failure_cause(failure) == sn_bool(true);
}

#endif
