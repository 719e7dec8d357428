/* Makes the events of model calls and of tools. */
#include "runtime/events.h"
#include "exec/address.h"
#include "exec/exec.h"
#include "ir/ir.h"
#include "model/reply.h"
#include "runtime/call_stream.h"
#include "value/json.h"
#include <string.h>

/* ---- The queue ---- */

bool is_for_tool(const sn_request *request) {
    return request->kind == SN_REQUEST_HOST && request->rule == SN_RULE_IMPL &&
           (request->prim->flags & SN_PRIM_TOOL) != 0;
}

sn_value *name_of_call(const sn_request *request) {
    if (is_for_tool(request))
        return sn_string(request->prim->name);
    sn_value *name = eqn_param(request->eqn, "name");
    if (!is_text(name))
        return sn_none();
    return retain(name);
}

/* Takes `content`, and adds an event about a request that has it in the field `field`. */
static void add_event(event_queue *self, const sn_request *request, const char *kind,
                      const char *field, sn_value *content) {
    sn_value *call = request_numbered_address(request);
    sn_value *row = request_batch_row(request);
    sn_value *name = name_of_call(request);
    sn_value *record = sn_build("{s:s, s:o, s:o, s:o, s:o}", "kind", kind, "call", call, "row", row,
                                "name", name, field, content);
    if (!mem_reserve(&self->events, &self->capacity, self->count, sizeof(sn_request)))
        replace_value(&record, out_of_memory());
    if (failed(record)) {
        replace_value(&self->failure, record);
        return;
    }
    self->events[self->count] = (sn_request){.kind = SN_REQUEST_EVENT,
                                             .run = request->run,
                                             .tag = request->tag,
                                             .flags = request->flags,
                                             .args = record};
    self->count++;
}

sn_request *events_take(event_queue *self) {
    release(self->taken.args);
    self->taken = self->events[self->taken_count];
    self->taken_count++;
    if (self->taken_count == self->count) {
        self->taken_count = 0;
        self->count = 0;
    }
    return &self->taken;
}

void events_free(event_queue *self) {
    while (events_are_waiting(self))
        events_take(self);
    release(self->taken.args);
    release(self->failure);
    mem_free(self->events);
}

static void add_text(event_queue *self, const sn_request *request, const char *utf8, size_t size) {
    if (size > 0)
        add_event(self, request, "text", "text", text_trusted(utf8, size));
}

/* `text` may be NULL, or of any kind. */
static void add_whole_text(event_queue *self, const sn_request *request, const sn_value *text) {
    if (is_text(text))
        add_text(self, request, text->bytes, text->length);
}

static void add_retry(event_queue *self, const sn_request *request, const char *reason) {
    add_event(self, request, "retry", "reason", sn_string(reason));
}

/* ---- The session's own model calls ---- */

bool events_follow_call(model_call *call) {
    if ((call->session.request->flags & SN_RUN_EVENTS) == 0)
        return true;
    call->stream = mem_zeroed(1, sizeof *call->stream);
    return call->stream != NULL;
}

void events_add_news(event_queue *self, model_call *call) {
    call_stream *stream = call->stream;
    if (stream == NULL)
        return;
    const sn_request *request = call->session.request;
    if (stream->retry_reason != NULL) {
        add_retry(self, request, sn_failure_message(stream->retry_reason));
        replace_value(&stream->retry_reason, NULL);
        stream->told_size = 0;
    }

    const char *untold = buffer_contents(&stream->text) + stream->told_size;
    add_text(self, request, untold, stream->text.size - stream->told_size);
    stream->told_size = stream->text.size;
}

static bool starts_with(const sn_value *text, const buffer *start) {
    return sn_length(text) >= start->size &&
           memcmp(sn_as_text(text), buffer_contents(start), start->size) == 0;
}

void events_add_reply(event_queue *self, model_call *call, sn_value *result) {
    call_stream *stream = call->stream;
    if (stream == NULL)
        return;
    events_add_news(self, call);
    if (failed(result))
        return;

    const sn_request *request = call->session.request;
    const sn_value *text = model_reply_of(result).text;
    if (!is_text(text))
        text = NULL;
    size_t told_size = stream->told_size;
    if (!starts_with(text, &stream->text)) {
        add_retry(self, request, "the whole reply differs from its pieces");
        told_size = 0;
    }
    add_text(self, request, sn_as_text(text) + told_size, sn_length(text) - told_size);
}

/* ---- What the executor tells ---- */

/* A memo has a call's result and not its reply, so a typed answer is written as JSON again. */
static void add_shared_text(event_queue *self, const sn_request *request, sn_value *result) {
    if (eqn_flag(request->eqn, "details")) {
        add_whole_text(self, request, sn_field(result, "text"));
        return;
    }
    if (sn_field(request->args, "schema") == NULL) {
        add_whole_text(self, request, result);
        return;
    }
    buffer json = {0};
    buffer_json(&json, result);
    add_event(self, request, "text", "text", buffer_finish(&json));
}

static void on_started(request_observer *observer, const sn_request *request) {
    if (is_for_tool(request))
        add_event((event_queue *)observer, request, "tool_call", "arguments",
                  retain(request->args));
}

static void on_finished(request_observer *observer, const sn_request *request, sn_value *reply,
                        sn_value *result) {
    event_queue *self = (event_queue *)observer;
    bool is_for_model = request->kind == SN_REQUEST_MODEL;
    if (!is_for_model && !is_for_tool(request))
        return;
    if (is_for_model && (request->flags & SN_RUN_OWN_MODELS) != 0)
        add_whole_text(self, request, model_reply_of(reply).text);

    if (failed(result))
        add_event(self, request, "failure", "reason", sn_string(sn_failure_message(result)));
    else if (!is_for_model)
        add_event(self, request, "tool_result", "result", retain(result));
    else if (reply == NULL && request->args != NULL)
        add_shared_text(self, request, result);
}

void events_observe(event_queue *self, sn_exec *exec) {
    self->observer = (request_observer){.started = on_started, .finished = on_finished};
    exec_set_observer(exec, &self->observer);
}
