/* For the rewrite move: the placeholders of a prompt that is a template for `format`. */
#ifndef SN_OPTIMIZE_MOVES_PLACEHOLDERS_H
#define SN_OPTIMIZE_MOVES_PLACEHOLDERS_H

#include "eval/study.h"

/* Returns each placeholder in a text, such as {text}, {0} or {n:>3}, with its braces and in order.
 * The text need not be a template: other braces, such as those of JSON, are passed over. */
values find_placeholders(study_state *study, const sn_value *text);

#endif
