/* Adds up the attempts and the replies of one call. */
#include "runtime/call_tally.h"

void tally_attempt(call_tally *tally, double now) {
    if (tally->attempt_count == 0)
        tally->first_sent_at = now;
    tally->attempt_count++;
}

void tally_reply(call_tally *tally, token_usage usage, double cost, bool is_cost_known) {
    tally->usage.input += usage.input;
    tally->usage.output += usage.output;
    tally->usage.cache_read += usage.cache_read;
    tally->usage.cache_write += usage.cache_write;
    tally->cost += cost;
    if (!is_cost_known)
        tally->is_cost_unknown = true;
}
