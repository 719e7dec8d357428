/* What a call has if its run wants events: a reader of its stream, and news for its session.
 *
 * The loop never waits for a session, and news does not pile up: it is the text of the latest
 * attempt, and a mark that there was one before. So a session that is slow gets fewer and longer
 * pieces, and needs no more memory than its replies do. */
#ifndef SN_RUNTIME_CALL_STREAM_H
#define SN_RUNTIME_CALL_STREAM_H

#include "provider/stream.h"
#include "runtime/runtime_core.h"

typedef struct call_stream {
    /* ---- Only the loop's thread uses these. They are of the attempt in flight. ---- */
    sn_value *body; /* JSON text that asks for a stream, or NULL if the attempt asks for none. */
    stream_reader reader;
    size_t seen_event_count; /* The reader's count, when the loop last looked. */
    double deadline;         /* The attempt is given up then, unless another event comes. */

    /* ---- The core's lock guards these, until the call is back in its session. ---- */
    buffer text;            /* What may be shown of the latest attempt's answer. */
    sn_value *retry_reason; /* A failure that the session has yet to tell of, or NULL. */

    /* ---- Only the session's thread uses this. ---- */
    size_t told_size; /* How much of `text` has been in events. */
} call_stream;

/* Frees a call's stream. It accepts NULL. */
void call_stream_free(call_stream *self);

/* The others are for the loop's thread. They accept a call that has no stream. */

/* Whether the call's latest attempt asks for a stream. */
static inline bool is_streaming(const model_call *call) {
    return call->stream != NULL && call->stream->body != NULL;
}

/* Whether the model has worked on the latest attempt's stream. A lone event may be an error that
 * came in place of the whole reply. */
static inline bool has_stream_begun(const model_call *call) {
    return is_streaming(call) && call->stream->reader.event_count > 1;
}

/* Prepares for the attempt that is about to be sent. It returns false when memory runs out. */
bool begin_streaming(runtime_core *core, model_call *call, double now);

/* Gives the session the text that has come, if the call is streaming. */
void publish_text(runtime_core *core, model_call *call);

/* Tells the session that the latest attempt is void, and that another will follow. */
void publish_retry(runtime_core *core, model_call *call, const response_outcome *outcome);

#endif
