/* Mending what jansson refuses though other programs write it: half a surrogate pair, a number
 * that is too large, and Python's NaN and Infinity.
 *
 * Such a number is replaced by a stand-in: an integer that says where the number is in the original
 * text. Every integer from FIRST_STAND_IN on is replaced too, so none can pass for a stand-in. */
#ifndef SN_VALUE_JSON_MEND_H
#define SN_VALUE_JSON_MEND_H

#include "base/buffer.h"
#include <stdint.h>

/* The stand-in for a number at offset 0. */
#define FIRST_STAND_IN INT64_C(1000000000000000000)

typedef struct {
    const char *bytes; /* A NUL follows them. */
    size_t size;
    bool any_number; /* Mend NaN, the infinities and floats that are too large, too. */
} json_source;

/* Appends the mended text. */
void json_mend(buffer *out, json_source source);

/* Returns the offset in the source of what is at `mended_offset` in the mended text. */
size_t json_offset_before_mending(json_source source, size_t mended_offset);

/* Returns the size of the number or the word that a C string starts with. */
size_t json_word_size(const char *text);

/* Whether `size` bytes are an integer as JSON writes it, and one that does not fit in 64 bits. No
 * digit may follow them. */
bool is_long_integer(const char *text, size_t size);

#endif
