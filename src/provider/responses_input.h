/* The items that a request to OpenAI's Responses has in place of messages. */
#ifndef SN_PROVIDER_RESPONSES_INPUT_H
#define SN_PROVIDER_RESPONSES_INPUT_H

#include "provider/protocol.h"

/* Returns the list of items for a request's messages. */
NEVER_NULL sn_value *write_input(const model_request *request);

/* Whether messages carry state that `maker` gave through Responses, which only Responses can take
 * back. If memory runs out it says no, and the server is left to ask for the move. */
bool carries_responses_state(const sn_value *messages, const sn_value *maker);

#endif
