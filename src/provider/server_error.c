/* Reads a server's error: whether it passes, concerns one row, or ends the run.
 *
 * Providers do not agree on statuses or codes, so this also searches what the server says for
 * phrases that they are known to use. provider/complaint.h keeps a row's own text out of that. */
#include "provider/server_error.h"
#include "provider/complaint.h"
#include "provider/http_status.h"
#include <string.h>

enum {
    MAX_QUOTED_BYTES = 400,
    SURE_QUOTE_LENGTH =
        5 /* So many words in a row are not in an error and its request by chance. */
};

static bool is_redirect(long status) {
    return status >= HTTP_FIRST_REDIRECT && status < HTTP_BAD_REQUEST;
}

/* ---- Phrases, written as provider/complaint.h says ---- */

/* The key, the account or the model's name is at fault, so no request can succeed. */
static const char *const account_problems[] = {"insufficient quota",
                                               "credit balance is too low",
                                               "credit balance exhausted",
                                               "spend limit",
                                               "usage limit exceeded",
                                               "usage limit reached",
                                               "usage limits",
                                               "invalid model",
                                               "invalid api key",
                                               "incorrect api key",
                                               "api key not valid",
                                               "api key expired",
                                               "pass a valid api key",
                                               "unsupported country",
                                               "model not found",
                                               "model not exist",
                                               "model decommissioned",
                                               "not a valid model id",
                                               NULL};

static const char *const prompt_problems[] = {"context length",    "exceed context",
                                              "maximum context",   "prompt is too long",
                                              "request too large", "too large to process",
                                              "content filter",    "content policy",
                                              "content rule",      "moderation",
                                              "guardrail",         "prompt injection",
                                              "image input",       NULL};

/* The model wrote a tool call or an answer that the server could not read. */
static const char *const garbled_labels[] = {"tool use failed", "json validate failed",
                                             "output parse failed", NULL};

/* An error under a status of 200 has only its labels to say what kind it is. */
static const char *const throttling_labels[] = {"rate limit", NULL};
static const char *const bad_input_labels[] = {"invalid prompt", "image", "policy", NULL};

/* ---- The error in a body ---- */

static const sn_value *error_of_first_choice(const sn_value *json) {
    return sn_field(sn_item(sn_field(json, "choices"), 0), "error");
}

bool reports_error(const sn_value *json) {
    return sn_length(sn_field(json, "error")) > 0 || sn_length(error_of_first_choice(json)) > 0;
}

/* Returns the part of a parsed body that describes the error, or all of it if no part does. */
NEVER_NULL static const sn_value *find_error(const sn_value *json) {
    const sn_value *error = sn_field(json, "error");
    if (error != NULL && error->kind != SN_NONE)
        return error;
    error = error_of_first_choice(json);
    if (error != NULL)
        return error;
    return json;
}

/* Returns the status to go by. A gateway that answers 200 may give the true one as a code. */
static long effective_status(long status, const sn_value *error) {
    int64_t code = sn_as_int(sn_field(error, "code"));
    if (status < HTTP_FIRST_REDIRECT && code >= HTTP_BAD_REQUEST && code <= HTTP_LAST_ERROR)
        return (long)code;
    return status;
}

/* Returns the server's own words for the error, borrowed. */
static const char *error_message(const sn_value *error, const buffer *body) {
    if (error->kind == SN_TEXT)
        return error->bytes;
    const sn_value *message = sn_field(error, "message");
    if (message != NULL && message->kind == SN_TEXT)
        return message->bytes;
    if (body->size > 0)
        return body->bytes;
    return "nothing";
}

/* ---- Classifying ---- */

static response_class class_under_success_status(const complaint *said) {
    if (is_labelled(said, throttling_labels))
        return RESPONSE_THROTTLED;
    if (is_labelled(said, bad_input_labels))
        return RESPONSE_ROW_FAULT;
    return RESPONSE_TRANSIENT;
}

/* Whether a status that may speak of the account may also be about this row alone. Firewalls and
 * guardrails answer 403 to one row's text. */
static bool is_ambiguous_status(long status, const complaint *said) {
    if (status == HTTP_PAYMENT_REQUIRED || status == HTTP_NOT_FOUND)
        return has_quote(said, SURE_QUOTE_LENGTH);
    return status == HTTP_FORBIDDEN;
}

static response_class class_of_error(long status, const complaint *said) {
    /* Such an error quotes what the model wrote, which may be anything, so it is read no further.
     */
    if (is_labelled(said, garbled_labels))
        return RESPONSE_TRANSIENT;
    if (declares(said, account_problems))
        return RESPONSE_RUN_FAULT;
    if (surely_says(said, prompt_problems))
        return RESPONSE_ROW_FAULT;

    if (status < HTTP_FIRST_REDIRECT)
        return class_under_success_status(said);
    if (status == HTTP_TOO_MANY_REQUESTS)
        return RESPONSE_THROTTLED;
    if (is_ambiguous_status(status, said))
        return RESPONSE_ROW_FAULT;
    if (is_redirect(status))
        return RESPONSE_RUN_FAULT;
    if (status >= HTTP_UNAUTHORIZED && status <= HTTP_PROXY_AUTHENTICATION_REQUIRED)
        return RESPONSE_RUN_FAULT;
    if (status == HTTP_REQUEST_TIMEOUT || status == HTTP_CONFLICT)
        return RESPONSE_TRANSIENT;
    if (status >= HTTP_SERVER_ERROR && status != HTTP_NOT_IMPLEMENTED)
        return RESPONSE_TRANSIENT;
    return RESPONSE_ROW_FAULT;
}

/* Whether an error that fails its row could as well be one that every row will get. */
static bool may_concern_all_rows(long status, const complaint *said) {
    if (surely_says(said, prompt_problems))
        return false;
    return is_ambiguous_status(status, said) || mentions(said, account_problems);
}

static bool may_be_about_a_field(long status, const complaint *said) {
    bool is_refusal = status == HTTP_BAD_REQUEST || status == HTTP_FORBIDDEN ||
                      status == HTTP_UNPROCESSABLE_CONTENT || status == HTTP_NOT_IMPLEMENTED;
    return is_refusal && !surely_says(said, prompt_problems);
}

static bool may_be_about_the_endpoint(long status) {
    return status == HTTP_BAD_REQUEST || status == HTTP_NOT_FOUND;
}

/* Lets the server overrule the class. The failure stays as it is, so a fault of the run that is
 * retried in vain still stops the run. */
static void heed_retry_advice(response_outcome *outcome, retry_advice advice) {
    bool is_fault = outcome->kind == RESPONSE_ROW_FAULT || outcome->kind == RESPONSE_RUN_FAULT;
    if (advice == RETRY_ADVISED && is_fault) {
        outcome->kind = RESPONSE_TRANSIENT;
        return;
    }

    bool is_passing = outcome->kind == RESPONSE_TRANSIENT || outcome->kind == RESPONSE_THROTTLED;
    if (advice == RETRY_FORBIDDEN && is_passing) {
        outcome->is_doubtful = outcome->kind == RESPONSE_THROTTLED; /* It may be a spent quota. */
        outcome->kind = RESPONSE_ROW_FAULT;
        outcome->failure = failure_with_reason(outcome->failure, SN_REASON_TRANSIENT);
    }
}

/* Returns what to add to the message, which may be nothing. */
static const char *advice_for(long status, const model_target *target) {
    if (status == HTTP_UNAUTHORIZED && target->key->length == 0)
        return "; check the key, since none is set";
    if (status == HTTP_UNAUTHORIZED)
        return "; check the key";
    if (status == HTTP_FORBIDDEN)
        return "; if no row gets through, check the key";
    if (status == HTTP_PROXY_AUTHENTICATION_REQUIRED)
        return "; check the user name and the password in the proxy's URL";
    if (status == HTTP_NOT_FOUND)
        return "; check the model's name and the base URL";
    if (is_redirect(status))
        return "; redirects are not followed, so check the base URL";
    return "";
}

/* Returns how many bytes of a server's message to quote. Advice goes on with its last sentence. */
static int quoted_size(const char *message, const char *advice) {
    size_t size = strnlen(message, MAX_QUOTED_BYTES);
    if (advice[0] != '\0' && size > 0 && message[size - 1] == '.')
        size--;
    return (int)size;
}

/* Reads what the server says. The rest of a 2xx body is left out, since a garbled answer may have
 * any phrase in it. */
static complaint read_complaint(const model_request *request, const http_response *response,
                                const sn_value *json) {
    const sn_value *error = find_error(json);
    if (error == json && is_success_status(response->status))
        return complaint_of(NULL, request);
    if (!failed(json))
        return complaint_of(error, request);

    sn_value *text = text_trusted(buffer_contents(response->body), response->body->size);
    complaint said = complaint_of(text, request);
    if (failed(text))
        said.said.exhausted = true;
    release(text);
    return said;
}

response_outcome classify_server_error(const model_target *target, const model_request *request,
                                       unsigned quirks, const http_response *response,
                                       const sn_value *json) {
    complaint said = read_complaint(request, response, json);
    if (complaint_is_incomplete(&said)) {
        complaint_free(&said);
        return (response_outcome){.kind = RESPONSE_RUN_FAULT, .failure = out_of_memory()};
    }

    const sn_value *error = find_error(json);
    long status = effective_status(response->status, error);
    response_outcome outcome = {.kind = class_of_error(status, &said)};
    if (outcome.kind == RESPONSE_ROW_FAULT) {
        outcome.is_doubtful = may_concern_all_rows(status, &said);
        if (may_be_about_a_field(status, &said))
            outcome.adaptation = find_adaptation(&said, target, request, quirks);
    }
    if (may_be_about_the_endpoint(status) && asks_for_responses(&said, target, quirks))
        outcome = (response_outcome){.kind = RESPONSE_ROW_FAULT, .adaptation = &move_to_responses};
    if (outcome.adaptation != NULL)
        outcome.kind = RESPONSE_REJECTED_FIELD;
    complaint_free(&said);

    sn_fault fault = SN_FAULT_MODEL;
    if (outcome.kind == RESPONSE_RUN_FAULT)
        fault = SN_FAULT_STOPPED;
    const char *message = error_message(error, response->body);
    const char *advice = advice_for(status, target);
    outcome.failure = sn_fail(fault, "%s at %.*s answered %ld: %.*s%s", target->name->bytes,
                              target_shown_url_size(target), target->url->bytes, status,
                              quoted_size(message, advice), message, advice);
    heed_retry_advice(&outcome, response->retry_advice);
    return outcome;
}
