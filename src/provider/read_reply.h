/* From the parsed body of a response to a reply, for any protocol. */
#ifndef SN_PROVIDER_READ_REPLY_H
#define SN_PROVIDER_READ_REPLY_H

#include "provider/target.h"

/* Returns the reply to `request` in a body, or NULL if that holds none, or a failure for memory.
 * `target` is the one that target_in_use gave for the request. */
sn_value *read_reply_from(const model_target *target, const model_request *request,
                          const sn_value *json);

#endif
