/* From a request to the bytes that are posted, for any protocol. */
#ifndef SN_PROVIDER_BODY_H
#define SN_PROVIDER_BODY_H

#include "provider/target.h"

/* Returns the body of a request as JSON text, for a server with these quirks. It fails if the
 * request holds something that JSON cannot. */
NEVER_NULL sn_value *request_body(const model_target *target, const model_request *request,
                                  unsigned quirks);

/* Returns the record of a request that asks again, after an answer that did not follow the schema.
 * It has two more messages: the model's `answer`, which may be NULL, and the `complaint` about it,
 * which is a failure. */
NEVER_NULL sn_value *request_with_correction(const model_request *request, sn_value *answer,
                                             const sn_value *complaint);

/* Whether a request has tools and a schema, and its server is only told of the schema in words. */
bool keeps_schema_from_tools(const model_target *target, const model_request *request,
                             unsigned quirks);

/* Servers want an object at the root of a schema. So any other schema is sent wrapped, as that of
 * an object with this one field, and the answer is taken out of it again. */
#define WRAPPER_FIELD "value"

/* Whether a schema is sent wrapped. */
bool schema_needs_wrapper(const sn_value *schema);

/* Returns a schema as it is sent: wrapped if it needs that, and else as it is. */
NEVER_NULL sn_value *schema_as_sent(sn_value *schema);

#endif
