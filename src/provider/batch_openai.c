/* OpenAI's batches: a file of JSON Lines is uploaded, and then submitted by its id. */
#include "provider/batch_protocol.h"

enum { MAX_REQUESTS = 50000, MAX_BYTES = 199000000 };

/* A boundary counts only at the start of a line, and each line of the file starts with a brace. */
#define BOUNDARY "sennit-batch-boundary"

static void write_request(buffer *out, const model_target *target, const char *custom_id,
                          const sn_value *body) {
    buffer_printf(out, "{\"custom_id\":\"%s\",\"method\":\"POST\",\"url\":\"/v1%s\",\"body\":",
                  custom_id, target->protocol->path);
    buffer_add(out, body->bytes, body->length);
    buffer_string(out, "}\n");
}

static sn_value *write_order(const model_target *target, sn_value *file_id, sn_value *tag) {
    buffer endpoint = {0};
    buffer_printf(&endpoint, "/v1%s", target->protocol->path);
    sn_value *order =
        sn_build("{s:v, s:o, s:s, s:{s:v}}", "input_file_id", file_id, "endpoint",
                 buffer_finish(&endpoint), "completion_window", "24h", "metadata", "sennit", tag);
    sn_value *json = sn_to_json(order);
    release(order);
    return json;
}

static bool is_final(const sn_value *status) {
    static const char *const final_states[] = {"completed", "failed", "expired", "cancelled"};
    for (size_t i = 0; i < COUNT_OF(final_states); i++) {
        if (is_text(status) && text_is(status, final_states[i]))
            return true;
    }
    return false;
}

static remote_batch read_batch(const sn_value *json) {
    const sn_value *counts = sn_field(json, "request_counts");
    const sn_value *errors = sn_field(sn_field(json, "errors"), "data");
    const sn_value *first_code = sn_field(sn_item(errors, 0), "code");
    return (remote_batch){
        .id = id_field(json, "id"),
        .tag = id_field(sn_field(json, "metadata"), "sennit"),
        .created_at = sn_field(json, "created_at"),
        .has_ended = is_final(sn_field(json, "status")),
        .request_count = count_field(counts, "total"),
        .finished_count = count_field(counts, "completed") + count_field(counts, "failed"),
        .files = {id_field(json, "output_file_id"), id_field(json, "error_file_id")},
        .errors = errors,
        .is_over_quota = is_text(first_code) && text_is(first_code, "token_limit_exceeded")};
}

static batch_result read_result(const sn_value *json) {
    const sn_value *response = sn_field(json, "response");
    batch_result result = {.custom_id = sn_as_text(sn_field(json, "custom_id")),
                           .body = sn_field(response, "body"),
                           .reason = sn_as_text(sn_field(sn_field(json, "error"), "message"))};
    if (result.body != NULL)
        result.status = (long)count_field(response, "status_code");
    return result;
}

static sn_value *results_url(const model_target *target, const sn_value *id, const sn_value *file) {
    (void)id;
    return batch_url(target, "/files/%s/content", file->bytes);
}

const batch_protocol openai_batches = {
    .prefix = "openai/",
    .max_requests = MAX_REQUESTS,
    .max_bytes = MAX_BYTES,
    .batches_path = "/batches",
    .cursor_name = "after",
    .content_type = "Content-Type: multipart/form-data; boundary=" BOUNDARY,
    .opening = "--" BOUNDARY "\r\n"
               "Content-Disposition: form-data; name=\"purpose\"\r\n\r\n"
               "batch\r\n"
               "--" BOUNDARY "\r\n"
               "Content-Disposition: form-data; name=\"file\"; filename=\"sennit.jsonl\"\r\n"
               "Content-Type: application/octet-stream\r\n\r\n",
    .separator = "",
    .closing = "\r\n--" BOUNDARY "--\r\n",
    .write_request = write_request,
    .files_path = "/files",
    .write_order = write_order,
    .read_batch = read_batch,
    .read_result = read_result,
    .results_url = results_url};
