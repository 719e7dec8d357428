/* A runtime's settings: docs/runtime.md. */
#include "runtime/core.h"
#include "value/repr.h"
#include <math.h>
#include <string.h>

typedef enum { COUNT, POSITIVE_COUNT, AMOUNT, POSITIVE_AMOUNT, PRICE, TEXT, FLAG, MODELS } form;

static const char *const forms[] = {"a whole number of at least 0",
                                    "a whole number of at least 1",
                                    "a number of at least 0",
                                    "a number above 0",
                                    "two numbers, for a million input and a million output tokens",
                                    "text",
                                    "true or false",
                                    "a record from models' names to their settings"};

static const struct {
    const char *name;
    form form;
    bool by_model;
} known[] = {{"concurrency", POSITIVE_COUNT, true},
             {"timeout", POSITIVE_AMOUNT, true},
             {"retries", COUNT, true},
             {"rpm", POSITIVE_AMOUNT, true},
             {"tpm", POSITIVE_AMOUNT, true},
             {"price", PRICE, true},
             {"base_url", TEXT, true},
             {"api_key", TEXT, true},
             {"max_calls", COUNT},
             {"max_cost", AMOUNT},
             {"journal", TEXT},
             {"fresh", FLAG},
             {"offline", FLAG},
             {"dry_run", FLAG},
             {"models", MODELS}};

static bool has_form(const sn_value *value, form f) {
    double number = sn_as_float(value);
    switch (f) {
    case PRICE:
        return sn_item(value, 0) && value->length == 2 && has_form(value->items[0], AMOUNT) &&
               has_form(value->items[1], AMOUNT);
    case TEXT:
        return value->kind == SN_TEXT && strlen(value->bytes) == value->length;
    case FLAG:
        return value->kind == SN_BOOL;
    case MODELS:
        return value->kind == SN_RECORD;
    default:
        return (value->kind == SN_INT || (value->kind == SN_FLOAT && f >= AMOUNT)) &&
               isfinite(number) && (f == COUNT || f == AMOUNT ? number >= 0 : number > 0);
    }
}

static sn_value *checked(sn_value *settings, const sn_value *model) {
    if (settings->kind != SN_RECORD || settings->holds)
        return failed(settings)
                   ? retain(settings)
                   : sn_fail(SN_FAULT_CONFIG, "settings must be a record of plain values");
    sn_value *keys = empty_list(), *items = empty_list();
    for (size_t i = 0; i < settings->length && !failed(items); i++) {
        sn_value *key = settings->aux->items[i], *value = settings->items[i];
        size_t k = 0, count = sizeof known / sizeof *known;
        while (k < count && !text_is(key, known[k].name))
            k++;
        if (k == count || (model && !known[k].by_model))
            value = sn_fail(SN_FAULT_CONFIG, "there is no setting %s%s", SHOW(key),
                            model ? " for one model" : "");
        else if (value->kind == SN_NONE)
            continue;
        else if (!has_form(value, known[k].form))
            value = sn_fail(SN_FAULT_CONFIG, "%s must be %s%s%s", key->bytes, forms[known[k].form],
                            known[k].form >= TEXT ? "" : ", not ",
                            known[k].form >= TEXT ? "" : SHOW(value));
        else if (known[k].form != MODELS)
            retain(value);
        else {
            sn_value *own = empty_list();
            for (size_t j = 0; j < value->length; j++)
                own = list_append(own, checked(value->items[j], value->aux->items[j]));
            value = record_of(retain(value->aux), own);
        }
        keys = list_append(keys, retain(key));
        items = list_append(items, value);
    }
    return record_of(keys, items);
}

sn_value *checked_settings(sn_value *given) {
    sn_value *settings = checked(given && given->kind != SN_NONE ? given : empty_record(), NULL);
    bool offline = sn_as_int(sn_field(settings, "offline")),
         fresh = sn_as_int(sn_field(settings, "fresh"));
    const char *clash = offline && !sn_field(settings, "journal")
                            ? "offline needs a journal to replay"
                        : offline && fresh ? "fresh asks again and offline never asks; choose one"
                        : sn_field(settings, "max_cost") && !sn_field(settings, "price") &&
                                !sn_field(settings, "models")
                            ? "max_cost needs a price"
                            : NULL;
    return clash ? releasing(settings, sn_fail(SN_FAULT_CONFIG, "%s", clash)) : settings;
}

static const sn_value *own_setting(const sn_value *settings, const sn_value *model,
                                   const char *name) {
    return sn_field(model ? sn_lookup(sn_field(settings, "models"), model) : settings, name);
}

const sn_value *setting_for(const sn_value *settings, const sn_value *model, const char *name) {
    const sn_value *own = own_setting(settings, model, name);
    return own ? own : sn_field(settings, name);
}

static double number_or(const sn_value *value, double otherwise) {
    return value ? sn_as_float(value) : otherwise;
}

/* The runtime's rates are for all its models together, so a model does not inherit them. */
limits limits_for(const sn_value *settings, const sn_value *model) {
    const sn_value *price = setting_for(settings, model, "price"),
                   *models = sn_field(settings, "models");
    double most = 64;
    for (size_t i = 0; !model && sn_item(models, i); i++)
        most = fmax(most, number_or(sn_field(models->items[i], "concurrency"), 0));
    return (limits){number_or(setting_for(settings, model, "concurrency"), most),
                    number_or(setting_for(settings, model, "timeout"), 600),
                    number_or(setting_for(settings, model, "retries"), 8),
                    {sn_as_float(sn_item(price, 0)), sn_as_float(sn_item(price, 1))},
                    {number_or(own_setting(settings, model, "rpm"), 0)},
                    {number_or(own_setting(settings, model, "tpm"), 0)}};
}
