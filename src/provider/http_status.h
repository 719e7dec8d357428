/* The statuses of HTTP that sennit tells apart. */
#ifndef SN_PROVIDER_HTTP_STATUS_H
#define SN_PROVIDER_HTTP_STATUS_H

#include <stdbool.h>

enum {
    HTTP_OK = 200,
    HTTP_FIRST_REDIRECT = 300,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_PAYMENT_REQUIRED = 402,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_PROXY_AUTHENTICATION_REQUIRED = 407,
    HTTP_REQUEST_TIMEOUT = 408,
    HTTP_CONFLICT = 409,
    HTTP_CONTENT_TOO_LARGE = 413,
    HTTP_UNPROCESSABLE_CONTENT = 422,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_SERVER_ERROR = 500, /* All those from here on are the server's own errors. */
    HTTP_NOT_IMPLEMENTED = 501,
    HTTP_LAST_ERROR = 599
};

/* Whether a status is a 2xx. */
static inline bool is_success_status(long status) {
    return status >= HTTP_OK && status < HTTP_FIRST_REDIRECT;
}

#endif
