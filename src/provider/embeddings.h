/* OpenAI's endpoint for embeddings, which lies beside that for chat completions.
 *
 * A request's `input` is a text or a list of texts. The reply that its protocol reads is {data,
 * usage}, where `data` is the server's own list. */
#ifndef SN_PROVIDER_EMBEDDINGS_H
#define SN_PROVIDER_EMBEDDINGS_H

#include "provider/target.h"

/* The most texts in one request. OpenAI takes more, but the reply must fit in memory, also from a
 * server that writes each number out. */
enum { MAX_TEXTS_PER_REQUEST = 256 };

/* The most bytes in those texts. OpenAI takes this many tokens, and each has at least one byte. */
enum { MAX_TEXT_BYTES_PER_REQUEST = 300000 };

extern const protocol embeddings_protocol;

/* Whether a target is one for embeddings. */
static inline bool gives_embeddings(const model_target *target) {
    return target->protocol == &embeddings_protocol;
}

/* Aims a new target at its provider's embeddings. Returns NULL, or a failure if it has none. */
sn_value *aim_at_embeddings(model_target *target);

/* Returns the most texts that a target takes in one request. */
size_t max_texts_for(const model_target *target);

/* Returns the items of a reply's `data` in the order of the request's `count` texts. It fails
 * unless each of those has exactly one. */
NEVER_NULL sn_value *embeddings_in_order(const sn_value *reply, size_t count);

#endif
