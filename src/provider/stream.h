/* Reads a streamed response, for any protocol, into the response that would have come unstreamed.
 */
#ifndef SN_PROVIDER_STREAM_H
#define SN_PROVIDER_STREAM_H

#include "provider/event_parser.h"
#include "provider/response.h"
#include "provider/shown_text.h"
#include "provider/stream_format.h"

typedef struct {
    const stream_format *format;
    event_parser parser;
    assembly reply;
    shown_text shown;
    bool shows_text;

    size_t byte_count;
    size_t event_count; /* Comments and pings do not count, since they bring the reply no nearer. */
    bool is_exhausted;  /* Memory has run out. */
} stream_reader;

/* Returns a reader for the response to a request. `target` is the one in use, and its protocol has
 * a stream format. The reader borrows from both arguments. */
stream_reader stream_reader_for(const model_target *target, const model_request *request);

/* Reads more of a body whose status is 2xx. It returns false if the stream cannot be read on, for
 * its size or for want of memory. */
bool stream_read(stream_reader *self, const char *bytes, size_t size);

/* Whether nothing that may still come would change the response. */
bool stream_is_over(const stream_reader *self);

/* Appends to `out` the text of the answer that has come since the last call, and may be shown. */
void stream_take_text(stream_reader *self, buffer *out);

/* Changes the response with which a transfer has ended. If the stream has brought a whole reply or
 * an error, that becomes the body. If it lacks its end, there is no response. And if there were no
 * events, as when a server answers whole, the response stays as it is. */
void stream_conclude(stream_reader *self, http_response *response);

/* Frees what a reader owns, and zeroes it. */
void stream_reader_free(stream_reader *self);

#endif
