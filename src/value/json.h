/* Writing JSON: compact, with keys in their order, and with what is not ASCII left as it is.
 * sn_from_json, in the public header, reads it. */
#ifndef SN_VALUE_JSON_H
#define SN_VALUE_JSON_H

#include "value/repr.h"

/* Appends a JSON string, with its quotes. */
void buffer_json_string(buffer *out, const char *utf8, size_t size);

/* Appends a value. Returns NULL, or else the first part of it, borrowed, that JSON cannot hold, for
 * which it has written null. */
const sn_value *buffer_json(buffer *out, const sn_value *value);

/* Returns the failure to give for such a part. */
NEVER_NULL sn_value *not_json(const sn_value *part);

#endif
