/* libcurl's handles for the requests about batches. These are few, so each has its own. */
#include "runtime/batch/exchange.h"
#include "base/ascii.h"
#include "provider/http_status.h"
#include "provider/response.h"
#include "provider/secrets.h"
#include "runtime/connection.h"
#include "value/json.h"
#include <math.h>
#include <string.h>

enum { MAX_BODY_BYTES = 16 << 20, MAX_QUOTED_BYTES = 400, MAX_STALL_SECONDS = 1000000 };

static size_t on_upload(char *bytes, size_t item_size, size_t count, void *data) {
    exchange *self = data;
    size_t size = spool_read(self->plan.upload, bytes, item_size * count, self->uploaded_size);
    if (self->plan.upload->error != 0)
        return CURL_READFUNC_ABORT;
    self->uploaded_size += size;
    return size;
}

/* To return 0 ends the transfer with an error. */
static size_t on_response(char *bytes, size_t item_size, size_t count, void *data) {
    exchange *self = data;
    size_t size = item_size * count;
    long status = 0;
    curl_easy_getinfo(self->handle, CURLINFO_RESPONSE_CODE, &status);

    spool *download = self->plan.download;
    if (download != NULL && is_success_status(status)) {
        spool_add(download, bytes, size);
        return download->error == 0 ? size : 0;
    }
    buffer_add(&self->body, bytes, size);
    if (self->body.exhausted || self->body.size > MAX_BODY_BYTES)
        return 0;
    return size;
}

/* The next three return false when memory runs out. */

static bool add_header(exchange *self, const char *header) {
    struct curl_slist *longer = curl_slist_append(self->headers, header);
    if (longer == NULL)
        return false;
    self->headers = longer;
    return true;
}

static bool add_headers(exchange *self, const sn_value *headers) {
    for (size_t i = 0; i < headers->length; i++) {
        const char *header = headers->items[i]->bytes;
        bool is_content_type = has_prefix_in_any_case(header, "Content-Type:");
        if (!is_content_type && !add_header(self, header))
            return false;
    }
    return self->plan.upload == NULL || add_header(self, self->plan.content_type);
}

static bool set_up_handle(exchange *self, const model_route *route) {
    self->handle = curl_easy_init();
    CURL *handle = self->handle;
    if (handle == NULL || !add_headers(self, route->target.headers))
        return false;

    set_connection_options(handle, route);
    update_trust(&self->trust, handle, route);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, self->error);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_response);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, self);

    /* A large document takes as long as it takes, so the time-out is for a transfer that stalls. */
    long stall_seconds = (long)ceil(fmin(route->config.timeout, MAX_STALL_SECONDS));
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, stall_seconds);

    if (self->plan.upload != NULL) {
        /* If a connection that was used before closes without a response, libcurl sends the request
         * again by itself, which would submit a batch twice. */
        curl_easy_setopt(handle, CURLOPT_FRESH_CONNECT, 1L);
        curl_easy_setopt(handle, CURLOPT_POST, 1L);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)self->plan.upload->size);
        curl_easy_setopt(handle, CURLOPT_READFUNCTION, on_upload);
        curl_easy_setopt(handle, CURLOPT_READDATA, self);
    }
    return curl_easy_setopt(handle, CURLOPT_URL, self->plan.url->bytes) == CURLE_OK;
}

sn_value *exchange_start(exchange *self, transport *loop, const model_route *route,
                         exchange_plan plan) {
    self->plan = plan;
    if (failed(plan.url))
        return retain(plan.url);

    CURLM *multi = transport_enter_curl(loop);
    bool has_started =
        set_up_handle(self, route) && curl_multi_add_handle(multi, self->handle) == CURLM_OK;
    transport_leave_curl(loop);
    if (!has_started)
        return out_of_memory();
    return NULL;
}

void exchange_end(exchange *self, transport *loop, CURLcode result) {
    CURLM *multi = transport_enter_curl(loop);
    bool goes_on = retry_with_other_trust(&self->trust, multi, self->handle, result);
    transport_leave_curl(loop);
    if (goes_on)
        return;

    self->has_ended = true;
    if (result != CURLE_OK) {
        if (self->error[0] == '\0')
            snprintf(self->error, sizeof self->error, "%s", curl_easy_strerror(result));
        return;
    }
    curl_off_t retry_after = 0;
    curl_easy_getinfo(self->handle, CURLINFO_RESPONSE_CODE, &self->status);
    curl_easy_getinfo(self->handle, CURLINFO_RETRY_AFTER, &retry_after);
    self->retry_after = (double)retry_after;
}

bool exchange_has_posted(const exchange *self) {
    return self->plan.upload != NULL && self->uploaded_size == self->plan.upload->size;
}

sn_value *exchange_json(exchange *self, const model_route *route) {
    mask_secrets(&self->body, &route->target, is_success_status(self->status));
    replace_invalid_utf8(&self->body);
    return json_read_any_number(buffer_contents(&self->body), self->body.size);
}

sn_value *exchange_failure(exchange *self, const model_route *route) {
    const char *url = self->plan.url->bytes;
    int shown_size = (int)strcspn(url, "?");
    if (self->body.exhausted)
        return out_of_memory();
    if (self->status == 0)
        return sn_fail(SN_FAULT_STOPPED, "no reply from %.*s: %s", shown_size, url, self->error);

    sn_value *json = exchange_json(self, route);
    const char *message = sn_as_text(sn_field(sn_field(json, "error"), "message"));
    if (*message == '\0')
        message = buffer_contents(&self->body);
    sn_value *failure = sn_fail(SN_FAULT_STOPPED, "%.*s answered %ld: %.*s", shown_size, url,
                                self->status, MAX_QUOTED_BYTES, message);
    release(json);
    return failure;
}

void exchange_clear(exchange *self, transport *loop) {
    if (self->handle != NULL) {
        CURLM *multi = transport_enter_curl(loop);
        curl_multi_remove_handle(multi, self->handle);
        curl_easy_cleanup(self->handle);
        curl_slist_free_all(self->headers);
        transport_leave_curl(loop);
    }
    release(self->plan.url);
    buffer_free(&self->body);
    *self = (exchange){0};
}
