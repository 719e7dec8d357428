/* Searching a stored request or reply for a text. */
#ifndef SN_REPORT_MATCH_H
#define SN_REPORT_MATCH_H

#include "value/value.h"

/* Whether what a user or a model wrote in a JSON text has `phrase` in it, in any case. The
 * protocol's own words do not count. A text that is no JSON is searched as it is. */
bool json_mentions(const sn_value *json, const char *phrase);

#endif
