/* The regular expressions of a JSON schema. */
#ifndef SN_MODEL_PATTERN_H
#define SN_MODEL_PATTERN_H

#include "value/layout.h"

/* Searches `size` bytes of UTF-8 for `pattern`, which is text. Returns NULL after setting `*found`.
 * It returns a failure if the pattern is malformed, or if matching it would take too long. */
sn_value *pattern_search(const sn_value *pattern, const char *text, size_t size, bool *found);

#endif
