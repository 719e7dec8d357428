/* Normal forms of values, in which two answers that differ only in how they are written are equal.
 *
 * Both functions accept any value, and write it as a cell of a file would have it. NULL and none
 * count as the empty text. The caller owns the result. They fail for memory, for a value that is a
 * failure, and for one that no cell can hold. */
#ifndef SN_EVAL_NORMAL_FORM_H
#define SN_EVAL_NORMAL_FORM_H

#include "value/value.h"

/* Returns the value as text in lower case, with one space for each run of white space inside it. */
NEVER_NULL sn_value *normal_text(sn_value *value);

/* Does the same, and treats punctuation as white space. */
NEVER_NULL sn_value *normal_words(sn_value *value);

#endif
