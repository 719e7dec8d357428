/* What has happened to a model call so far, which call_hook.c tells the user at the call's end. */
#ifndef SN_RUNTIME_CALL_TALLY_H
#define SN_RUNTIME_CALL_TALLY_H

#include "provider/usage.h"

/* It starts zeroed. Times are in seconds of the monotonic clock, and are 0 until they have come. */
typedef struct {
    bool was_replayed;
    int64_t attempt_count;
    double first_sent_at;
    double ended_at;

    /* These are for all its replies together, since each was paid for. */
    token_usage usage;
    double cost;
    bool is_cost_unknown;
} call_tally;

/* Counts an attempt that is sent now. */
void tally_attempt(call_tally *tally, double now);

/* Adds the tokens of a reply, and their cost if that is known. */
void tally_reply(call_tally *tally, token_usage usage, double cost, bool is_cost_known);

#endif
