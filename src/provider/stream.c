/* What the streams of all protocols share: parsing, errors, bounds, and what counts as an end. */
#include "provider/stream.h"
#include "provider/body.h"
#include "provider/http_status.h"
#include "provider/server_error.h"
#include "value/json.h"
#include <string.h>

/* A stream spends some hundreds of bytes on each token. */
enum { MAX_STREAM_BYTES = 256 << 20 };

stream_reader stream_reader_for(const model_target *target, const model_request *request) {
    const stream_format *format = target->protocol->stream;
    shown_text shown = {.may_think_aloud = format->may_think_aloud, .secrets = target->secrets};
    if (target->protocol->quirks & QUIRK_NO_STOP)
        shown.stops = request->stop;

    /* The text of a wrapped answer is written anew once it is whole. */
    bool is_wrapped = request->schema != NULL && schema_needs_wrapper(request->schema);
    return (stream_reader){.format = format, .shown = shown, .shows_text = !is_wrapped};
}

void stream_reader_free(stream_reader *self) {
    event_parser_free(&self->parser);
    draft_free(&self->reply.body);
    buffer_free(&self->reply.text);
    *self = (stream_reader){0};
}

bool stream_is_over(const stream_reader *self) {
    return self->reply.state == STREAM_WHOLE || self->reply.state == STREAM_BROKEN;
}

void stream_take_text(stream_reader *self, buffer *out) {
    if (self->shows_text)
        show_more_text(&self->shown, &self->reply.text, out);
}

/* ---- Events ---- */

/* An error takes the place of all that came before it. `error` is the event's JSON or its text. */
static void end_with_error(assembly *reply, sn_value *error) {
    draft_free(&reply->body);
    if (reports_error(error))
        draft_set(&reply->body, error);
    else
        draft_set(draft_field(&reply->body, "error"), error);
    reply->state = STREAM_WHOLE;
}

static bool is_named(const event_parser *event, const char *name) {
    return strcmp(buffer_contents(&event->name), name) == 0;
}

/* Data that should have been JSON may have held a piece of the answer. */
static void read_other_data(stream_reader *self) {
    const event_parser *event = &self->parser;
    assembly *reply = &self->reply;
    if (strcmp(event->data.bytes, "[DONE]") == 0 && reply->state == STREAM_FINISHED) {
        reply->state = STREAM_WHOLE;
    } else if (is_named(event, "error")) {
        sn_value *text = text_trusted(event->data.bytes, event->data.size);
        end_with_error(reply, text);
        release(text);
    } else if (event->name.size == 0 || event->data.bytes[0] == '{') {
        reply->state = STREAM_BROKEN;
    }
}

static void read_event(stream_reader *self) {
    event_parser *event = &self->parser;
    replace_invalid_utf8(&event->data);
    sn_value *json = json_read_any_number(event->data.bytes, event->data.size);
    if (json->kind == SN_LIST && json->length == 1)
        replace_value(&json, retain(json->items[0]));
    if (!is_named(event, "ping") && !has_type(json, "ping") && !has_type(json, "keepalive"))
        self->event_count++;

    if (json == out_of_memory())
        self->is_exhausted = true;
    else if (json->kind != SN_RECORD)
        read_other_data(self);
    else if (reports_error(json) || has_type(json, "error") || is_named(event, "error"))
        end_with_error(&self->reply, json);
    else
        self->format->add_event(&self->reply, json);
    release(json);
}

bool stream_read(stream_reader *self, const char *bytes, size_t size) {
    const char *end = bytes + size;
    while (!stream_is_over(self) && !self->is_exhausted) {
        bool has_event = event_parser_next(&self->parser, &bytes, end);
        if (event_parser_is_exhausted(&self->parser) || self->reply.text.exhausted)
            self->is_exhausted = true;
        else if (has_event)
            read_event(self);
        else
            break;
    }
    self->byte_count += size;
    return !self->is_exhausted && self->byte_count <= MAX_STREAM_BYTES;
}

/* ---- The end ---- */

static void withdraw_response(http_response *response, response_class kind, const char *message) {
    response->status = 0;
    response->error_class = kind;
    response->error_message = message;
}

static void write_response(const assembly *reply, http_response *response) {
    sn_value *json = draft_value(&reply->body);
    buffer_free(response->body);
    buffer_exact_json(response->body, json);
    if (failed(json) || response->body->exhausted)
        withdraw_response(response, RESPONSE_ROW_FAULT, "out of memory");
    else
        response->status = HTTP_OK;
    release(json);
}

/* A draft that has lost a part for want of memory may look like a stream that is garbled. */
static bool has_run_out_of_memory(const stream_reader *self) {
    if (self->is_exhausted || self->reply.state != STREAM_BROKEN)
        return self->is_exhausted;
    sn_value *json = draft_value(&self->reply.body);
    bool has_failed = failed(json);
    release(json);
    return has_failed;
}

void stream_conclude(stream_reader *self, http_response *response) {
    /* Some servers leave out the blank line after their last event. */
    static const char blank_line[] = "\n\n";
    bool has_ended_in_order = response->status != 0;
    if (has_ended_in_order)
        stream_read(self, blank_line, strlen(blank_line));

    stream_state state = self->reply.state;
    if (has_run_out_of_memory(self))
        withdraw_response(response, RESPONSE_ROW_FAULT, "out of memory");
    else if (state == STREAM_WHOLE || (state == STREAM_FINISHED && has_ended_in_order))
        write_response(&self->reply, response);
    else if (self->byte_count > MAX_STREAM_BYTES)
        withdraw_response(response, RESPONSE_ROW_FAULT, "its stream is longer than 256 MiB");
    else if (state == STREAM_BROKEN)
        withdraw_response(response, RESPONSE_TRANSIENT, "a part of its stream is lost or garbled");
    else if (self->event_count > 0 && has_ended_in_order)
        withdraw_response(response, RESPONSE_TRANSIENT, "its stream ended before the reply did");
}
