/* For the rewrite move: asking a model for a better prompt, and reading its reply. */
#ifndef SN_OPTIMIZE_MOVES_REWRITE_REQUEST_H
#define SN_OPTIMIZE_MOVES_REWRITE_REQUEST_H

#include "optimize/proposal.h"

/* Returns, as text, what was wrong with a miss: its error, or the metric's note, or its score. */
sn_value *describe_miss(study_state *study, const row_outcome *miss);

/* Appends one miss as the case with this number, for the writer to read. `advice` is the feedback
 * that reached the prompt from it, or NULL. */
void write_case(study_state *study, buffer *cases, size_t number, const row_outcome *miss,
                const sn_value *advice);

/* What came of asking for a prompt. Unless the study fails, exactly one of the two is set. */
typedef struct {
    sn_value *prompt; /* Text, which may be empty. */
    sn_value *error;  /* Text: why there is no prompt. */
} written_prompt;

/* Asks the model with this name to rewrite `old_prompt`, with one call. The proposal's `feedback`
 * is the text of the cases, and its `about` describes the call in the journal. */
written_prompt request_rewrite(search_state *search, sn_value *model, const sn_value *old_prompt,
                               const proposal *proposed);

#endif
