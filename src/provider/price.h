/* What a model's tokens cost. Every cost that the engine counts or foresees comes from cost_of. */
#ifndef SN_PROVIDER_PRICE_H
#define SN_PROVIDER_PRICE_H

#include "provider/target.h"
#include "provider/usage.h"

enum { MAX_PRICE_TIERS = 3 };

/* What a million tokens of each kind cost, in a request with more input tokens than `above`. */
typedef struct {
    double above;
    double input;
    double output;
    double cache_read;
    double cache_write;
} price_tier;

typedef enum { PRICE_UNKNOWN, PRICE_LISTED, PRICE_GIVEN } price_source;

/* It is all zero if the price is unknown. */
typedef struct {
    price_source source;
    size_t tier_count;
    price_tier tiers[MAX_PRICE_TIERS]; /* In rising order. The first is for any request. */
} token_price;

/* The day on which the table of list prices was made, as "2026-12-29". */
extern const char price_table_date[];

/* Returns a target's list price in dollars on a day, which is written as 20261229. The price is
 * unknown unless the table has that very model. */
token_price list_price(const model_target *target, int day);

/* Returns the cost of one request. A price that the user gave wins over the cost that the server
 * states, and that wins over a list price. It is 0 if there is none of them. */
double cost_of(const token_price *price, const token_usage *usage);

/* Does the same for a request that may go through a batch endpoint, which halves its price. */
double cost_by(const token_price *price, const token_usage *usage, bool is_batched);

/* Whether cost_of has something to go by. */
bool is_cost_known(const token_price *price, const token_usage *usage);

#endif
