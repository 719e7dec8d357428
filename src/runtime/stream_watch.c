/* One pass over the open requests, in each round while any of them streams. */
#include "runtime/stream_watch.h"
#include "runtime/call_stream.h"
#include "runtime/transport.h"
#include <math.h>

/* A server ends its response with the last event. Waiting so many seconds for that saves the
 * connection, and a server that leaves the response open holds the reply up no longer. */
static const double wait_after_last_event = 0.5;

/* A timeout may be too long for a timer. */
static const double longest_wait = 3600;

static void note_events(runtime_core *core, model_call *call, double now) {
    call_stream *stream = call->stream;
    if (stream->seen_event_count == stream->reader.event_count)
        return;
    stream->seen_event_count = stream->reader.event_count;
    stream->deadline = now + call->route->config.timeout;
    if (stream_is_over(&stream->reader))
        stream->deadline = now + wait_after_last_event;
    publish_text(core, call);
}

/* Returns the seconds until a list of calls needs another look, or INFINITY if no stream in it
 * stays open. */
static double watch_list(runtime_core *core, model_call *call, double now) {
    double wait = INFINITY;
    while (call != NULL) {
        model_call *next = call->next;
        if (is_streaming(call)) {
            note_events(core, call, now);
            if (now < call->stream->deadline)
                wait = fmin(wait, fmin(call->stream->deadline - now, longest_wait));
            else
                transport_time_out(core->transport, call, now);
        }
        call = next;
    }
    return wait;
}

double watch_streams(runtime_core *core, double now) {
    loop_state *loop = &core->loop;
    if (!loop->may_have_streams)
        return INFINITY;
    double in_flight = watch_list(core, loop->in_flight, now);
    double lingering = watch_list(core, loop->lingering.first, now);
    double wait = fmin(in_flight, lingering);
    loop->may_have_streams = isfinite(wait);
    return wait;
}
