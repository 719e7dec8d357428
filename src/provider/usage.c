/* Reads the many ways in which servers count tokens. */
#include "provider/usage.h"
#include "provider/protocol.h"
#include <math.h>

static const double ticks_per_dollar = 1e10;

/* Returns a field that is a number, or -1 if there is none that can be true. */
static double amount_in(const sn_value *record, const char *name) {
    const sn_value *value = sn_field(record, name);
    if (value == NULL || (value->kind != SN_INT && value->kind != SN_FLOAT))
        return -1;
    double amount = sn_as_float(value);
    if (!isfinite(amount) || amount < 0)
        return -1;
    return amount;
}

/* Returns a count, or 0. The bound keeps a server's nonsense from overflowing the runtime's sums.
 */
static double count_in(const sn_value *record, const char *name) {
    double count = amount_in(record, name);
    if (count < 0 || count > INT32_MAX)
        return 0;
    return floor(count);
}

/* Returns the field by its name in chat completions, or else by that in the other protocols. */
static const sn_value *either_field(const sn_value *record, const char *name, const char *other) {
    const sn_value *field = given_field(record, name);
    if (field != NULL)
        return field;
    return sn_field(record, other);
}

static void read_input(token_usage *usage, const sn_value *reported) {
    const sn_value *details =
        either_field(reported, "prompt_tokens_details", "input_tokens_details");
    double read_apart = count_in(reported, "cache_read_input_tokens");
    double written_apart = count_in(reported, "cache_creation_input_tokens");
    double read_inside =
        fmax(count_in(details, "cached_tokens"), count_in(reported, "prompt_cache_hit_tokens"));
    usage->cache_read = fmax(read_inside, read_apart);
    usage->cache_write = fmax(count_in(details, "cache_write_tokens"), written_apart);

    /* Anthropic leaves the cached tokens out of input_tokens. A gateway that passes its counts on
     * puts them into prompt_tokens, or else shows that it has not by a count that is too small. */
    usage->input = count_in(reported, "prompt_tokens");
    if (usage->input == 0)
        usage->input = count_in(reported, "input_tokens") + read_apart + written_apart;
    double cached = usage->cache_read + usage->cache_write;
    if (usage->input < cached)
        usage->input += cached;
}

/* Most servers count reasoning among the output. xAI does so only in its details and its total, and
 * Gemini only in its total. */
static void read_output(token_usage *usage, const sn_value *reported) {
    const sn_value *details =
        either_field(reported, "completion_tokens_details", "output_tokens_details");
    double reasoning = count_in(details, "reasoning_tokens");
    usage->output =
        fmax(count_in(reported, "completion_tokens"), count_in(reported, "output_tokens"));
    if (usage->output < reasoning)
        usage->output += reasoning;
    if (usage->input > 0)
        usage->output = fmax(usage->output, count_in(reported, "total_tokens") - usage->input);
}

/* Returns the cost in dollars, or a negative number if the server states none. */
static double read_stated_cost(const sn_value *reported) {
    double cost = amount_in(reported, "cost");
    if (cost < 0)
        return amount_in(reported, "cost_in_usd_ticks") / ticks_per_dollar;

    /* With the user's own key for the model's maker, OpenRouter's cost is only its fee. */
    if (sn_as_int(sn_field(reported, "is_byok")) != 0)
        cost += fmax(0, amount_in(sn_field(reported, "cost_details"), "upstream_inference_cost"));
    return cost;
}

sn_value *usage_from_server(const sn_value *reported) {
    token_usage usage = {0};
    read_input(&usage, reported);
    read_output(&usage, reported);

    sn_value *record = usage_record((int64_t)usage.input, (int64_t)usage.output);
    if (usage.input > INT32_MAX)
        return record; /* It has no input, of which the cached tokens could be a part. */
    if (usage.cache_read > 0)
        record = with_field(record, "cache_read", sn_int((int64_t)usage.cache_read));
    if (usage.cache_write > 0)
        record = with_field(record, "cache_write", sn_int((int64_t)usage.cache_write));
    double cost = read_stated_cost(reported);
    if (cost >= 0)
        record = with_field(record, "cost", sn_float(cost));
    return record;
}

token_usage token_usage_of(const sn_value *record) {
    double cost = amount_in(record, "cost");
    return (token_usage){.input = count_in(record, "input"),
                         .output = count_in(record, "output"),
                         .cache_read = count_in(record, "cache_read"),
                         .cache_write = count_in(record, "cache_write"),
                         .has_stated_cost = cost >= 0,
                         .stated_cost = fmax(0, cost)};
}
