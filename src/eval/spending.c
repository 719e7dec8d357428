/* Reading the runtime's counts, and writing them into a study's result. */
#include "eval/spending.h"
#include <inttypes.h>

spending spending_so_far(value_pool *pool, sn_runtime *runtime) {
    const sn_value *stats = pool_take(pool, sn_runtime_stats(runtime));
    return (spending){
        .calls = sn_as_int(sn_field(stats, "calls")),
        .replayed = sn_as_int(sn_field(stats, "replayed")),
        .input_tokens = sn_as_int(sn_field(stats, "input_tokens")),
        .output_tokens = sn_as_int(sn_field(stats, "output_tokens")),
        .cost = sn_as_float(sn_field(stats, "cost")),
        .unpriced = sn_as_int(sn_field(stats, "unpriced")),
    };
}

spending spending_since(value_pool *pool, sn_runtime *runtime, const spending *start) {
    spending now = spending_so_far(pool, runtime);
    if (pool->failure != NULL)
        return (spending){0};
    return (spending){
        .calls = now.calls - start->calls,
        .replayed = now.replayed - start->replayed,
        .input_tokens = now.input_tokens - start->input_tokens,
        .output_tokens = now.output_tokens - start->output_tokens,
        .cost = now.cost - start->cost,
        .unpriced = now.unpriced - start->unpriced,
    };
}

/* Takes `count`. */
static sn_value *with_count(value_pool *pool, sn_value *record, const char *name, sn_value *count) {
    count = pool_take(pool, count);
    return pool_take(pool, record_with(record, name, count));
}

sn_value *record_with_spending(value_pool *pool, sn_value *record, const spending *spent) {
    record = with_count(pool, record, "calls", sn_int(spent->calls));
    record = with_count(pool, record, "replayed", sn_int(spent->replayed));
    record = with_count(pool, record, "input_tokens", sn_int(spent->input_tokens));
    record = with_count(pool, record, "output_tokens", sn_int(spent->output_tokens));
    return with_count(pool, record, "cost", sn_float(spent->cost));
}

void write_spending(buffer *out, const spending *spent) {
    buffer_printf(out, "%" PRId64 " call%s sent", spent->calls,
                  plural_ending((size_t)spent->calls));
    if (spent->replayed != 0)
        buffer_printf(out, ", %" PRId64 " answered from the journal", spent->replayed);
    buffer_printf(out, "; %" PRId64 " tokens in, %" PRId64 " out", spent->input_tokens,
                  spent->output_tokens);
    if (spent->cost > 0)
        buffer_printf(out, "; cost %.4g", spent->cost);
    if (spent->cost > 0 && spent->unpriced > 0)
        buffer_printf(out, ", and unknown for %" PRId64 " of the calls", spent->unpriced);
    else if (spent->unpriced > 0)
        buffer_string(out, "; cost unknown");
}
