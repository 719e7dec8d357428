/* Quoting a row's data in a summary. */
#ifndef SN_EVAL_CLIPPED_H
#define SN_EVAL_CLIPPED_H

#include "base/buffer.h"
#include "value/layout.h"

/* Appends at most `width` characters of a value, and returns their number. Whatever the value
 * holds, they stay on one line and cannot steer a terminal. */
size_t write_clipped(buffer *out, const sn_value *value, size_t width);

#endif
