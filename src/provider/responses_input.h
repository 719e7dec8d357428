/* The items that a request to OpenAI's Responses has in place of messages. */
#ifndef SN_PROVIDER_RESPONSES_INPUT_H
#define SN_PROVIDER_RESPONSES_INPUT_H

#include "provider/protocol.h"

/* Returns the list of items for a request's messages. */
NEVER_NULL sn_value *write_input(const model_request *request);

#endif
