/* From the flags that several commands share to a program and a runtime. */
#include "command.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

const flag common_flags[] = {
    {"input", MANY, "NAME=COLUMN", "feed the program's input NAME from another column"},
    {"limit", COUNT, "N", "take only the first N rows"},
    {"encoding", TEXT, "NAME", "of the input, where it cannot be told"},
    {"model", MANY, "[OLD=]NEW", "ask the model NEW instead, as in openai/gpt-4.1-mini"},
    {"journal", TEXT, "FILE", "keep the answers here"},
    {"no-journal", SWITCH, NULL, "keep no answers"},
    {"fresh", SWITCH, NULL, "ask again; the new answers win", true},
    {"offline", SWITCH, NULL, "only replay the journal", true},
    {"concurrency", COUNT, "N", "the most requests in flight (default: 64)", true},
    {"rpm", NUMBER, "N", "the most requests a minute", true},
    {"tpm", NUMBER, "N", "the most tokens a minute", true},
    {"timeout", NUMBER, "SECONDS", "for one attempt at a request (default: 600)", true},
    {"retries", COUNT, "N", "further attempts after a passing fault (default: 8)", true},
    {"max-cost", NUMBER, "AMOUNT", "stop before spending more; needs --price", true},
    {"price", PRICE, "IN,OUT", "of a million input and a million output tokens", true},
    {"base-url", TEXT, "URL", "the server, instead of the provider's own or its variable", true},
    {"models", TEXT, "JSON", "settings by model: {\"openai/x\": {\"rpm\": 500}}"},
    {0}};

static bool lists(const sn_value *models, const char *name, size_t size) {
    for (size_t i = 0; sn_item(models, i); i++)
        if (sn_length(sn_item(models, i)) == size &&
            !strncmp(sn_as_text(sn_item(models, i)), name, size))
            return true;
    return false;
}

/* Takes `ir`. */
static sn_ir *with_model(sn_ir *ir, const char *choice) {
    sn_value *models = sn_ir_models(ir), *shown = sn_repr(models), *result = NULL;
    const char *equals = strchr(choice, '=');
    char *old = equals ? strndup(choice, (size_t)(equals - choice)) : NULL;
    if (sn_failed(shown))
        result = sn_retain(shown);
    else if (equals && (!old || !lists(models, old, strlen(old))))
        result = sn_fail(SN_FAULT_KEY, "--model %s: the program's models are %s", choice,
                         sn_as_text(shown));
    else if (!equals && sn_length(models) > 1)
        result =
            sn_fail(SN_FAULT_VALUE, "the program asks several models, %s; write --model OLD=NEW",
                    sn_as_text(shown));
    else
        result = sn_replace_model(ir, old, equals ? equals + 1 : choice);
    free(old);
    sn_release(sn_build("(ooo)", ir, models, shown));
    return result;
}

sn_ir *program_from(const char *path, const sn_value *given) {
    sn_ir *ir = sn_ir_load(path);
    for (size_t i = 0; sn_item(sn_field(given, "model"), i); i++)
        ir = with_model(ir, sn_as_text(sn_item(sn_field(given, "model"), i)));
    return ir;
}

sn_value *columns_from(const sn_value *given, const char *flag_name) {
    const sn_value *pairs = sn_field(given, flag_name);
    sn_value *columns = sn_build("{}");
    for (size_t i = 0; sn_item(pairs, i); i++) {
        const char *pair = sn_as_text(sn_item(pairs, i)), *equals = strchr(pair, '=');
        char *name = equals ? strndup(pair, (size_t)(equals - pair)) : NULL;
        columns = with(
            columns, name ? name : "",
            name ? sn_string(equals + 1)
                 : sn_fail(SN_FAULT_VALUE, "--%s takes NAME=COLUMN, not \"%s\"", flag_name, pair));
        free(name);
    }
    return columns;
}

sn_value *journal_from(const sn_value *given, const char *beside, const char *input) {
    const char *named = text_of(given, "journal"), *output = text_of(given, "output");
    if (sn_field(given, "no-journal") && named)
        return sn_fail(SN_FAULT_VALUE, "--no-journal does not go with --journal");
    if (sn_field(given, "no-journal") || (!named && !beside))
        return sn_none();
    char *path = NULL;
    if (asprintf(&path, named ? "%s" : "%s.journal", named ? named : beside) < 0)
        return sn_fail(SN_FAULT_MEMORY, "out of memory");
    sn_value *result =
        !strcmp(path, input) || (output && !strcmp(path, output))
            ? sn_fail(SN_FAULT_VALUE, "the journal needs a file of its own, not %s", path)
            : sn_string(path);
    free(path);
    return result;
}

static sn_value *with_settings(sn_value *settings, const flag *flags, const sn_value *given) {
    for (const flag *f = flags; f->name; f++) {
        char name[32];
        snprintf(name, sizeof name, "%s", f->name);
        if (strchr(name, '-'))
            *strchr(name, '-') = '_';
        if (f->is_setting && sn_field(given, f->name))
            settings = with(settings, name, sn_retain(sn_field(given, f->name)));
    }
    return settings;
}

sn_runtime *runtime_from(const command *c, const sn_value *given, sn_value *journal) {
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files)) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    const sn_value *models = sn_field(given, "models");
    sn_value *settings = with_settings(
        with_settings(sn_build("{s:v}", "journal", journal), common_flags, given), c->flags, given);
    if (models)
        settings = with(settings, "models", sn_from_json(sn_as_text(models), sn_length(models)));
    sn_runtime *runtime = sn_runtime_new(settings);
    sn_release(settings);
    return runtime;
}
