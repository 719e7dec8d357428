/* The report's first pass: a little about every call in a journal, grouped by row and by model. */
#ifndef SN_REPORT_SURVEY_H
#define SN_REPORT_SURVEY_H

#include "journal/scan.h"

/* The page knows these by their numbers, in its list KINDS. */
typedef enum { CALL_ANSWERED, CALL_FEEDBACK, CALL_FAILED, CALL_KIND_COUNT } call_kind;

typedef struct {
    int64_t id;         /* The number of its reply in the journal. */
    size_t next_in_row; /* The index of the next call of the same row, if there is one. */
    double end;         /* When it was stored, in seconds. */
    double seconds;
    call_kind kind;
} surveyed_call;

/* The calls that were made for one row of a data set. There is at least one. */
typedef struct {
    int64_t number;  /* From 1, or 0 for the calls that belong to no row. */
    sn_value *about; /* Text: the start of its input. */
    size_t call_count;
    size_t first_call; /* Indexes into the survey's calls. */
    size_t last_call;
    bool is_notable; /* One of its calls failed, or passed on feedback. */
    bool matches;    /* It mentions the text to match, or there is none. */
} surveyed_row;

typedef struct {
    sn_value *name; /* Text: that of the model or the tool. */
    size_t calls;
    size_t failed_calls;
    double input_tokens;
    double output_tokens;
    double cost;
    double seconds;
} model_totals;

/* It starts zeroed but for `match`, and owns all else. Each array is in the order first met. */
typedef struct {
    const char *match; /* The text that rows must mention to be shown, or NULL. */

    surveyed_call *calls;
    size_t call_count;
    size_t call_capacity;

    surveyed_row *rows;
    size_t row_count;
    size_t row_capacity;
    table row_indexes; /* By (number, about). */

    model_totals *models;
    size_t model_count;
    size_t model_capacity;
    table model_indexes; /* By name. */
} journal_survey;

/* Goes through every call of a journal. Returns NULL or a failure, and the caller frees the survey
 * either way. */
sn_value *survey_journal(journal_survey *survey, journal *source);

/* Frees what a survey has gathered. */
void survey_free(journal_survey *survey);

/* Whether a stored reply is the result of a tool, which may be any JSON, and not a model's. */
static inline bool is_tool_result(const journal_row *stored) {
    return text_is(stored->name, "tool");
}

#endif
