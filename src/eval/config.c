/* Reading a study's settings from the caller's record. */
#include "eval/config.h"
#include "value/repr.h"

static const char *const common_settings[] = {"rows",     "label", "metric", "inputs",
                                              "encoding", "limit", NULL};

bool is_listed_setting(const sn_value *name, const char *const *names) {
    for (size_t i = 0; names[i] != NULL; i++) {
        if (text_is(name, names[i]))
            return true;
    }
    return false;
}

sn_value *study_config_read(const sn_value *settings, setting_test is_further_setting,
                            study_config *config) {
    const sn_value *names = sn_keys(settings);
    for (size_t i = 0; i < item_count(names); i++) {
        const sn_value *name = sn_item(names, i);
        if (!is_listed_setting(name, common_settings) && !is_further_setting(name))
            return sn_fail(SN_FAULT_CONFIG, "there is no setting %s", SHOW(name));
    }

    *config = (study_config){
        .rows = given_field(settings, "rows"),
        .label = given_field(settings, "label"),
        .metric = given_field(settings, "metric"),
        .inputs = given_field(settings, "inputs"),
        .encoding = given_field(settings, "encoding"),
        .limit = given_field(settings, "limit"),
    };
    return NULL;
}

sn_value *read_count_setting(const char *name, const sn_value *value, size_t least, size_t *count) {
    if (value == NULL)
        return NULL;
    if (value->kind != SN_INT || value->integer < (int64_t)least)
        return sn_fail(SN_FAULT_CONFIG, "%s must be a whole number of at least %zu, not %s", name,
                       least, SHOW(value));
    *count = (size_t)value->integer;
    return NULL;
}
