/* The marks of texts, as the public header shows them. */
#include "value/text_mark.h"

bool sn_is_long_integer(const sn_value *value) {
    return value != NULL && has_mark(value, MARK_LONG_INTEGER);
}
