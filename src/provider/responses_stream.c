/* Streams of OpenAI's Responses. The last event has the whole reply, so the others serve mostly to
 * show its text early. Until then, the draft's "output" has each item as it was last seen. */
#include "provider/stream_format.h"

static draft *items_of(assembly *reply) { return draft_field(&reply->body, "output"); }

static int64_t index_of(const sn_value *event) {
    return sn_as_int(sn_field(event, "output_index"));
}

static void add_text(assembly *reply, const sn_value *event) {
    const draft *item = draft_find_item(items_of(reply), index_of(event));
    if (!text_is(draft_peek(item, "phase"), "commentary"))
        add_to_answer(reply, sn_field(event, "delta"));
}

/* An item that has begun lacks its content, and so is incomplete until it is done. */
static void begin_item(assembly *reply, const sn_value *event) {
    sn_value *phase = given_field(sn_field(event, "item"), "phase");
    sn_value *begun = sn_build("{s:s, s:s}", "type", "message", "status", "incomplete");
    begun = with_field(begun, "phase", retain(phase));
    draft_set(draft_new_item(items_of(reply), index_of(event)), begun);
    release(begun);
}

static void end_item(assembly *reply, const sn_value *event) {
    draft *item = draft_find_item(items_of(reply), index_of(event));
    if (item == NULL || given_field(event, "output_index") == NULL)
        item = draft_new_item(items_of(reply), index_of(event));
    draft_set(item, sn_field(event, "item"));
}

/* Some servers leave out of the last event the items that they have sent before. */
static void end_response(assembly *reply, sn_value *response, const char *usual_status) {
    if (response == NULL || response->kind != SN_RECORD) {
        reply->state = STREAM_BROKEN;
        return;
    }
    if (item_count(sn_field(response, "output")) > 0)
        draft_free(&reply->body);

    sn_value *body = retain(response);
    if (!is_text(sn_field(body, "status")))
        body = with_field(body, "status", sn_string(usual_status));
    draft_set(&reply->body, body);
    release(body);
    reply->state = STREAM_WHOLE;
}

static void add_event(assembly *reply, sn_value *event) {
    sn_value *response = sn_field(event, "response");
    if (has_type(event, "response.output_text.delta"))
        add_text(reply, event);
    else if (has_type(event, "response.output_item.added"))
        begin_item(reply, event);
    else if (has_type(event, "response.output_item.done"))
        end_item(reply, event);
    else if (has_type(event, "response.completed"))
        end_response(reply, response, "completed");
    else if (has_type(event, "response.incomplete"))
        end_response(reply, response, "incomplete");
    else if (has_type(event, "response.failed"))
        end_response(reply, response, "failed");
}

const stream_format responses_stream = {.may_think_aloud = true, .add_event = add_event};
