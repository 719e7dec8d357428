/* Numbers as decimal text, the same in every locale. */
#ifndef SN_BASE_DECIMAL_H
#define SN_BASE_DECIMAL_H

#include "base/buffer.h"
#include <stdint.h>

/* Appends an integer. */
void buffer_int(buffer *out, int64_t number);

/* Appends a float as Python's repr writes it: with the fewest digits that read back as the same
 * number, and always with a point or an exponent. It may be "nan", "inf" or "-inf". */
void buffer_float(buffer *out, double number);

#endif
