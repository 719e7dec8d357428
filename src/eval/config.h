/* The settings that an evaluation and an optimisation have in common. */
#ifndef SN_EVAL_CONFIG_H
#define SN_EVAL_CONFIG_H

#include "value/value.h"

/* Each field is borrowed from the caller's record, and is NULL if the setting is absent or none.
 * The code that uses a field checks it, since most checks need the program or the data. */
typedef struct {
    sn_value *rows;     /* A file's path, or a list of records. */
    sn_value *label;    /* The column of right answers, or a record from fields to columns. */
    sn_value *metric;   /* A program, or a record that names a built-in metric. */
    sn_value *inputs;   /* A record that gives arguments other columns than those of their names. */
    sn_value *encoding; /* The file's encoding, where it cannot be told. */
    sn_value *limit;    /* The most rows to read. */
} study_config;

/* Says whether an evaluation or an optimisation has a further setting of this name. */
typedef bool (*setting_test)(const sn_value *name);

/* Fills `config` from a record of settings, which may be NULL. Returns NULL, or else a failure for
 * the first setting that is neither one of the above nor accepted by `is_further_setting`. */
sn_value *study_config_read(const sn_value *settings, setting_test is_further_setting,
                            study_config *config);

/* Whether `name` is among `names`, which end with NULL. */
bool is_listed_setting(const sn_value *name, const char *const *names);

/* Stores in `*count` a setting that must be a whole number of at least `least`. If `value` is NULL,
 * `*count` keeps its default. Returns NULL, or else a failure that calls the setting `name`. */
sn_value *read_count_setting(const char *name, const sn_value *value, size_t least, size_t *count);

#endif
