/* Regular expressions: those of a JSON schema, and those of `extract`. */
#ifndef SN_MODEL_PATTERN_H
#define SN_MODEL_PATTERN_H

#include "value/layout.h"

typedef enum {
    DIALECT_PCRE2,
    DIALECT_SCHEMA /* Near to JavaScript's, in which JSON schemas are written. */
} pattern_dialect;

/* The bytes that a match extracts: those of the pattern's first group, if it has groups. */
typedef struct {
    bool is_found;
    bool is_set; /* A match may leave that group unset. */
    size_t start;
    size_t end;
} pattern_match;

/* Returns `source`, which is text, compiled into a host value that threads may share. It fails if
 * the pattern is malformed. */
NEVER_NULL sn_value *pattern_compile(const sn_value *source, pattern_dialect dialect);

/* Searches `size` bytes of valid UTF-8 for a compiled pattern. Returns NULL after setting `*match`.
 * If matching would take too long, it returns a failure that only names the limit. */
sn_value *pattern_find(const sn_value *compiled, const char *text, size_t size,
                       pattern_match *match);

/* Does both for a schema's pattern, and only sets `*found`. */
sn_value *pattern_search(const sn_value *source, const char *text, size_t size, bool *found);

#endif
