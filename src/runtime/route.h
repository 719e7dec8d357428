/* A route: one model at one URL with one key, and the calls that wait for it.
 *
 * Any thread may add a route to a core, and a route then lasts as long as that core. */
#ifndef SN_RUNTIME_ROUTE_H
#define SN_RUNTIME_ROUTE_H

#include "provider/target.h"
#include "runtime/batch/state.h"
#include "runtime/config.h"
#include "runtime/model_call.h"
#include "runtime/rate_limit.h"

struct runtime_core;

typedef enum { SPEAKS_UNKNOWN, SPEAKS_HTTP_1, SPEAKS_HTTP_2 } http_version;

/* What is known of the server at one URL. All the routes to it share this. */
typedef struct {
    double paused_until; /* Nothing is sent to it before this time, which it gave with an error. */
    bool was_reached;    /* It has given a response of some kind. */
    size_t trusted_source; /* See trust.h. */

    /* These are for multiplex.c. */
    http_version http_version;
    size_t opening_count;    /* The connections that are being opened to it. */
    double began_opening_at; /* The time when the latest of those was begun. */
    size_t opened_count;     /* The open requests that are on a connection which they opened. */
} endpoint_state;

/* What transfer.c keeps between a route's requests. It starts zeroed. */
typedef struct {
    struct transfer *idle;
    struct curl_slist *headers;
} transfer_pool;

typedef struct model_route model_route;
struct model_route {
    /* ---- These do not change once the route is in its core's list. ---- */
    model_route *next;
    model_target target;
    model_config config;      /* Its concurrency is at most the core's. */
    endpoint_state *endpoint; /* The `own_endpoint` of the first route with this URL. */

    /* What the server has turned out not to take. The loop changes it, and sessions read it. */
    _Atomic unsigned quirks;

    /* ---- Only the loop's thread uses these. ---- */
    endpoint_state own_endpoint;
    call_queue wave;      /* The calls to send next, in order. */
    call_queue gathering; /* The calls that have come since that wave was formed. */
    size_t in_flight_count;
    size_t lingering_count;
    double window;           /* How many calls may be in flight. Throttling shrinks it. */
    double window_shrunk_at; /* The time when that last happened. */
    double paused_until;     /* Throttling holds its calls back until this time. */
    unsigned throttle_count; /* How often it was throttled since its last reply. */
    double throttled_since;  /* When that began, if the count is not 0. */
    rate_limits rates;
    transfer_pool transfers;
    struct bundle *bundles; /* A list. See bundle.h. */
    table bundled_texts;    /* By a call's request, the bundled_text that it can share. */
    route_batches batches;

    double longest_reply; /* The most output tokens of a call without max_tokens. */
    double worst_overrun; /* The most by which a reply has gone past its max_tokens. */
    double worst_markup;  /* The most that a stated cost has been, as a multiple of the price. */

    table refused_schemas; /* Its keys are the schemas that the prompt describes instead. */
    bool has_replied;
    size_t doubtful_refusal_count; /* Since its last reply. See runtime/probe.h for these two. */
    size_t passed_probe_count;
};

/* Sets `*found` to the core's route for a model, which it adds if there is none. It reads the
 * environment each time, so a changed key gives a new route. Returns NULL, or a failure if the
 * model's name, URL, key or price cannot be used. */
sn_value *route_find(struct runtime_core *core, sn_value *model, model_route **found);

/* Does the same for a model's embeddings, which have a route of their own. */
sn_value *route_find_embeddings(struct runtime_core *core, sn_value *model, model_route **found);

/* Sets `*price` to the one that a model's route would have. It is unknown if the model cannot be
 * reached. Returns NULL, or a failure for memory. */
sn_value *route_price(struct runtime_core *core, sn_value *model, token_price *price);

/* Frees a list of routes, once the loop's thread has ended. */
void routes_free(model_route *first);

/* Returns the queue that has the route's next call. It is empty if no call is waiting. */
call_queue *route_front_queue(model_route *route);

/* Turns the gathered calls into the wave. Those whose prompts start alike go together, so that the
 * server finds that part in its cache. Otherwise they keep their order, in which rows that have
 * started come first. */
void route_form_wave(model_route *route);

#endif
