/* The headers that a user adds to requests. Gateways take keys in them, so no failure here quotes a
 * value, nor a name that may have a value in it. */
#ifndef SN_PROVIDER_CUSTOM_HEADERS_H
#define SN_PROVIDER_CUSTOM_HEADERS_H

#include "provider/target.h"

/* Checks a record from headers' names to texts or none. Returns NULL or an SN_FAULT_CONFIG. */
sn_value *check_custom_headers(const sn_value *headers);

/* Gives a target the headers of a checked record, which may be NULL, and counts their values among
 * its secrets. Each takes the place of any with its name, and none only removes that. Returns NULL
 * or a failure. */
sn_value *add_custom_headers(model_target *target, const sn_value *headers);

/* Does the same with an environment variable that has a line "Name: value" for each header.
 * `variable` may be NULL. */
sn_value *add_headers_of_variable(model_target *target, const char *variable);

#endif
