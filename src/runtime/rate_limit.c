/* The sums of a rate limit. */
#include "runtime/rate_limit.h"
#include <math.h>

enum { SECONDS_PER_MINUTE = 60 };

rate_limits rate_limits_of(double requests_per_minute, double tokens_per_minute) {
    return (rate_limits){.requests.per_minute = requests_per_minute,
                         .tokens.per_minute = tokens_per_minute};
}

/* Drains the debt up to `now`, and returns the seconds until the next request may go. */
static double delay_of(rate_limit *limit, double now) {
    if (limit->per_minute == 0)
        return 0;
    double per_second = limit->per_minute / SECONDS_PER_MINUTE;
    limit->debt = fmax(0, limit->debt - (now - limit->drained_at) * per_second);
    limit->drained_at = now;

    /* A second's worth may go at once, and the next request is itself one of those. */
    double allowed_debt = fmax(0, per_second - 1);
    return fmax(0, (limit->debt - allowed_debt) / per_second);
}

double rate_limits_delay(rate_limits *limits, double now) {
    double for_requests = delay_of(&limits->requests, now);
    double for_tokens = delay_of(&limits->tokens, now);
    return fmax(for_requests, for_tokens);
}

void rate_limits_charge(rate_limits *limits, double requests, double tokens) {
    limits->requests.debt += requests;
    limits->tokens.debt += tokens;
}
