/* Limits on requests and tokens a minute.
 *
 * What is sent becomes debt, which drains away at the allowed rate, and the next request waits
 * until little is left. So a request that is larger than a minute's worth still goes in the end. */
#ifndef SN_RUNTIME_RATE_LIMIT_H
#define SN_RUNTIME_RATE_LIMIT_H

/* It starts zeroed, but for `per_minute`. */
typedef struct {
    double per_minute; /* 0 for no limit. */
    double debt;
    double drained_at; /* The time up to which the debt has been drained, in seconds. */
} rate_limit;

/* The two limits that a runtime has, and that each of its models has too. */
typedef struct {
    rate_limit requests;
    rate_limit tokens;
} rate_limits;

/* Returns limits without debt. A rate of 0 is no limit. */
rate_limits rate_limits_of(double requests_per_minute, double tokens_per_minute);

/* Returns the seconds from `now` until both limits allow a request, or 0 if they do already. */
double rate_limits_delay(rate_limits *limits, double now);

/* Adds to the debts. `tokens` may be negative, to give back part of an estimate. */
void rate_limits_charge(rate_limits *limits, double requests, double tokens);

#endif
