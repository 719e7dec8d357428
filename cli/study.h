/* What the commands eval, optimize, blame and cheapen share. Each is a study: it runs a program on
 * some rows, once or many times. */
#ifndef SN_CLI_STUDY_H
#define SN_CLI_STUDY_H

#include "command.h"

/* The lines that the commands which score rows have in their tables of flags. */
#define LABEL_FLAG                                                                                 \
    {                                                                                              \
        FLAG_LABEL, FORM_TEXTS, "label", "[FIELD=]COLUMN",                                         \
            "the right answers; repeat it for each output to score"                                \
    }
#define METRIC_FLAG                                                                                \
    {                                                                                              \
        FLAG_METRIC, FORM_TEXT, "metric", "METRIC",                                                \
            "exact (default), exact:unordered, f1, contains, close:TOLERANCE, judge:MODEL or a "   \
            "program",                                                                             \
            .words = "exact exact:unordered f1 contains close: judge:", .files = PROGRAM_FILES     \
    }

/* What differs between the studies. */
typedef struct {
    /* sn_evaluate, or a function like it. */
    sn_value *(*study)(sn_runtime *runtime, sn_ir *ir, sn_value *settings,
                       const sn_study_hooks *hooks);
    /* Returns a record of the settings that only this study has, or a failure. */
    sn_value *(*own_settings)(const arguments *args);
    /* Hands the result to the user, and returns the exit status. */
    int (*deliver)(const arguments *args, sn_value *result);
    const char *journal_beside; /* The file after which the journal is named by default. */
} study_request;

/* Runs a study and delivers its result, or else says what went wrong. Returns the exit status. */
int run_study(const arguments *args, const study_request *request);

/* Prints a result's summary, or under --json keeps all its fields. Returns the exit status. */
int print_study_result(const arguments *args, sn_value *result);

/* Saves a result's program where -o says, and prints the result. Returns the exit status. */
int deliver_program(const arguments *args, sn_value *result);

#endif
