/* Comparing the orders of requests. sn_request_order, in the public header, makes one. */
#ifndef SN_EXEC_ADDRESS_H
#define SN_EXEC_ADDRESS_H

#include "value/value.h"

/* Whether two orders are those of the same equation, reached the same way, in any two rows. */
bool orders_share_path(const sn_value *first, const sn_value *second);

#endif
