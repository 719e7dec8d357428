/* Finding the answer in the text of a model's reply. */
#ifndef SN_MODEL_ANSWER_H
#define SN_MODEL_ANSWER_H

#include "value/layout.h"

/* Returns the JSON value in `text`, which may be bare, in a fence, amid prose or after reasoning.
 * If there is none, or it does not follow `schema`, it returns an SN_FAULT_VALUE failure in words
 * that can be quoted to the model. If `text` is a failure it returns that. It is thread-safe. */
NEVER_NULL sn_value *answer_parse(sn_value *schema, sn_value *text);

/* Has a text remember what answer_parse has given for it and this schema, so that the next such
 * call does no work. Nothing else can tell, and if memory runs out the text only remembers nothing.
 */
void remember_answer(sn_value *text, sn_value *schema, sn_value *answer);

/* Returns an equal text that remembers no answer. A text that a program keeps should be such a one,
 * since the answer takes the place of its index of characters. It fails only for memory. */
NEVER_NULL sn_value *without_remembered_answer(sn_value *text);

#endif
