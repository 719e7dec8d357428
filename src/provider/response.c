/* What all protocols share on the way back: masking secrets, parsing, and checking the answer. */
#include "provider/response.h"
#include "base/unicode.h"
#include "model/answer.h"
#include "model/embedding.h"
#include "provider/body.h"
#include "provider/http_status.h"
#include "provider/read_reply.h"
#include "provider/secrets.h"
#include "provider/server_error.h"
#include "value/json.h"

/* ---- The body ---- */

void replace_invalid_utf8(buffer *body) {
    size_t done = 0;
    while (done < body->size) {
        done += utf8_valid_prefix(body->bytes + done, body->size - done);
        if (done < body->size)
            body->bytes[done] = '?';
    }
}

/* Returns the JSON in a body, or a failure. Some servers put it in a list of one item. */
static sn_value *parse_body(const buffer *body) {
    sn_value *json = json_read_any_number(buffer_contents(body), body->size);
    if (json->kind == SN_LIST && json->length == 1)
        replace_value(&json, retain(json->items[0]));
    return json;
}

/* ---- Replies. Each function takes the reply that it is given. ---- */

static response_outcome answered(model_reply reply) {
    return (response_outcome){.kind = RESPONSE_ANSWERED, .reply = reply};
}

/* Makes the reply's text the answer alone, without the wrapper that the request added. */
static response_outcome answered_without_wrapper(model_reply reply, const sn_value *wrapper) {
    sn_value *text = sn_to_json(sn_field(wrapper, WRAPPER_FIELD));
    sn_value *record = with_field(reply.record, "text", text);
    if (failed(record))
        return (response_outcome){.kind = RESPONSE_RUN_FAULT, .failure = record};
    return answered(model_reply_of(record));
}

static bool follows_schema(sn_value *schema, sn_value *text) {
    sn_value *answer = answer_parse(schema, text);
    bool follows = !failed(answer);
    release(answer);
    return follows;
}

/* Returns the answer in `text` to the schema as the model saw it, or a failure. */
NEVER_NULL static sn_value *parse_as_sent(sn_value *schema, sn_value *text) {
    sn_value *sent_schema = schema_as_sent(schema);
    if (failed(sent_schema))
        return sent_schema;
    sn_value *answer = answer_parse(sent_schema, text);
    release(sent_schema);
    return answer;
}

static response_outcome check_against_schema(model_reply reply, sn_value *schema) {
    sn_value *answer = parse_as_sent(schema, reply.text);
    bool is_wrapped = schema_needs_wrapper(schema);

    /* A model may leave out the wrapper, and its answer is good all the same. */
    if (failed(answer) && !(is_wrapped && follows_schema(schema, reply.text)))
        return (response_outcome){.kind = RESPONSE_OFF_SCHEMA, .reply = reply, .failure = answer};

    response_outcome outcome = answered(reply);
    if (!is_wrapped)
        remember_answer(reply.text, schema, answer);
    else if (!failed(answer))
        outcome = answered_without_wrapper(reply, answer);
    release(answer);
    return outcome;
}

/* `record` is what a protocol has read, and may be a failure. `schema` may be NULL. */
static response_outcome classify_reply(sn_value *record, sn_value *schema) {
    if (failed(record))
        return (response_outcome){.kind = RESPONSE_UNUSABLE, .failure = record};

    model_reply reply = model_reply_of(record);
    sn_value *failure = model_reply_failure(&reply);
    if (is_transient(failure))
        return (response_outcome){.kind = RESPONSE_TRANSIENT, .reply = reply, .failure = failure};
    if (failure != NULL)
        return (response_outcome){.kind = RESPONSE_UNUSABLE, .reply = reply, .failure = failure};
    if (schema == NULL || reply.tool_call_count > 0)
        return answered(reply);
    return check_against_schema(reply, schema);
}

/* Returns, borrowed, what an answer is checked against, or NULL. */
static sn_value *schema_of_answer(const model_request *request) {
    if (request->reading != NULL)
        return request->reading;
    return request->schema;
}

/* ---- Responses ---- */

static response_outcome classify_missing_response(const model_target *target,
                                                  const http_response *response) {
    response_class kind = response->error_class;
    sn_fault fault = SN_FAULT_STOPPED;
    if (kind == RESPONSE_TRANSIENT || kind == RESPONSE_ROW_FAULT)
        fault = SN_FAULT_MODEL;
    const char *problem = "no reply from";
    if (kind == RESPONSE_UNREACHABLE)
        problem = "cannot reach";

    sn_value *failure = sn_fail(fault, "%s %.*s: %s", problem, target_shown_url_size(target),
                                target->url->bytes, response->error_message);
    return (response_outcome){.kind = kind, .failure = failure};
}

response_outcome classify_response(const model_target *target, const model_request *request,
                                   unsigned quirks, const http_response *response) {
    model_target in_use = target_in_use(target, quirks);
    if (response->status == 0)
        return classify_missing_response(&in_use, response);

    bool is_success = is_success_status(response->status);
    mask_secrets(response->body, target, is_success);
    replace_invalid_utf8(response->body);
    sn_value *json = parse_body(response->body);
    if (json == out_of_memory())
        return (response_outcome){.kind = RESPONSE_RUN_FAULT, .failure = json};

    sn_value *reply = NULL;
    if (is_success && !failed(json) && !reports_error(json))
        reply = read_reply_from(&in_use, request, json);

    response_outcome outcome;
    if (reply != NULL && !failed(reply) && asks_for_embedding(request))
        outcome = answered(model_reply_of(reply));
    else if (reply != NULL)
        outcome = classify_reply(reply, schema_of_answer(request));
    else
        outcome = classify_server_error(&in_use, request, quirks | in_use.protocol->quirks,
                                        response, json);
    release(json);
    return outcome;
}

void response_outcome_free(response_outcome *outcome) {
    release(outcome->reply.record);
    release(outcome->failure);
}
