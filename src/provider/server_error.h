/* Responses that hold no reply. */
#ifndef SN_PROVIDER_SERVER_ERROR_H
#define SN_PROVIDER_SERVER_ERROR_H

#include "provider/response.h"

/* Whether a parsed body holds an error. Some gateways send one with a status of 200. */
bool reports_error(const sn_value *json);

/* Does what classify_response does, for a response that has a status and no reply. The key is
 * already masked in its body. `json` is that body parsed, or the failure to parse it. */
response_outcome classify_server_error(const model_target *target, const model_request *request,
                                       unsigned quirks, const http_response *response,
                                       const sn_value *json);

#endif
