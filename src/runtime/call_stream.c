/* The loop's side of a call that streams. events.c has the session's side. */
#include "runtime/call_stream.h"
#include "provider/body.h"
#include "runtime/mailbox.h"
#include "runtime/probe.h"

void call_stream_free(call_stream *self) {
    if (self == NULL)
        return;
    release(self->body);
    stream_reader_free(&self->reader);
    buffer_free(&self->text);
    release(self->retry_reason);
    mem_free(self);
}

bool begin_streaming(runtime_core *core, model_call *call, double now) {
    call_stream *self = call->stream;
    if (self == NULL)
        return true;
    replace_value(&self->body, NULL);
    stream_reader_free(&self->reader);

    model_target target = target_in_use(&call->route->target, call->quirks);
    if (target.protocol->stream == NULL || (call->quirks & QUIRK_NO_STREAM) || is_probing(call))
        return true;

    /* The call's own body stays as it is, so the journal shows no trace of how it travelled. */
    self->body = request_body(&call->route->target, &call->request, call->quirks | QUIRK_STREAMED);
    self->reader = stream_reader_for(&target, &call->request);
    self->seen_event_count = 0;
    self->deadline = now + call->route->config.timeout;
    core->loop.may_have_streams = true;
    return !failed(self->body);
}

void publish_text(runtime_core *core, model_call *call) {
    if (!is_streaming(call) || call->is_abandoned)
        return;
    call_stream *self = call->stream;
    pthread_mutex_lock(&core->lock);
    size_t old_size = self->text.size;
    stream_take_text(&self->reader, &self->text);
    if (self->text.size > old_size)
        mailbox_note_news(call->mailbox);
    pthread_mutex_unlock(&core->lock);
}

/* A request that is sent again in another form has not failed in any way that a user would mind. */
static bool is_only_adapting(const model_call *call, const response_outcome *outcome) {
    return outcome->kind == RESPONSE_REJECTED_FIELD || is_probing(call);
}

void publish_retry(runtime_core *core, model_call *call, const response_outcome *outcome) {
    call_stream *self = call->stream;
    if (self == NULL)
        return;
    pthread_mutex_lock(&core->lock);
    if (self->text.size > 0 || !is_only_adapting(call, outcome)) {
        replace_value(&self->retry_reason, retain(outcome->failure));
        mailbox_note_news(call->mailbox);
    }
    buffer_free(&self->text);
    pthread_mutex_unlock(&core->lock);
}
