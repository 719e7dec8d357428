/* The orders and addresses of requests, beyond what the public header has. */
#ifndef SN_EXEC_ADDRESS_H
#define SN_EXEC_ADDRESS_H

#include "value/value.h"

/* Whether two orders are those of the same equation, reached the same way, in any two rows. */
bool orders_share_path(const sn_value *first, const sn_value *second);

/* Returns a request's numbered address, or a failure. Unlike sn_request_address, it gives the same
 * text before and after a journal has had the rows named. */
sn_value *request_numbered_address(const sn_request *request);

#endif
