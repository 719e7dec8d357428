/* An embedding: the vector that a model gives for a text. It is an array of floats with one axis.
 *
 * A request for one has an `input` in place of messages. Its reply is {embedding, usage}. */
#ifndef SN_MODEL_EMBEDDING_H
#define SN_MODEL_EMBEDDING_H

#include "model/request.h"

/* Whether a request asks for embeddings. */
static inline bool asks_for_embedding(const model_request *request) {
    return request->input != NULL;
}

/* Returns the vector in a reply's "embedding". That may be an array, a list of numbers, or the
 * base64 of little-endian floats, which have 32 bits unless the reply's "bits" is 64. It fails with
 * SN_FAULT_MODEL unless there is at least one number, and all are finite. */
NEVER_NULL sn_value *embedding_of_reply(const sn_value *reply);

/* Returns the shortest reply from which embedding_of_reply gives exactly this vector. It fails only
 * for memory. */
NEVER_NULL sn_value *embedding_packed(const sn_value *vector);

/* Returns NULL if `dimensions` is NULL or the length of the vector, and else a failure. */
sn_value *check_embedding_length(const sn_value *vector, const sn_value *dimensions,
                                 sn_fault fault);

#endif
