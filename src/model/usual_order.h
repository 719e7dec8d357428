/* Putting the keys of a request in one order, so that the journal knows it however it is written.
 */
#ifndef SN_MODEL_USUAL_ORDER_H
#define SN_MODEL_USUAL_ORDER_H

#include "value/layout.h"

/* Returns a request in which the keys of each record are in the usual order, which is the request
 * itself if they are already. What a model reads in the order written stays as it is: a schema, the
 * tools, and the arguments of a tool call. It fails only for memory. */
NEVER_NULL sn_value *request_in_usual_order(sn_value *request);

#endif
