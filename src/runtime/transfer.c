/* Sets up libcurl's handles, and reads what they receive.
 *
 * The Python module loads libcurl late, so each function of it that is called here or in
 * transport.c must be listed in python/native/lazy_curl.c. */
#include "runtime/transfer.h"
#include "base/ascii.h"
#include "os/clock.h"
#include "provider/http_status.h"
#include "runtime/call_stream.h"
#include "runtime/connection.h"
#include "runtime/multiplex.h"
#include "runtime/trust.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BODY_BYTES = 64 << 20,
    MAX_KEPT_BUFFER_BYTES = 1 << 16, /* A larger buffer is freed before the next request. */
    MAX_READ_HEADER_BYTES = 80,      /* The headers that are read are shorter than this. */
    MAX_ADVICE_BYTES = 100,
    MAX_TIMEOUT_SECONDS = 2000000, /* In milliseconds this still fits an int. */
    MS_PER_SECOND = 1000
};

typedef struct transfer transfer;
struct transfer {
    CURL *handle;
    transfer *next_idle;
    const sn_value *url; /* The one that the handle has, borrowed from the route, or NULL. */
    CURLU *parsed_url;   /* The same, or NULL if libcurl is left to parse it. */
    connection_watch connection;
    handle_trust trust;

    /* These are set anew for each request. */
    model_call *call;
    buffer body;
    double retry_after;      /* In seconds, or 0. */
    bool has_retry_after_ms; /* That header is the more precise, so it wins over retry-after. */
    retry_advice retry_advice;
    char error[CURL_ERROR_SIZE + MAX_ADVICE_BYTES];
};

/* Returns what follows `prefix` in `text`, in any case, or NULL if it does not start so. */
static const char *after_prefix(const char *text, const char *prefix) {
    if (!has_prefix_in_any_case(text, prefix))
        return NULL;
    return text + strlen(prefix);
}

/* ---- Receiving ---- */

/* An error comes whole, even if the request asks for a stream. */
static bool may_get_stream(const transfer *self) {
    if (!is_streaming(self->call))
        return false;
    long status = 0;
    curl_easy_getinfo(self->handle, CURLINFO_RESPONSE_CODE, &status);
    return is_success_status(status);
}

static size_t on_body(char *bytes, size_t item_size, size_t count, void *data) {
    transfer *self = data;
    size_t size = item_size * count;
    if (may_get_stream(self)) {
        stream_reader *reader = &self->call->stream->reader;
        if (!stream_read(reader, bytes, size))
            return 0;
        if (reader->event_count > 0)
            return size; /* Until then, the server may be answering whole. */
    }
    buffer_add(&self->body, bytes, size);
    if (self->body.exhausted || self->body.size > MAX_BODY_BYTES)
        return 0; /* libcurl then ends the transfer with CURLE_WRITE_ERROR. */
    return size;
}

/* Reads a number such as 1.5, or 0 if there is none. strtod would follow the process's locale. */
static double read_decimal(const char *text) {
    enum { BASE = 10 };
    char *rest;
    double number = (double)strtol(text, &rest, BASE);
    if (*rest != '.')
        return number;

    double place = 1;
    for (const char *digit = rest + 1; is_digit(*digit); digit++) {
        place /= BASE;
        number += (*digit - '0') * place;
    }
    return number;
}

/* Returns the seconds in a retry-after header, which has a number or a date. */
static double read_retry_after(const char *value) {
    if (strchr(value, ',') != NULL) {
        time_t date = curl_getdate(value, NULL);
        if (date >= 0)
            return (double)date - floor(unix_seconds());
    }
    return read_decimal(value);
}

static retry_advice read_retry_advice(const char *value) {
    value += strspn(value, " \t");
    if (after_prefix(value, "true") != NULL)
        return RETRY_ADVISED;
    if (after_prefix(value, "false") != NULL)
        return RETRY_FORBIDDEN;
    return RETRY_UNSAID;
}

static size_t on_header(char *bytes, size_t item_size, size_t count, void *data) {
    transfer *self = data;
    size_t size = item_size * count;

    /* Every line of every response comes here, so most are passed over by their first letter. */
    char line[MAX_READ_HEADER_BYTES];
    if (size >= sizeof line || strchr("rRxX", bytes[0]) == NULL)
        return size;
    memcpy(line, bytes, size);
    line[size] = '\0';

    const char *milliseconds = after_prefix(line, "retry-after-ms:");
    if (milliseconds != NULL) {
        self->retry_after = read_decimal(milliseconds) / MS_PER_SECOND;
        self->has_retry_after_ms = self->retry_after > 0;
    }
    const char *seconds_or_date = after_prefix(line, "retry-after:");
    if (seconds_or_date != NULL && !self->has_retry_after_ms)
        self->retry_after = read_retry_after(seconds_or_date);
    const char *advice = after_prefix(line, "x-should-retry:");
    if (advice != NULL)
        self->retry_advice = read_retry_advice(advice);
    return size;
}

/* ---- Setting up ---- */

/* Returns libcurl's form of a list of texts that is not empty, or NULL when memory runs out. */
static struct curl_slist *make_header_list(const sn_value *headers) {
    struct curl_slist *list = NULL;
    for (size_t i = 0; i < headers->length; i++) {
        struct curl_slist *longer = curl_slist_append(list, headers->items[i]->bytes);
        if (longer == NULL) {
            curl_slist_free_all(list);
            return NULL;
        }
        list = longer;
    }
    return list;
}

/* Sets the options that all a route's requests share. */
static void set_route_options(transfer *self, const model_route *route) {
    CURL *handle = self->handle;
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, route->transfers.headers);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, self);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, self);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, self->error);
    set_connection_options(handle, route);
    watch_connections(&self->connection, handle, route);
}

/* Given only a URL's text, libcurl spends a sixth of its own work on parsing that for each request.
 * This returns NULL for a URL that is better left to it: one that is bad, so that it says why, and
 * one that may have the zone of an IPv6 address, which older versions lose in copying. */
static CURLU *parse_url(const char *url) {
    if (strchr(url, '%') != NULL)
        return NULL;
    CURLU *parsed = curl_url();
    if (parsed != NULL && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK)
        return parsed;
    curl_url_cleanup(parsed);
    return NULL;
}

/* Aims a transfer at the endpoint for its call's protocol. It returns false when memory runs out.
 */
static bool set_url(transfer *self, const model_call *call) {
    const sn_value *url = target_in_use(&call->route->target, call->quirks).url;
    if (url == self->url)
        return true;
    self->url = NULL;
    curl_url_cleanup(self->parsed_url);
    self->parsed_url = parse_url(url->bytes);

    /* The text comes second, as a recent libcurl forgets it when given a parsed URL, even NULL. */
    curl_easy_setopt(self->handle, CURLOPT_CURLU, self->parsed_url);
    if (curl_easy_setopt(self->handle, CURLOPT_URL, url->bytes) != CURLE_OK)
        return false;
    self->url = url;
    return true;
}

/* Sets what to post, and how long that may take. A stream has no such limit: see stream_watch.h. */
static void set_request(transfer *self, const model_call *call) {
    double seconds = fmin(call->route->config.timeout, MAX_TIMEOUT_SECONDS);
    const sn_value *body = call->body;
    if (is_streaming(call)) {
        seconds = 0;
        body = call->stream->body;
    }
    curl_easy_setopt(self->handle, CURLOPT_TIMEOUT_MS, (long)ceil(seconds * MS_PER_SECOND));
    curl_easy_setopt(self->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->length);
    curl_easy_setopt(self->handle, CURLOPT_POSTFIELDS, body->bytes);

    /* A connection of HTTP/2 outlives a time-out, and may be what is at fault. */
    curl_easy_setopt(self->handle, CURLOPT_FRESH_CONNECT, (long)call->has_timed_out);
}

static void transfer_free(transfer *self) {
    curl_easy_cleanup(self->handle);
    curl_url_cleanup(self->parsed_url);
    buffer_free(&self->body);
    mem_free(self);
}

/* Returns NULL when memory runs out. */
static transfer *transfer_new(model_route *route) {
    transfer_pool *pool = &route->transfers;
    if (pool->headers == NULL)
        pool->headers = make_header_list(route->target.headers);
    if (pool->headers == NULL)
        return NULL;

    transfer *self = mem_zeroed(1, sizeof *self);
    if (self == NULL)
        return NULL;
    self->handle = curl_easy_init();
    if (self->handle == NULL) {
        transfer_free(self);
        return NULL;
    }
    set_route_options(self, route);
    return self;
}

void transfer_pool_free(transfer_pool *pool) {
    while (pool->idle != NULL) {
        transfer *idle = pool->idle;
        pool->idle = idle->next_idle;
        transfer_free(idle);
    }
    curl_slist_free_all(pool->headers);
    pool->headers = NULL;
}

/* ---- Starting and ending ---- */

/* Forgets a transfer's last response, but keeps a small buffer for the next. */
static void clear_response(transfer *self) {
    if (self->body.capacity > MAX_KEPT_BUFFER_BYTES || self->body.exhausted)
        buffer_free(&self->body);
    buffer_clear(&self->body);
    self->retry_after = 0;
    self->has_retry_after_ms = false;
    self->retry_advice = RETRY_UNSAID;
    self->error[0] = '\0';
}

/* Returns a transfer from the route's pool or a new one, or NULL when memory runs out. */
static transfer *take_transfer(model_route *route) {
    transfer *idle = route->transfers.idle;
    if (idle == NULL)
        return transfer_new(route);
    route->transfers.idle = idle->next_idle;

    /* libcurl 7 gives up at the sixth request that it has to send again in a handle's life. */
    if (idle->connection.has_resent) {
        transfer_free(idle);
        return transfer_new(route);
    }
    clear_response(idle);
    return idle;
}

static void return_to_pool(CURLM *multi, transfer *self) {
    curl_multi_remove_handle(multi, self->handle);
    leave_connection(&self->connection);
    transfer_pool *pool = &self->call->route->transfers;
    self->next_idle = pool->idle;
    pool->idle = self;
}

bool transfer_start(CURLM *multi, model_call *call) {
    transfer *self = take_transfer(call->route);
    if (self == NULL)
        return false;
    self->call = call;
    call->transfer = self;

    update_trust(&self->trust, self->handle, call->route);
    set_request(self, call);
    if (!set_url(self, call) || curl_multi_add_handle(multi, self->handle) != CURLM_OK) {
        return_to_pool(multi, self);
        return false;
    }
    return true;
}

bool transfer_seek_connection(CURLM *multi, model_call *call) {
    return seek_connection(&call->transfer->connection, multi);
}

/* Ends a request that libcurl has not finished, and closes its connection unless others share it.
 * libcurl 7 tells a server of HTTP/2 to stop only when it next has something else to send. */
static void break_off(CURLM *multi, transfer *self) {
    curl_easy_setopt(self->handle, CURLOPT_FORBID_REUSE, 1L);
    return_to_pool(multi, self);
    curl_easy_setopt(self->handle, CURLOPT_FORBID_REUSE, 0L);
}

void transfer_abort(CURLM *multi, model_call *call) { break_off(multi, call->transfer); }

static bool has_sent_request(const transfer *self) {
    long size = 0;
    curl_easy_getinfo(self->handle, CURLINFO_REQUEST_SIZE, &size);
    return size != 0;
}

/* Returns why a proxy will never open a tunnel to the server, or NULL if it has not said so. */
static const char *proxy_refusal(const transfer *self) {
    long status = 0;
    curl_easy_getinfo(self->handle, CURLINFO_HTTP_CONNECTCODE, &status);
    if (status == HTTP_PROXY_AUTHENTICATION_REQUIRED)
        return "the proxy answered 407; check the user name and the password in the proxy's URL";
    if (status == HTTP_FORBIDDEN)
        return "the proxy answered 403, and lets no request through to this server";
    return NULL;
}

static response_class class_of_curl_error(const transfer *self, CURLcode error) {
    if (proxy_refusal(self) != NULL)
        return RESPONSE_RUN_FAULT;
    switch (error) {
    case CURLE_OPERATION_TIMEDOUT:
        if (has_sent_request(self))
            return RESPONSE_TRANSIENT;
        return RESPONSE_UNREACHABLE;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
        return RESPONSE_UNREACHABLE;
    case CURLE_WRITE_ERROR:
        return RESPONSE_ROW_FAULT;
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return RESPONSE_RUN_FAULT;
    default:
        return RESPONSE_TRANSIENT;
    }
}

static const char *describe_curl_error(transfer *self, CURLcode error) {
    const char *refusal = proxy_refusal(self);
    if (refusal != NULL)
        return refusal;
    if (error == CURLE_WRITE_ERROR && self->body.exhausted)
        return "out of memory";
    if (error == CURLE_WRITE_ERROR)
        return "it is larger than the limit of 64 MiB";
    if (self->error[0] == '\0')
        return curl_easy_strerror(error);
    size_t size = strlen(self->error);
    snprintf(self->error + size, sizeof self->error - size, "%s", advice_on_trust(error));
    return self->error;
}

static void read_response(transfer *self, CURLcode result, http_response *response) {
    *response = (http_response){
        .body = &self->body, .retry_after = self->retry_after, .retry_advice = self->retry_advice};
    if (result == CURLE_OK)
        curl_easy_getinfo(self->handle, CURLINFO_RESPONSE_CODE, &response->status);
    if (response->status == 0) {
        response->error_class = class_of_curl_error(self, result);
        response->error_message = describe_curl_error(self, result);
    } else {
        learn_http_version(self->handle, self->call->route);
    }
    if (may_get_stream(self))
        stream_conclude(&self->call->stream->reader, response);
    self->call->has_timed_out = result == CURLE_OPERATION_TIMEDOUT && has_sent_request(self);
}

model_call *transfer_finish(CURLM *multi, const CURLMsg *message, http_response *response) {
    transfer *self = NULL;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &self);
    CURLcode result = message->data.result;
    if (retry_with_other_trust(&self->trust, multi, self->handle, result))
        return NULL;
    read_response(self, result, response);
    return_to_pool(multi, self);
    return self->call;
}

void transfer_time_out(CURLM *multi, model_call *call, http_response *response) {
    transfer *self = call->transfer;
    snprintf(self->error, sizeof self->error, "its stream timed out, after %g seconds of silence",
             call->route->config.timeout);
    read_response(self, CURLE_OPERATION_TIMEDOUT, response);
    break_off(multi, self);
}
