/* libcurl's options for a connection. */
#include "runtime/connection.h"
#include "base/ascii.h"
#include <string.h>

enum {
    CONNECT_TIMEOUT_MS = 10000,
    UPLOAD_BUFFER_BYTES = 16384 /* Each request of HTTP/2 has one, and a frame is no larger. */
};

bool uses_tls(const model_route *route) {
    return has_prefix_in_any_case(route->target.url->bytes, "https");
}

/* Whether a URL, which has a scheme, names this machine. */
static bool is_loopback(const char *url) {
    const char *host = strstr(url, "//") + strlen("//");
    size_t host_size = strcspn(host, ":/?");
    if (has_prefix_in_any_case(host, "[::1]"))
        return true;
    if (has_prefix_in_any_case(host, "localhost"))
        return host_size == strlen("localhost");
    return has_prefix_in_any_case(host, "127.") && strspn(host, "0123456789.") == host_size;
}

void set_connection_options(CURL *handle, const model_route *route) {
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, (long)UPLOAD_BUFFER_BYTES);
    if (is_loopback(route->target.url->bytes))
        curl_easy_setopt(handle, CURLOPT_NOPROXY, "*");
}
