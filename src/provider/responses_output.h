/* The replies of OpenAI's Responses. */
#ifndef SN_PROVIDER_RESPONSES_OUTPUT_H
#define SN_PROVIDER_RESPONSES_OUTPUT_H

#include "provider/protocol.h"

/* The protocol's read_reply. A reply's state is {output}: the items, as they are to go back. */
sn_value *read_response(const sn_value *json);

/* Returns the reply that a list of items makes, without its finish, its usage and its state. */
NEVER_NULL sn_value *read_output(const sn_value *items);

#endif
