/* The texts that are keys of records.
 *
 * The same few keys come back in each request, reply and row. So the first few hundred short ones
 * are kept for ever, as constants that all threads share, and then cost no allocation. */
#ifndef SN_VALUE_KEY_TEXT_H
#define SN_VALUE_KEY_TEXT_H

#include "value/layout.h"

/* Does what sn_text does, for a text that is to be a key. It is thread-safe. */
NEVER_NULL sn_value *key_text(const char *utf8, size_t size);

/* Does the same for a C string. */
NEVER_NULL sn_value *key_string(const char *utf8);

#endif
