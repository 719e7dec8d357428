/* Writing JSON: compact, with keys in their order and other than ASCII as it is. */
#ifndef SN_VALUE_JSON_H
#define SN_VALUE_JSON_H

#include "value/repr.h"

void buffer_json_string(buffer *b, const char *utf8, size_t size); /* with its quotes */
/* Gives NULL, or the first part of `value` that JSON cannot hold, for which it wrote null. */
const sn_value *buffer_json(buffer *b, const sn_value *value);
/* The failure to give for such a part. */
sn_value *not_json(const sn_value *part);

#endif
