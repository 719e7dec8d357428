/* Finding a model's list price, and pricing its tokens. */
#include "provider/price.h"
#include "base/ascii.h"
#include "provider/price_table.h"
#include <strings.h>

enum { TOKENS_PER_PRICE = 1000000 };

/* ---- List prices ---- */

/* Returns the rows for a model's provider, or NULL if it has none, as with all local servers. */
static const listed_price *rows_for(const sn_value *model) {
    for (const price_list *list = price_lists; list->prefix != NULL; list++) {
        if (has_prefix(model->bytes, list->prefix))
            return list->rows;
    }
    return NULL;
}

/* Whether a row is for the model that the `size` bytes of `name` name. */
static bool is_row_for(const listed_price *row, const char *name, size_t size) {
    const char *listed = row->names;
    while (*listed != '\0') {
        size_t listed_size = strcspn(listed, " ");
        if (listed_size == size && strncasecmp(listed, name, size) == 0)
            return true;
        listed += listed_size;
        listed += strspn(listed, " ");
    }
    return false;
}

static token_price look_up(const listed_price *rows, const char *name, size_t size, int day) {
    token_price price = {0};
    for (const listed_price *row = rows; row->names != NULL; row++) {
        if (row->since > day || !is_row_for(row, name, size))
            continue;
        if (row->tier.above == 0)
            price = (token_price){.source = PRICE_LISTED}; /* It replaces an earlier day's. */
        if (price.tier_count < MAX_PRICE_TIERS) {
            price.tiers[price.tier_count] = row->tier;
            price.tier_count++;
        }
    }
    return price;
}

/* Whether `text` is as long as `form`, and like it but for a digit in place of each 9. */
static bool has_form(const char *text, const char *form) {
    for (; *form != '\0'; form++, text++) {
        bool fits = *text == *form || (*form == '9' && is_digit(*text));
        if (!fits)
            return false;
    }
    return *text == '\0';
}

/* Returns the size of a model's name without the date of a snapshot at its end. */
static size_t size_without_date(const char *name) {
    for (const char *rest = name; *rest != '\0'; rest++) {
        if (has_form(rest, "-9999-99-99") || has_form(rest, "-99999999"))
            return (size_t)(rest - name);
    }
    return strlen(name);
}

/* Under another base URL, a model that only its maker runs is reached through a gateway, and costs
 * what it always does. But "openai/" also names any server of one's own, and those can run the
 * models whose weights OpenAI has published. */
static bool may_be_self_hosted(const model_target *target) {
    return has_prefix(target->name->bytes, "openai/") &&
           strcasestr(target->server_model, "gpt-oss") != NULL;
}

token_price list_price(const model_target *target, int day) {
    const listed_price *rows = rows_for(target->name);
    if (rows == NULL || may_be_self_hosted(target))
        return (token_price){0};

    const char *name = target->server_model;
    token_price price = look_up(rows, name, strlen(name), day);
    if (price.source == PRICE_UNKNOWN)
        price = look_up(rows, name, size_without_date(name), day);
    return price;
}

/* ---- Costs ---- */

/* One tier prices the whole request. */
static const price_tier *tier_for(const token_price *price, double input_tokens) {
    const price_tier *tier = &price->tiers[0];
    for (size_t i = 1; i < price->tier_count; i++) {
        if (input_tokens > price->tiers[i].above)
            tier = &price->tiers[i];
    }
    return tier;
}

double cost_of(const token_price *price, const token_usage *usage) {
    if (usage->has_stated_cost && price->source != PRICE_GIVEN)
        return usage->stated_cost;

    const price_tier *tier = tier_for(price, usage->input);
    double uncached = usage->input - usage->cache_read - usage->cache_write;
    double sum = uncached * tier->input + usage->output * tier->output +
                 usage->cache_read * tier->cache_read + usage->cache_write * tier->cache_write;
    return sum / TOKENS_PER_PRICE;
}

double cost_by(const token_price *price, const token_usage *usage, bool is_batched) {
    bool is_stated = usage->has_stated_cost && price->source != PRICE_GIVEN;
    if (is_batched && !is_stated)
        return cost_of(price, usage) / 2;
    return cost_of(price, usage);
}

bool is_cost_known(const token_price *price, const token_usage *usage) {
    return price->source != PRICE_UNKNOWN || usage->has_stated_cost;
}
