/* From the flags that the commands share to a program, its columns, a journal and a runtime. */
#include "setup.h"
#include "arguments.h"
#include "output.h"
#include "records.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* Returns the text before `equals`, which points at the "=" in `pair`. */
static sn_value *text_before(const char *pair, const char *equals) {
    return sn_text(pair, (size_t)(equals - pair));
}

/* ---- The program ---- */

static bool contains(const sn_value *list, const sn_value *item) {
    for (size_t i = 0; i < sn_length(list); i++) {
        if (sn_equal(sn_item(list, i), item))
            return true;
    }
    return false;
}

/* Returns the failure for a --model that does not fit the list of the program's models. */
static sn_value *unfit_choice(const char *choice, sn_value *models) {
    sn_value *shown = sn_repr(models);
    if (sn_failed(shown))
        return shown;

    sn_value *failure;
    if (strchr(choice, '=') != NULL)
        failure = sn_fail(SN_FAULT_KEY, "--model %s: the program's models are %s", choice,
                          sn_as_text(shown));
    else
        failure =
            sn_fail(SN_FAULT_VALUE, "the program asks several models, %s; write --model OLD=NEW",
                    sn_as_text(shown));
    sn_release(shown);
    return failure;
}

/* Returns `ir` as it is after one --model, whose text is NEW or OLD=NEW. */
static sn_ir *apply_model_choice(sn_ir *ir, sn_value *models, const char *choice) {
    const char *equals = strchr(choice, '=');
    if (equals == NULL) {
        if (sn_length(models) > 1)
            return unfit_choice(choice, models);
        return sn_replace_model(ir, NULL, choice);
    }

    sn_value *old_model = text_before(choice, equals);
    sn_ir *changed;
    if (contains(models, old_model))
        changed = sn_replace_model(ir, sn_as_text(old_model), equals + 1);
    else
        changed = unfit_choice(choice, models);
    sn_release(old_model);
    return changed;
}

sn_ir *load_program(const arguments *args, const char *path) {
    sn_ir *ir = sn_ir_load(path);
    const sn_value *choices = args->flags[FLAG_MODEL];
    for (size_t i = 0; i < sn_length(choices); i++) {
        sn_value *models = sn_ir_models(ir);
        if (sn_failed(models)) {
            sn_release(ir);
            return models;
        }
        replace(&ir, apply_model_choice(ir, models, sn_as_text(sn_item(choices, i))));
        sn_release(models);
    }
    bool learns_anew = has_flag(args, FLAG_AGREE);
    if (sn_length(choices) > 0 && sn_has_stand_ins(ir) && !learns_anew)
        say("the stand-ins were certified without --model, so their promise no longer holds");
    return ir;
}

/* ---- Columns ---- */

void set_pair(sn_value **columns, const char *pair) {
    const char *equals = strchr(pair, '=');
    sn_value *name = text_before(pair, equals);
    if (sn_failed(name)) {
        sn_release(*columns);
        *columns = name;
        return;
    }
    set_field(columns, sn_as_text(name), sn_string(equals + 1));
    sn_release(name);
}

sn_value *column_record(const sn_value *pairs, const char *flag_name) {
    sn_value *columns = sn_build("{}");
    for (size_t i = 0; i < sn_length(pairs); i++) {
        const char *pair = sn_as_text(sn_item(pairs, i));
        if (strchr(pair, '=') == NULL) {
            sn_release(columns);
            return sn_fail(SN_FAULT_VALUE, "--%s takes NAME=COLUMN, not \"%s\"", flag_name, pair);
        }
        set_pair(&columns, pair);
    }
    return columns;
}

/* ---- The journal ---- */

sn_value *choose_journal(const arguments *args, const char *beside) {
    const char *named = flag_text(args, FLAG_JOURNAL);
    if (has_flag(args, FLAG_NO_JOURNAL)) {
        if (named != NULL)
            return sn_fail(SN_FAULT_VALUE, "--no-journal does not go with --journal");
        return sn_none();
    }
    if (named != NULL)
        return sn_string(named);
    if (beside == NULL)
        return sn_none();

    char *path = NULL;
    if (asprintf(&path, "%s.journal", beside) < 0)
        return sn_fail(SN_FAULT_MEMORY, "out of memory");
    sn_value *journal = sn_string(path);
    free(path);
    return journal;
}

sn_value *check_files(sn_files files, const sn_value *journal) {
    if (sn_kind_of(journal) == SN_TEXT)
        files.journal = sn_as_text(journal);
    return sn_check_files(&files);
}

/* ---- The runtime ---- */

/* Each request in flight may need a descriptor, and the usual limit on those is low. */
static void raise_open_file_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    rlim_t wanted = limit.rlim_max;
#ifdef OPEN_MAX
    /* macOS reports no hard limit, and yet may refuse more than this. */
    if (wanted > OPEN_MAX)
        wanted = OPEN_MAX;
#endif
    if (wanted > limit.rlim_cur) {
        limit.rlim_cur = wanted;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* Adds the setting of each flag in the table that has one and was given. */
static void add_settings(sn_value **settings, const flag_table *flags, const arguments *args) {
    for (size_t i = 0; i < flags->count; i++) {
        const flag *known = &flags->items[i];
        if (known->setting != NULL && has_flag(args, known->id))
            set_field(settings, known->setting, sn_retain(args->flags[known->id]));
    }
}

/* Returns the record for the texts of --header, or a failure, which quotes none of them. */
static sn_value *read_headers(const sn_value *lines) {
    sn_value *headers = sn_build("{}");
    for (size_t i = 0; i < sn_length(lines) && !sn_failed(headers); i++) {
        const char *line = sn_as_text(sn_item(lines, i));
        const char *colon = strchr(line, ':');
        if (colon == NULL) {
            sn_release(headers);
            return sn_fail(SN_FAULT_CONFIG, "--header takes a name, a colon and a value");
        }
        sn_value *name = text_before(line, colon);
        const char *value = colon + 1 + strspn(colon + 1, " ");
        set_field(&headers, sn_as_text(name), sn_string(value));
        sn_release(name);
    }
    return headers;
}

sn_runtime *open_runtime(const arguments *args, sn_value *journal) {
    raise_open_file_limit();

    sn_value *settings = sn_build("{s:v}", "journal", journal);
    add_settings(&settings, &model_flags, args);
    add_settings(&settings, &args->command->flags, args);
    if (has_flag(args, FLAG_HEADER))
        set_field(&settings, "headers", read_headers(args->flags[FLAG_HEADER]));
    const char *models_json = flag_text(args, FLAG_MODELS);
    if (models_json != NULL)
        set_field(&settings, "models", sn_from_json(models_json, strlen(models_json)));

    sn_runtime *runtime = sn_runtime_new(settings);
    sn_release(settings);
    return runtime;
}
