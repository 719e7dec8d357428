/* Writing one value as a field of a template, as Python's str.format does. */
#ifndef SN_PRIM_TEXT_FORMAT_FIELD_H
#define SN_PRIM_TEXT_FORMAT_FIELD_H

#include "value/value.h"

/* Appends what the field {0<path>!<conversion>:<spec>} gives for `value`. The path and the spec
 * may be empty, and the conversion may be 0. A zero gives nothing. Returns NULL, or a failure if
 * the path leads nowhere, the spec does not suit, or `value` is itself a failure. */
sn_value *buffer_field(buffer *out, sn_value *value, const char *path, char conversion,
                       const char *spec);

#endif
