/* JSON inside the engine. It is written compactly, with keys in their order, and with what is not
 * ASCII left as it is. sn_from_json and sn_to_json are in the public header. */
#ifndef SN_VALUE_JSON_H
#define SN_VALUE_JSON_H

#include "value/repr.h"

/* Does what sn_from_json does, for JSON that another program has written. It also reads NaN,
 * Infinity and -Infinity as floats, a float that is too large as an infinity, and an integer past
 * 64 bits as a text with MARK_LONG_INTEGER. A NUL in a key becomes U+FFFD. */
NEVER_NULL sn_value *json_read_any_number(const char *json, size_t size);

/* Does what sn_to_json does, but writes an infinity as 1e999 or -1e999, which is valid JSON, and a
 * long integer without quotes. NaN is still null. */
NEVER_NULL sn_value *json_write_any_number(sn_value *value);

/* Appends a JSON string, with its quotes. */
void buffer_json_string(buffer *out, const char *utf8, size_t size);

/* Appends a value. Returns NULL, or else the first part of it, borrowed, that JSON cannot hold, for
 * which it has written null. */
const sn_value *buffer_json(buffer *out, const sn_value *value);

/* Does what buffer_json does, but so that json_read_any_number gives each float back. An infinity
 * is 1e999 or -1e999, and NaN is NaN, as Python writes it. */
const sn_value *buffer_exact_json(buffer *out, const sn_value *value);

/* Returns the failure to give for such a part. */
NEVER_NULL sn_value *not_json(const sn_value *part);

#endif
