/* The tokens that a request has used. Each is counted once, wherever its server reports it. */
#ifndef SN_PROVIDER_USAGE_H
#define SN_PROVIDER_USAGE_H

#include "value/layout.h"

typedef struct {
    double input;      /* The whole prompt. */
    double output;     /* The whole reply, with its reasoning. */
    double cache_read; /* These two are parts of `input`. */
    double cache_write;
    bool has_stated_cost;
    double stated_cost; /* In dollars, as the server gives it. */
} token_usage;

/* Returns a reply's "usage" for the object of that name in any of the protocols, which may be NULL
 * or of any kind. It is {input, output}, with "cache_read", "cache_write" and "cost" where the
 * server has them. A count that cannot be true, such as a negative one, is 0. */
NEVER_NULL sn_value *usage_from_server(const sn_value *reported);

/* Reads a reply's "usage", which may be NULL. */
token_usage token_usage_of(const sn_value *record);

#endif
