/* Server-sent events, read from bytes that may be cut anywhere. */
#ifndef SN_PROVIDER_EVENT_PARSER_H
#define SN_PROVIDER_EVENT_PARSER_H

#include "base/buffer.h"

/* It starts zeroed. */
typedef struct {
    /* The event that event_parser_next has found. The caller may change the bytes of `data`. */
    buffer name; /* It is empty if the event has none. */
    buffer data; /* Its lines, with a line feed between them. */

    buffer line; /* The line that has begun and not ended. */
    bool has_data;
    bool has_event;       /* `name` and `data` are those of an event that was returned. */
    bool is_after_return; /* The last byte was a carriage return, so a line feed adds nothing. */
    bool is_past_first_line;
} event_parser;

/* Reads from `*cursor` towards `end`, and moves the cursor. It returns true as soon as an event is
 * whole, and false once it has read all the bytes. An event without data is passed over. */
bool event_parser_next(event_parser *self, const char **cursor, const char *end);

/* Whether memory has run out, so that an event may be incomplete or missing. */
bool event_parser_is_exhausted(const event_parser *self);

/* Frees a parser's buffers, and zeroes it. */
void event_parser_free(event_parser *self);

#endif
