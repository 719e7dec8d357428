/* The formats of a schema's strings that are checked: date, time, date-time, duration and uuid.
 * A time may lack its seconds and its offset. These functions are thread-safe. */
#ifndef SN_MODEL_TEXT_FORMATS_H
#define SN_MODEL_TEXT_FORMATS_H

#include "value/layout.h"

/* What a date, a time or a duration stands for. */
typedef struct {
    int64_t microseconds; /* Since the year 1 or since midnight, in UTC if it has an offset. */
    bool has_offset;
} moment;

/* Reads a text in one of the formats of time. Returns false if it is not written in that format. */
bool read_moment(const sn_value *format, const sn_value *text, moment *out);

/* Returns what a text should be, as in "a date written YYYY-MM-DD", if it is not that. It returns
 * NULL if the text has the format, and if `format` is NULL or is none that is checked. */
const char *missed_format(const sn_value *format, const sn_value *text);

#endif
