/* Checks a record of settings, and reads it into a runtime_config. */
#include "runtime/config.h"
#include "provider/custom_headers.h"
#include "value/record.h"
#include "value/repr.h"
#include <math.h>
#include <string.h>

enum { DEFAULT_CONCURRENCY = 64, DEFAULT_TIMEOUT_SECONDS = 600, DEFAULT_RETRIES = 8 };

/* The items of a price, of which the last two may be left out. */
enum { PRICE_INPUT, PRICE_OUTPUT, PRICE_CACHE_READ, PRICE_CACHE_WRITE };
enum { SHORT_PRICE_LENGTH = 2, LONG_PRICE_LENGTH = 4 };

/* ---- The forms that a value may have ---- */

typedef struct {
    bool (*accepts)(const sn_value *value);
    const char *description;
    bool may_hold_secret; /* A message must not quote a wrong value. */
} value_form;

static bool is_count(const sn_value *value) { return value->kind == SN_INT && value->integer >= 0; }

static bool is_positive_count(const sn_value *value) {
    return is_count(value) && value->integer > 0;
}

static bool is_amount(const sn_value *value) {
    if (value->kind == SN_FLOAT)
        return isfinite(value->real) && value->real >= 0;
    return is_count(value);
}

static bool is_positive_amount(const sn_value *value) {
    return is_amount(value) && sn_as_float(value) > 0;
}

static bool is_price(const sn_value *value) {
    size_t count = item_count(value);
    for (size_t i = 0; i < count; i++) {
        if (!is_amount(value->items[i]))
            return false;
    }
    return count == SHORT_PRICE_LENGTH || (count == LONG_PRICE_LENGTH && !is_keyed(value));
}

static bool is_text_without_nul(const sn_value *value) {
    return value->kind == SN_TEXT && strlen(value->bytes) == value->length;
}

static bool is_bool(const sn_value *value) { return value->kind == SN_BOOL; }

static bool is_record(const sn_value *value) { return value->kind == SN_RECORD; }

static const value_form count_form = {is_count, "a whole number of at least 0"};
static const value_form positive_count_form = {is_positive_count, "a whole number of at least 1"};
static const value_form amount_form = {is_amount, "a number of at least 0"};
static const value_form positive_amount_form = {is_positive_amount, "a number above 0"};
static const value_form price_form = {
    is_price, "two numbers, for a million input and a million output tokens, or four, with those "
              "read from and written to a cache"};
static const value_form text_form = {is_text_without_nul, "text", .may_hold_secret = true};
static const value_form flag_form = {is_bool, "true or false", .may_hold_secret = true};
static const value_form headers_form = {is_record, "a record from headers' names to their values",
                                        .may_hold_secret = true};
static const value_form models_form = {is_record, "a record from models' names to their settings",
                                       .may_hold_secret = true};

/* ---- Checking. Each check_ function returns NULL, or the failure for the first mistake. ---- */

typedef enum { FOR_RUNTIME, FOR_ONE_MODEL } settings_scope;

typedef struct {
    const char *name;
    const value_form *form;
    bool by_model; /* It may also be given for one model, under "models". */
} known_setting;

static const known_setting known_settings[] = {
    {"concurrency", &positive_count_form, .by_model = true},
    {"timeout", &positive_amount_form, .by_model = true},
    {"retries", &count_form, .by_model = true},
    {"rpm", &positive_amount_form, .by_model = true},
    {"tpm", &positive_amount_form, .by_model = true},
    {"price", &price_form, .by_model = true},
    {"base_url", &text_form, .by_model = true},
    {"api_key", &text_form, .by_model = true},
    {"headers", &headers_form, .by_model = true},
    {"batch_api", &flag_form, .by_model = true},
    {"max_calls", &count_form},
    {"max_cost", &amount_form},
    {"journal", &text_form},
    {"fresh", &flag_form},
    {"offline", &flag_form},
    {"dry_run", &flag_form},
    {"models", &models_form},
};

static sn_value *check_settings(sn_value *settings, settings_scope scope);

/* Returns the setting with this name, or NULL. */
static const known_setting *find_setting(const sn_value *name) {
    for (size_t i = 0; i < COUNT_OF(known_settings); i++) {
        if (text_is(name, known_settings[i].name))
            return &known_settings[i];
    }
    return NULL;
}

static sn_value *wrong_form(const known_setting *setting, const sn_value *value) {
    const value_form *form = setting->form;
    if (form->may_hold_secret)
        return sn_fail(SN_FAULT_CONFIG, "%s must be %s", setting->name, form->description);
    return sn_fail(SN_FAULT_CONFIG, "%s must be %s, not %s", setting->name, form->description,
                   SHOW(value));
}

static sn_value *check_models(const sn_value *models) {
    for (size_t i = 0; i < models->length; i++) {
        sn_value *failure = check_settings(models->items[i], FOR_ONE_MODEL);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

static sn_value *check_setting(const sn_value *name, const sn_value *value, settings_scope scope) {
    const known_setting *setting = find_setting(name);
    if (scope == FOR_ONE_MODEL && (setting == NULL || !setting->by_model))
        return sn_fail(SN_FAULT_CONFIG, "there is no setting %s for one model", SHOW(name));
    if (setting == NULL)
        return sn_fail(SN_FAULT_CONFIG, "there is no setting %s", SHOW(name));

    if (value->kind == SN_NONE)
        return NULL;
    if (!setting->form->accepts(value))
        return wrong_form(setting, value);
    if (setting->form == &headers_form)
        return check_custom_headers(value);
    if (setting->form == &models_form)
        return check_models(value);
    return NULL;
}

static sn_value *check_settings(sn_value *settings, settings_scope scope) {
    if (failed(settings))
        return retain(settings);
    if (settings->kind != SN_RECORD || settings->holds != 0)
        return sn_fail(SN_FAULT_CONFIG, "settings must be a record of plain values");

    for (size_t i = 0; i < settings->length; i++) {
        sn_value *failure = check_setting(record_key(settings, i), settings->items[i], scope);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

/* Returns why these settings cannot be used together, or NULL if they can. */
static const char *find_conflict(const runtime_config *config) {
    if (config->offline && config->journal_path == NULL)
        return "offline needs a journal to replay";
    if (config->uses_batches && config->journal_path == NULL && !config->dry_run)
        return "batch_api needs a journal, in which to keep its batches while it waits";
    if (config->offline && config->fresh)
        return "fresh asks again and offline never asks; choose one";
    return NULL;
}

/* ---- Reading checked settings ---- */

/* Returns a setting's value, or `otherwise` if it is absent or none. `settings` may be NULL. */
static const sn_value *value_or(const sn_value *settings, const char *name,
                                const sn_value *otherwise) {
    const sn_value *value = given_field(settings, name);
    if (value == NULL)
        return otherwise;
    return value;
}

static double number_or(const sn_value *settings, const char *name, double otherwise) {
    const sn_value *value = value_or(settings, name, NULL);
    if (value == NULL)
        return otherwise;
    return sn_as_float(value);
}

static bool is_on(const sn_value *settings, const char *name) {
    return sn_as_int(sn_field(settings, name)) != 0;
}

static token_price read_price(const sn_value *given) {
    double input = sn_as_float(given->items[PRICE_INPUT]);
    price_tier tier = {.input = input,
                       .output = sn_as_float(given->items[PRICE_OUTPUT]),
                       .cache_read = input,
                       .cache_write = input};
    if (given->length == LONG_PRICE_LENGTH) {
        tier.cache_read = sn_as_float(given->items[PRICE_CACHE_READ]);
        tier.cache_write = sn_as_float(given->items[PRICE_CACHE_WRITE]);
    }
    return (token_price){.source = PRICE_GIVEN, .tier_count = 1, .tiers = {tier}};
}

/* Returns `config`, changed by those settings that a model inherits from its runtime. */
static model_config with_inheritable(model_config config, const sn_value *settings) {
    config.concurrency = number_or(settings, "concurrency", config.concurrency);
    config.timeout = number_or(settings, "timeout", config.timeout);
    config.retries = number_or(settings, "retries", config.retries);
    config.target.base_url = value_or(settings, "base_url", config.target.base_url);
    config.target.api_key = value_or(settings, "api_key", config.target.api_key);
    if (value_or(settings, "batch_api", NULL) != NULL)
        config.batch_api = is_on(settings, "batch_api");

    const sn_value *price = value_or(settings, "price", NULL);
    if (price != NULL)
        config.price = read_price(price);
    return config;
}

/* Returns the runtime's concurrency when none is given. It must not hold any one model back. */
static double default_total_concurrency(const sn_value *models) {
    double most = DEFAULT_CONCURRENCY;
    for (size_t i = 0; i < item_count(models); i++)
        most = fmax(most, number_or(models->items[i], "concurrency", 0));
    return most;
}

static bool is_on_for_any_model(const sn_value *models, const char *name) {
    for (size_t i = 0; i < item_count(models); i++) {
        if (is_on(models->items[i], name))
            return true;
    }
    return false;
}

static runtime_config read_checked(sn_value *settings) {
    static const model_config built_in = {.concurrency = DEFAULT_CONCURRENCY,
                                          .timeout = DEFAULT_TIMEOUT_SECONDS,
                                          .retries = DEFAULT_RETRIES};
    const sn_value *models = value_or(settings, "models", NULL);
    runtime_config config = {
        .settings = settings,
        .concurrency = number_or(settings, "concurrency", default_total_concurrency(models)),
        .requests_per_minute = number_or(settings, "rpm", 0),
        .tokens_per_minute = number_or(settings, "tpm", 0),
        .max_calls = number_or(settings, "max_calls", INFINITY),
        .max_cost = number_or(settings, "max_cost", INFINITY),
        .fresh = is_on(settings, "fresh"),
        .offline = is_on(settings, "offline"),
        .dry_run = is_on(settings, "dry_run"),
        .uses_batches = is_on(settings, "batch_api") || is_on_for_any_model(models, "batch_api"),
        .defaults = with_inheritable(built_in, settings),
        .models = models};
    config.defaults.target.headers = value_or(settings, "headers", NULL);

    const sn_value *journal_path = value_or(settings, "journal", NULL);
    if (journal_path != NULL)
        config.journal_path = journal_path->bytes;
    return config;
}

sn_value *config_read(runtime_config *config, sn_value *settings) {
    if (settings == NULL || settings->kind == SN_NONE)
        settings = empty_record();
    sn_value *failure = check_settings(settings, FOR_RUNTIME);
    if (failure != NULL)
        return failure;

    *config = read_checked(settings);
    const char *conflict = find_conflict(config);
    if (conflict != NULL)
        return sn_fail(SN_FAULT_CONFIG, "%s", conflict);
    retain(config->settings);
    return NULL;
}

void config_free(runtime_config *config) { release(config->settings); }

model_config config_for_model(const runtime_config *config, const sn_value *model) {
    const sn_value *own = sn_lookup(config->models, model);
    model_config result = with_inheritable(config->defaults, own);
    result.target.model_headers = value_or(own, "headers", NULL);

    /* The runtime's rates are for all its models together, so a model does not inherit them. */
    result.requests_per_minute = number_or(own, "rpm", 0);
    result.tokens_per_minute = number_or(own, "tpm", 0);
    return result;
}
