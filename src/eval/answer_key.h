/* When two answers are the same. The caller owns each result. */
#ifndef SN_EVAL_ANSWER_KEY_H
#define SN_EVAL_ANSWER_KEY_H

#include "value/value.h"

/* Returns a text that two values share if they differ only in case, in runs of white space, in how
 * their numbers are written, or in the order of a record's fields. With `unordered`, the order of
 * each list at any depth is free too, but repeats count. It fails as normal_text does. */
NEVER_NULL sn_value *answer_key(sn_value *value, bool unordered);

/* Returns the list or the record that an array holds, or that a text holds as JSON. Any other value
 * comes back as it is, and NULL as none. It fails only for memory. */
NEVER_NULL sn_value *unpacked(sn_value *value);

#endif
