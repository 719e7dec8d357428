/* Guessing the tokens of a prompt and of its reply. */
#include "runtime/forecast.h"
#include "base/ascii.h"
#include "model/embedding.h"
#include "runtime/call_stream.h"
#include <math.h>

enum {
    BYTES_PER_TOKEN = 3, /* Fewer than English has, so that an estimate errs on the high side. */
    TOKENS_PER_IMAGE = 5000, /* Servers scale an image down, so its size in bytes says little. */

    /* Reasoning is paid for but not seen, and some servers let it go past max_tokens. These tokens
     * are set aside for it. The first is the most that today's models write. */
    ROOM_IN_FIRST_REPLY = 128000,
    ROOM_IN_LATER_REPLIES = 16000
};

static const double base64_growth = 4.0 / 3;

/* Returns how many tokens too many the images in a message would count for, by their bytes. */
static double overcount_of_images(const sn_value *message) {
    const sn_value *parts = sn_field(message, "content");
    double overcount = 0;
    for (size_t i = 0; i < item_count(parts); i++) {
        const sn_value *part = parts->items[i];
        if (part->kind != SN_BYTES || !has_prefix(sn_media_type(part), "image/"))
            continue;
        double by_size = (double)part->length * base64_growth / BYTES_PER_TOKEN;
        overcount += fmax(0, by_size - TOKENS_PER_IMAGE);
    }
    return overcount;
}

static double estimate_input(const model_call *call) {
    /* Such a text will share the rest of its body with many others. */
    if (is_text(call->request.input))
        return ceil((double)call->request.input->length / BYTES_PER_TOKEN);

    double tokens = (double)sn_length(call->body) / BYTES_PER_TOKEN;
    const sn_value *messages = call->request.messages;
    for (size_t i = 0; i < item_count(messages); i++)
        tokens -= overcount_of_images(messages->items[i]);
    return ceil(fmax(0, tokens));
}

/* Returns the most tokens that a call's reply has, if it is like those before it. */
static double likely_output(const model_call *call) {
    if (call->request.max_tokens == NULL)
        return call->route->longest_reply;
    return sn_as_float(call->request.max_tokens) + call->route->worst_overrun;
}

/* Returns how many more it could have. */
static double room_for_reasoning(const model_call *call) {
    if (asks_for_embedding(&call->request))
        return 0;
    if (!call->route->has_replied)
        return ROOM_IN_FIRST_REPLY;
    if (call->request.max_tokens == NULL || call->route->worst_overrun > 0)
        return ROOM_IN_LATER_REPLIES;
    return 0;
}

void estimate_call(model_call *call) {
    const token_price *price = &call->route->config.price;
    token_usage usage = {.input = estimate_input(call), .output = likely_output(call)};
    call->estimated_tokens = usage.input + sn_as_float(call->request.max_tokens);
    double markup = fmax(1, call->route->worst_markup);
    call->likely_cost = markup * cost_by(price, &usage, call->is_batched);
    usage.output += room_for_reasoning(call);
    call->cost = markup * cost_by(price, &usage, call->is_batched);
}

/* A server may charge more than the list price, as for a dearer tier of service. */
static void note_markup(model_route *route, token_usage usage) {
    double charged = cost_of(&route->config.price, &usage);
    usage.has_stated_cost = false;
    double listed = cost_of(&route->config.price, &usage);
    if (listed > 0)
        route->worst_markup = fmax(route->worst_markup, charged / listed);
}

token_usage settle_usage(const model_call *call, const model_reply *reply) {
    token_usage usage = token_usage_of(reply->usage);
    double max_tokens = sn_as_float(call->request.max_tokens);
    if (usage.input == 0 && usage.output == 0) {
        usage.input = estimate_input(call);
        usage.output = fmax(max_tokens, ceil((double)sn_length(reply->text) / BYTES_PER_TOKEN));
        return usage;
    }

    model_route *route = call->route;
    note_markup(route, usage);
    if (call->request.max_tokens == NULL)
        route->longest_reply = fmax(route->longest_reply, usage.output);
    else
        route->worst_overrun = fmax(route->worst_overrun, usage.output - max_tokens);
    return usage;
}

/* Reasoning and tool calls are not in the text, but each of their events has a token at least. */
double estimate_broken_stream(const model_call *call) {
    const stream_reader *reader = &call->stream->reader;
    double by_text = ceil((double)reader->reply.text.size / BYTES_PER_TOKEN);
    token_usage usage = {.input = estimate_input(call),
                         .output = fmax(by_text, (double)reader->event_count)};
    return cost_of(&call->route->config.price, &usage);
}

/* ---- Calls that are not sent ---- */

void forecast_add(cost_forecast *forecast, const model_call *call) {
    const token_price *price = &call->route->config.price;
    forecast->call_count++;
    if (price->source == PRICE_UNKNOWN)
        forecast->unpriced_model = call->route->target.name;
    if (price->source == PRICE_LISTED)
        forecast->has_list_price = true;

    token_usage usage = {.input = estimate_input(call)};
    bool is_batched = call->route->config.batch_api;
    double prompt_cost = cost_by(price, &usage, is_batched);
    usage.output = asks_for_embedding(&call->request) ? 0 : 1;
    forecast->prompt_cost += prompt_cost;
    forecast->reply_token_cost += cost_by(price, &usage, is_batched) - prompt_cost;
}

sn_value *forecast_record(const cost_forecast *forecast) {
    if (forecast->call_count == 0)
        return sn_none();

    /* sn_build makes none of each that stays NULL. */
    sn_value *prompts = NULL;
    sn_value *reply_token = NULL;
    if (forecast->unpriced_model == NULL) {
        prompts = sn_float(forecast->prompt_cost);
        reply_token = sn_float(forecast->reply_token_cost);
    }
    sn_value *listed_on = NULL;
    if (forecast->has_list_price)
        listed_on = sn_string(price_table_date);
    return sn_build("{s:i, s:o, s:o, s:v, s:o}", "calls", forecast->call_count, "prompts", prompts,
                    "reply_token", reply_token, "unpriced_model", forecast->unpriced_model,
                    "listed_on", listed_on);
}
