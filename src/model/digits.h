/* The digits with which a number was written, which a float keeps as its attachment. */
#ifndef SN_MODEL_DIGITS_H
#define SN_MODEL_DIGITS_H

#include "value/layout.h"

/* Takes the value that has been parsed from `json`, or a failure, and returns it with the digits
 * attached to each of its floats. */
NEVER_NULL sn_value *with_digits_from(sn_value *value, const char *json, size_t size);

/* Returns a float with its digits for an int, or for a text that spells a finite number as JSON
 * does. Any other value comes back as it is. It fails only for memory. */
NEVER_NULL sn_value *as_decimal(sn_value *value);

#endif
