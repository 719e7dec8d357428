/* How any request reaches its server: through which proxy, and how soon. See also trust.h. */
#ifndef SN_RUNTIME_CONNECTION_H
#define SN_RUNTIME_CONNECTION_H

#include "runtime/route.h"
#include <curl/curl.h>

/* Whether a route's URL is one of HTTPS. */
bool uses_tls(const model_route *route);

/* Sets the options by which a handle reaches a route's server. */
void set_connection_options(CURL *handle, const model_route *route);

#endif
