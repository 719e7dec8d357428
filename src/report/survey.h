/* The report's first pass: it adds up the calls of a journal by model, and indexes them by row. */
#ifndef SN_REPORT_SURVEY_H
#define SN_REPORT_SURVEY_H

#include "journal/row_index.h"

/* The page knows these by their numbers, in its list KINDS. */
typedef enum { CALL_ANSWERED, CALL_FEEDBACK, CALL_FAILED, CALL_KIND_COUNT } call_kind;

typedef struct {
    sn_value *name; /* Text: that of the model or the tool. */
    size_t calls;
    size_t failed_calls;
    double input_tokens;
    double output_tokens;
    double cost;
    double seconds;
} model_totals;

/* It starts zeroed but for `match`, and owns all else. */
typedef struct {
    const char *match; /* The text that rows must mention to be shown, or NULL. */
    row_counts rows;

    model_totals *models; /* In the order first met. */
    size_t model_count;
    size_t model_capacity;
    table model_indexes; /* By name. */
} journal_survey;

/* Goes through every call of a journal, and makes its index. There a row is notable if one of its
 * calls failed, or passed on feedback. Returns NULL or a failure, and the caller frees the survey
 * either way. */
sn_value *survey_journal(journal_survey *survey, journal *source);

/* Frees what a survey has gathered. */
void survey_free(journal_survey *survey);

/* ---- Kinds of call. A user's call may have any name, so a name alone decides nothing. ---- */

/* Whether a stored reply is the result of a tool, which may be any JSON, and not a model's. */
bool is_tool_result(const journal_row *stored);

/* Whether a call is sennit's own, which passes feedback on. It needs the request. */
bool is_feedback_call(const journal_row *stored);

#endif
