/* Checking the operand of lm_call. */
#ifndef SN_PRIM_MODEL_CHECK_REQUEST_H
#define SN_PRIM_MODEL_CHECK_REQUEST_H

#include "model/request.h"

/* Returns NULL if a request is well formed, or else a failure that says how to mend it. While a
 * program is traced the request may hold tracers, which pass if their types could fit. If its
 * `record` is a failure, that is the result. */
sn_value *check_model_request(const model_request *request);

#endif
