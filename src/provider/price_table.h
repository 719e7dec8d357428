/* The form of the table of list prices. Only price.c reads it. */
#ifndef SN_PROVIDER_PRICE_TABLE_H
#define SN_PROVIDER_PRICE_TABLE_H

#include "provider/price.h"

/* One tier of one model's price. A model's rows are in the order of their days and their tiers. */
typedef struct {
    const char *names; /* The model's names, in lower case and with spaces between them. */
    int since;         /* The first day of this price, as 20270101, or 0 if it holds already. */
    price_tier tier;
} listed_price;

typedef struct {
    const char *prefix;       /* With its slash. */
    const listed_price *rows; /* They end in one without names. */
} price_list;

/* They end in one without a prefix. */
extern const price_list price_lists[];

#endif
