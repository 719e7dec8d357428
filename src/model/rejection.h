/* The two messages by which a model is told that the program has rejected its answer. */
#ifndef SN_MODEL_REJECTION_H
#define SN_MODEL_REJECTION_H

#include "value/layout.h"

/* Takes a list of messages or a failure, and returns it with the answer and the reason added.
 * `rejection` is a record of the texts "answer" and "reason", or this fails. */
NEVER_NULL sn_value *with_rejection(sn_value *messages, const sn_value *rejection);

/* Returns the number of the messages in a list that come before the rejections at its end. */
size_t count_before_rejections(const sn_value *messages);

#endif
