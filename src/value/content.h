/* A hash of what a value holds, which is the same in every process and so may be stored. */
#ifndef SN_VALUE_CONTENT_H
#define SN_VALUE_CONTENT_H

#include "value/layout.h"

/* It starts zeroed. */
typedef struct {
    uint64_t hash;
    bool is_partial; /* It has met a host value, whose content the engine cannot see. */
} content_hash;

/* Adds a value to a hash. A tuple counts as its items do one after another, and the order of a
 * record's keys counts for nothing. A type, a program or a failure counts only by its kind. */
void content_add(content_hash *content, const sn_value *value);

/* Returns the hash of a row's inputs, or 0 if it cannot tell that row from others. */
static inline uint64_t content_of_row(content_hash content) {
    return content.is_partial ? 0 : content.hash;
}

#endif
