/* Anthropic's Message Batches: the requests are submitted as one JSON document. */
#include "provider/batch_protocol.h"
#include "provider/http_status.h"
#include <string.h>

enum { MAX_REQUESTS = 100000, MAX_BYTES = 255000000 };

#define BATCHES_PATH "/v1/messages/batches"

static void write_request(buffer *out, const model_target *target, const char *custom_id,
                          const sn_value *body) {
    (void)target;
    buffer_printf(out, "{\"custom_id\":\"%s\",\"params\":", custom_id);
    buffer_add(out, body->bytes, body->length);
    buffer_char(out, '}');
}

static remote_batch read_batch(const sn_value *json) {
    const sn_value *status = sn_field(json, "processing_status");
    remote_batch batch = {.id = id_field(json, "id"),
                          .created_at = sn_field(json, "created_at"),
                          .has_ended = is_text(status) && text_is(status, "ended")};

    static const char *const outcomes[] = {"succeeded", "errored", "canceled", "expired"};
    const sn_value *counts = sn_field(json, "request_counts");
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        batch.finished_count += count_field(counts, outcomes[i]);
    batch.request_count = batch.finished_count + count_field(counts, "processing");

    /* A batch that has ended has results, whether or not it says where. */
    batch.files[0] = sn_field(json, "results_url");
    if (!is_text(batch.files[0]))
        batch.files[0] = batch.id;
    return batch;
}

/* A result has no status, but each type of error goes with one. The error may be inside a body
 * such as a direct request would have had. */
static long status_of_error(const sn_value *error) {
    static const struct {
        const char *type;
        long status;
    } statuses[] = {
        {"invalid_request_error", 400}, {"authentication_error", 401}, {"billing_error", 402},
        {"permission_error", 403},      {"not_found_error", 404},      {"request_too_large", 413},
        {"rate_limit_error", 429},      {"timeout_error", 504},        {"overloaded_error", 529}};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        if (has_type(error, statuses[i].type) ||
            has_type(sn_field(error, "error"), statuses[i].type))
            return statuses[i].status;
    }
    return HTTP_SERVER_ERROR;
}

static batch_result read_result(const sn_value *json) {
    const sn_value *outcome = sn_field(json, "result");
    batch_result result = {.custom_id = sn_as_text(sn_field(json, "custom_id")),
                           .reason = sn_as_text(sn_field(outcome, "type"))};
    sn_value *message = sn_field(outcome, "message");
    sn_value *error = sn_field(outcome, "error");
    if (has_type(outcome, "succeeded") && message != NULL) {
        result.body = message;
        result.status = HTTP_OK;
    } else if (has_type(outcome, "errored") && error != NULL) {
        result.body = error;
        result.status = status_of_error(error);
    }
    return result;
}

/* Whether a URL has the target's scheme, host and port, up to and with the slash after them. */
static bool is_on_own_server(const model_target *target, const sn_value *url) {
    const char *own = target->url->bytes;
    const char *host = strstr(own, "//") + strlen("//");
    size_t size = (size_t)(host - own) + strcspn(host, "/") + 1;
    return strncmp(url->bytes, own, size) == 0;
}

/* The key goes with the request, so a URL on another server is not followed. A gateway may pass on
 * such a one, and has the results at their usual path. */
static sn_value *results_url(const model_target *target, const sn_value *id, const sn_value *file) {
    if (is_on_own_server(target, file))
        return sn_string(file->bytes);
    return batch_url(target, BATCHES_PATH "/%s/results", id->bytes);
}

const batch_protocol anthropic_batches = {.prefix = "anthropic/",
                                          .max_requests = MAX_REQUESTS,
                                          .max_bytes = MAX_BYTES,
                                          .batches_path = BATCHES_PATH,
                                          .cursor_name = "after_id",
                                          .content_type = "Content-Type: application/json",
                                          .opening = "{\"requests\":[",
                                          .separator = ",",
                                          .closing = "]}",
                                          .write_request = write_request,
                                          .read_batch = read_batch,
                                          .read_result = read_result,
                                          .results_url = results_url};
