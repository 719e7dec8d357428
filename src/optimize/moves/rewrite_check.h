/* For the rewrite move: the checks that a new prompt must pass before any call is spent on it. */
#ifndef SN_OPTIMIZE_MOVES_REWRITE_CHECK_H
#define SN_OPTIMIZE_MOVES_REWRITE_CHECK_H

#include "eval/outcome.h"

/* Returns, as text, why `new_prompt` will not do in place of `old_prompt`, or NULL if it will.
 * `misses` are the rows that its writer was shown. */
sn_value *objection_to_rewrite(study_state *study, sn_value *old_prompt, sn_value *new_prompt,
                               outcome_list misses);

#endif
