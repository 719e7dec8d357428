/* A runtime's settings, checked and read once. docs/runtime.md describes them for users. */
#ifndef SN_RUNTIME_CONFIG_H
#define SN_RUNTIME_CONFIG_H

#include "provider/price.h"
#include "value/layout.h"

/* The settings that may differ between models. It borrows from the runtime_config. */
typedef struct {
    double concurrency; /* The most requests in flight. */
    double timeout;     /* The seconds that one request may take. */
    double retries;
    double requests_per_minute; /* 0 for no limit. */
    double tokens_per_minute;   /* 0 for no limit. */
    token_price price;          /* Unknown unless it is given. A route adds a list price. */
    target_settings target;
    bool batch_api; /* Its calls go through its provider's batch endpoint. */
} model_config;

/* It never changes once it is read, so any thread may use it. */
typedef struct {
    sn_value *settings; /* The record that was given. The rest borrows from it. */

    /* These five are for all the models together. */
    double concurrency;
    double requests_per_minute; /* 0 for no limit. */
    double tokens_per_minute;   /* 0 for no limit. */
    double max_calls;           /* INFINITY for no limit. */
    double max_cost;            /* INFINITY for no limit. */

    const char *journal_path; /* NULL for no journal. */
    bool fresh;               /* Ask again, and replace the stored replies. */
    bool offline;             /* Only replay the journal, which must exist. */
    bool dry_run;             /* Replay what the journal has, if anything, and count the rest. */
    bool uses_batches;        /* Some model has `batch_api`. */

    model_config defaults;  /* For a model that has no settings of its own. */
    const sn_value *models; /* A record from models' names to their own settings, or NULL. */
} runtime_config;

/* Checks a record of settings, which may be NULL or none, and fills `config`. Returns NULL, after
 * which the caller frees the config, or else a failure. No failure quotes a key. */
sn_value *config_read(runtime_config *config, sn_value *settings);

/* Releases the record that a config borrows from. */
void config_free(runtime_config *config);

/* Returns the settings for one model: its own, and else the defaults. */
model_config config_for_model(const runtime_config *config, const sn_value *model);

#endif
