/* How a protocol streams a reply.
 *
 * A format only puts the events together into the body that an unstreamed request would have got.
 * The protocol's one reader then reads that. Errors, and the mark [DONE], never reach a format. */
#ifndef SN_PROVIDER_STREAM_FORMAT_H
#define SN_PROVIDER_STREAM_FORMAT_H

#include "provider/draft.h"
#include "provider/protocol.h"

typedef enum {
    STREAM_OPEN,     /* The reply is not whole yet. */
    STREAM_FINISHED, /* The reply is whole if the stream ends in good order. More may still come. */
    STREAM_WHOLE,    /* Nothing more is needed. */
    STREAM_BROKEN    /* A part of the reply is lost, or cannot be read. */
} stream_state;

/* What has come of a reply so far. It starts zeroed. */
typedef struct {
    stream_state state;
    draft body;
    buffer text; /* The pieces of the answer, joined. They leave out reasoning and commentary. */
} assembly;

typedef struct stream_format {
    bool has_stream_options; /* Usage comes only if the request asks for it in that field. */
    bool may_think_aloud;    /* Its reader drops reasoning from the start of a text. */

    /* Adds the parsed data of one event, which is a record with any fields. */
    void (*add_event)(assembly *reply, sn_value *event);
} stream_format;

extern const stream_format openai_stream;
extern const stream_format responses_stream;
extern const stream_format anthropic_stream;

/* Appends a piece to the answer's text, unless it is no text. */
static inline void add_to_answer(assembly *reply, const sn_value *piece) {
    if (is_text(piece))
        buffer_add(&reply->text, piece->bytes, piece->length);
}

#endif
