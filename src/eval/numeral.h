/* Numbers inside a text. They are never read as floats, so no two of any length are confused. */
#ifndef SN_EVAL_NUMERAL_H
#define SN_EVAL_NUMERAL_H

#include "base/buffer.h"

/* If a C string in lower case starts with a number, as in -7, 1,000, .5 or 2e-3, this appends a
 * form of it that all its spellings share, and returns its size in bytes. Otherwise it returns 0.
 *
 * Digits that make a code and not a quantity, as in 007 and 1.2.3, are appended as they stand. */
size_t read_numeral(buffer *out, const char *text);

#endif
