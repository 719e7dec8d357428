/* Reads a server's error: whether it passes, concerns one row, or ends the run.
 *
 * Providers do not agree on statuses or codes, so this also searches what the server says for
 * phrases that they are known to use. */
#include "provider/server_error.h"
#include "value/json.h"
#include <string.h>

enum {
    HTTP_OK = 200,
    HTTP_FIRST_REDIRECT = 300,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_PROXY_AUTHENTICATION_REQUIRED = 407,
    HTTP_REQUEST_TIMEOUT = 408,
    HTTP_CONFLICT = 409,
    HTTP_UNPROCESSABLE_CONTENT = 422,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_FIRST_SERVER_ERROR = 500,
    HTTP_NOT_IMPLEMENTED = 501,
    HTTP_LAST_ERROR = 599
};

enum { MAX_QUOTED_BYTES = 400 };

bool is_success_status(long status) { return status >= HTTP_OK && status < HTTP_FIRST_REDIRECT; }

static bool is_redirect(long status) {
    return status >= HTTP_FIRST_REDIRECT && status < HTTP_BAD_REQUEST;
}

/* ---- Phrases. Each list ends in NULL. ---- */

static const char *const account_problems[] = {
    "insufficient_quota", "credit_balance",  "credit balance",  "spend_limit",       "usage_limit",
    "usage limits",       "invalid_api_key", "model_not_found", "API key not valid", NULL};

static const char *const prompt_problems[] = {
    "context_length", "exceed_context", "maximum context",   "prompt is too long",
    "content_filter", "moderation",     "Request too large", NULL};

/* These hint at a prompt's length. They are too vague to classify by, but no field is to blame. */
static const char *const length_hints[] = {"context", "too long", NULL};

static const char *const field_refusals[] = {
    "support",       "unknown",    "unrecognized", "not permitted", "not allowed", "unavailable",
    "not available", "deprecated", "unexpected",   "cannot both",   NULL};

/* With these, the server knows the field, and minds only its value. */
static const char *const value_refusals[] = {"at most", "too large", NULL};

/* Whether `text` has one of the phrases, in any case. */
static bool mentions(const char *text, const char *const *phrases) {
    for (size_t i = 0; phrases[i] != NULL; i++) {
        if (strcasestr(text, phrases[i]) != NULL)
            return true;
    }
    return false;
}

/* ---- Rejected fields ---- */

/* A field that a request can do without, by a name that a server may call it. */
typedef struct {
    const char *name;
    quirk omitted_by;
    const sn_value *value; /* What the request has for it, or NULL. */
} optional_field;

static void blame_field(response_outcome *outcome, const char *name, quirk quirk_to_flip) {
    outcome->kind = RESPONSE_REJECTED_FIELD;
    outcome->rejected_field = name;
    outcome->quirk_to_flip = quirk_to_flip;
}

/* Makes the outcome a RESPONSE_REJECTED_FIELD if the complaint is about a field that was sent, and
 * that can be left out or renamed. */
static void find_rejected_field(response_outcome *outcome, const model_request *request,
                                unsigned quirks, const char *complaint) {
    const optional_field fields[] = {{"response_format", QUIRK_NO_SCHEMA, request->schema},
                                     {"json_schema", QUIRK_NO_SCHEMA, request->schema},
                                     {"output_config", QUIRK_NO_SCHEMA, request->schema},
                                     {"output format", QUIRK_NO_SCHEMA, request->schema},
                                     {"logprobs", QUIRK_NO_LOGPROBS, request->logprobs},
                                     {"top_p", QUIRK_NO_TOP_P, request->top_p},
                                     {"temperature", QUIRK_NO_TEMPERATURE, request->temperature},
                                     {"seed", QUIRK_NO_SEED, request->seed},
                                     {"stop", QUIRK_NO_STOP, request->stop},
                                     {"cache_control", QUIRK_NO_CACHING, request->messages}};
    bool refuses_field = mentions(complaint, field_refusals);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const optional_field *field = &fields[i];
        bool was_sent = field->value != NULL && (quirks & field->omitted_by) == 0;
        if (!was_sent || strstr(complaint, field->name) == NULL)
            continue;
        /* Any complaint about a schema counts, since the prompt can describe it instead. */
        if (refuses_field || field->omitted_by == QUIRK_NO_SCHEMA) {
            blame_field(outcome, field->name, field->omitted_by);
            return;
        }
    }

    if (!refuses_field || request->max_tokens == NULL || mentions(complaint, value_refusals))
        return;
    const char *cap_name = "max_tokens";
    if (quirks & QUIRK_LONG_CAP_NAME)
        cap_name = "max_completion_tokens";
    if (strstr(complaint, cap_name) != NULL)
        blame_field(outcome, cap_name, QUIRK_LONG_CAP_NAME);
}

static bool may_be_about_a_field(long status, const char *complaint) {
    bool is_refusal = status == HTTP_BAD_REQUEST || status == HTTP_UNPROCESSABLE_CONTENT ||
                      status == HTTP_NOT_IMPLEMENTED;
    return is_refusal && !mentions(complaint, length_hints);
}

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

static response_class class_of_error(long status, const char *complaint) {
    if (mentions(complaint, account_problems))
        return RESPONSE_RUN_FAULT;
    if (mentions(complaint, prompt_problems))
        return RESPONSE_ROW_FAULT;
    if (status == HTTP_TOO_MANY_REQUESTS)
        return RESPONSE_THROTTLED;
    if (is_redirect(status))
        return RESPONSE_RUN_FAULT;
    if (status >= HTTP_UNAUTHORIZED && status <= HTTP_PROXY_AUTHENTICATION_REQUIRED)
        return RESPONSE_RUN_FAULT;
    if (status < HTTP_FIRST_REDIRECT)
        return RESPONSE_TRANSIENT; /* It claims success, but its body is garbled. */
    if (status == HTTP_REQUEST_TIMEOUT || status == HTTP_CONFLICT)
        return RESPONSE_TRANSIENT;
    if (status >= HTTP_FIRST_SERVER_ERROR && status != HTTP_NOT_IMPLEMENTED)
        return RESPONSE_TRANSIENT;
    return RESPONSE_ROW_FAULT;
}

/* Returns what to add to the message, which may be nothing. */
static const char *advice_for(long status) {
    if (status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN)
        return "; check the key";
    if (status == HTTP_NOT_FOUND)
        return "; check the model's name and the base URL";
    if (is_redirect(status))
        return "; redirects are not followed, so check the base URL";
    return "";
}

response_outcome classify_server_error(const model_target *target, const model_request *request,
                                       unsigned quirks, const http_response *response,
                                       const sn_value *json) {
    const sn_value *error = find_error(json);
    long status = effective_status(response->status, error);

    /* The rest of a 2xx body is not searched, since a garbled answer may have any phrase in it. */
    buffer searched = {0};
    if (error != json)
        buffer_json(&searched, error);
    else if (status >= HTTP_FIRST_REDIRECT)
        buffer_add(&searched, response->body->bytes, response->body->size);
    const char *complaint = buffer_contents(&searched);

    response_outcome outcome = {.kind = class_of_error(status, complaint)};
    sn_fault fault = SN_FAULT_MODEL;
    if (outcome.kind == RESPONSE_RUN_FAULT)
        fault = SN_FAULT_STOPPED;
    outcome.failure =
        sn_fail(fault, "%s at %.*s answered %ld: %.*s%s", target->name->bytes,
                target_shown_url_size(target), target->url->bytes, status, MAX_QUOTED_BYTES,
                error_message(error, response->body), advice_for(status));

    if (outcome.kind == RESPONSE_ROW_FAULT && may_be_about_a_field(status, complaint))
        find_rejected_field(&outcome, request, quirks, complaint);
    buffer_free(&searched);
    return outcome;
}
