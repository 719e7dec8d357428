/* Which certificate authorities are trusted: those of each bundle that the environment names, or
 * else the system's, and those in a folder.
 *
 * libcurl takes one bundle and one folder. With a folder it parses the bundle anew for each
 * connection, which takes many times as long as the handshake. So the sources are tried in turn,
 * with the folder last, and a server's later requests start at the one that knew its authority.
 *
 * Only the loop's thread uses this, and it must hold the lock for libcurl. */
#ifndef SN_RUNTIME_TRUST_H
#define SN_RUNTIME_TRUST_H

#include "runtime/route.h"
#include <curl/curl.h>

/* What one handle trusts. It starts zeroed. */
typedef struct {
    endpoint_state *endpoint; /* NULL until the handle has a source. */
    size_t source;            /* Its position among the sources. */
} handle_trust;

/* Readies a handle for its next request to a route's server. */
void update_trust(handle_trust *self, CURL *handle, const model_route *route);

/* If a handle has ended because it did not trust its server, and there is another source, this
 * starts it again with that one and returns true. Nothing of its request was sent. */
bool retry_with_other_trust(handle_trust *self, CURLM *multi, CURL *handle, CURLcode result);

/* Returns what a user can do about an error of libcurl's, to follow its message. It may be "". */
NEVER_NULL const char *advice_on_trust(CURLcode result);

#endif
