/* Counts the connections that are being opened to each server, and finds out what it speaks. */
#include "runtime/multiplex.h"
#include "os/clock.h"
#include "runtime/connection.h"
#include <math.h>

/* A handshake that hangs holds calls back for so many seconds. Others may have room by then. */
static const double longest_wait = 1;

/* ---- Following a request ---- */

void leave_connection(connection_watch *self) {
    if (self->is_opening)
        self->endpoint->opening_count--;
    if (self->has_opened)
        self->endpoint->opened_count--;
    self->is_opening = false;
    self->has_opened = false;
}

#if CURL_AT_LEAST_VERSION(7, 80, 0)

/* libcurl's CURLOPT_PREREQFUNCTION, which it calls just before it sends a request. */
// NOLINTNEXTLINE(readability-non-const-parameter)
static int on_connection(void *data, char *address, char *own_address, int port, int own_port) {
    (void)address;
    (void)own_address;
    (void)port;
    (void)own_port;
    connection_watch *self = data;
    if (self->has_connection)
        self->has_resent = true;
    self->has_connection = true;
    if (self->is_opening) {
        self->is_opening = false;
        self->endpoint->opening_count--;
        self->has_opened = true;
        self->endpoint->opened_count++;
    }
    return CURL_PREREQFUNC_OK;
}

void watch_connections(connection_watch *self, CURL *handle, const model_route *route) {
    if (!uses_tls(route))
        return;
    if (curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, on_connection) != CURLE_OK)
        return;
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, self);
    self->endpoint = route->endpoint;
}

#else

/* An older libcurl does not tell when a request has its connection, so no call waits for one. */
void watch_connections(connection_watch *self, CURL *handle, const model_route *route) {
    (void)self;
    (void)handle;
    (void)route;
}

#endif

bool seek_connection(connection_watch *self, CURLM *multi) {
    self->has_connection = false;
    endpoint_state *endpoint = self->endpoint;
    if (endpoint == NULL || endpoint->http_version == SPEAKS_HTTP_1)
        return false;

    /* A response can take minutes, but the second request already shows what a server speaks: it
     * either joins the first one's connection, or cannot. */
    bool shows_version = endpoint->http_version == SPEAKS_UNKNOWN && endpoint->opened_count > 0;
    int running;
    curl_multi_socket_action(multi, CURL_SOCKET_TIMEOUT, 0, &running);
    if (shows_version)
        endpoint->http_version = self->has_connection ? SPEAKS_HTTP_2 : SPEAKS_HTTP_1;

    if (!self->has_connection) {
        self->is_opening = true;
        endpoint->opening_count++;
        endpoint->began_opening_at = monotonic_seconds();
    }
    return true;
}

void learn_http_version(CURL *handle, const model_route *route) {
    long version = CURL_HTTP_VERSION_NONE;
    curl_easy_getinfo(handle, CURLINFO_HTTP_VERSION, &version);
    bool is_shared = version >= CURL_HTTP_VERSION_2;
    route->endpoint->http_version = is_shared ? SPEAKS_HTTP_2 : SPEAKS_HTTP_1;
}

/* ---- Holding calls back ---- */

/* Returns the number of calls in a queue, or `most` if there are more. */
static size_t count_up_to(const call_queue *queue, size_t most) {
    size_t count = 0;
    for (const model_call *call = queue->first; call != NULL && count < most; call = call->next)
        count++;
    return count;
}

static bool has_more_waiting_than(const model_route *route, size_t count) {
    size_t in_wave = count_up_to(&route->wave, count + 1);
    return in_wave + count_up_to(&route->gathering, count + 1 - in_wave) > count;
}

double connection_delay(const model_route *route, double free_slots, double now) {
    const endpoint_state *endpoint = route->endpoint;
    if (endpoint->opening_count == 0 || endpoint->http_version == SPEAKS_HTTP_1)
        return 0;

    /* The request that opens a connection takes one of its places. */
    size_t coming_room = endpoint->opening_count * (REQUESTS_PER_CONNECTION - 1);
    if (free_slots > (double)coming_room && has_more_waiting_than(route, coming_room))
        return 0;
    return fmax(0, endpoint->began_opening_at + longest_wait - now);
}

double connection_share(const model_route *route) {
    if (route->endpoint->http_version == SPEAKS_HTTP_2)
        return 1.0 / REQUESTS_PER_CONNECTION;
    return 1;
}
