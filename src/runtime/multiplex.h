/* Putting many requests on few connections, where a server speaks HTTP/2.
 *
 * libcurl puts a request on a connection that has room, and otherwise opens one for it. So a burst
 * would open one for each request, since none is ready yet. To prevent that, calls stay in their
 * route's queues while enough connections are being opened for them. No time-out runs there.
 *
 * libcurl's own CURLOPT_PIPEWAIT would not do. Version 7.88 waits only for a server's first
 * connection, and later ones open a single connection at a time.
 *
 * Only the loop's thread uses this. */
#ifndef SN_RUNTIME_MULTIPLEX_H
#define SN_RUNTIME_MULTIPLEX_H

#include "runtime/route.h"
#include <curl/curl.h>

/* The most requests that libcurl puts on one connection. The protocol asks servers for no fewer. */
enum { REQUESTS_PER_CONNECTION = 100 };

/* Follows whether a handle's request has a connection yet. It starts zeroed. */
typedef struct {
    endpoint_state *endpoint; /* NULL unless the handle's requests could share connections. */
    bool has_connection;
    bool is_opening; /* It is counted in its endpoint's `opening_count`. */
    bool has_opened; /* It is counted in `opened_count`. */
    bool has_resent; /* libcurl has sent one of them again, as it does if a server refuses it. */
} connection_watch;

/* Makes `self`, which must not move, follow a new handle of a route. */
void watch_connections(connection_watch *self, CURL *handle, const model_route *route);

/* Lets libcurl start on the handle that was just added, and notes whether it found a connection or
 * is opening one. Returns whether libcurl was run, in which case any transfer may have advanced. */
bool seek_connection(connection_watch *self, CURLM *multi);

/* Notes that a handle's request has ended, in any way. */
void leave_connection(connection_watch *self);

/* Notes which version of HTTP a route's server speaks, from a handle that has had a response. */
void learn_http_version(CURL *handle, const model_route *route);

/* Returns the most seconds that a route's next call is to wait for the connections that are being
 * opened, or 0. The limits have room for `free_slots` more of its calls. */
double connection_delay(const model_route *route, double free_slots, double now);

/* Returns how much of a connection each of a route's requests may need: all of it, or a share. */
double connection_share(const model_route *route);

#endif
