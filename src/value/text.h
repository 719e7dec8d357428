/* Making text values inside the engine, where the bytes are known to be valid UTF-8. */
#ifndef SN_VALUE_TEXT_H
#define SN_VALUE_TEXT_H

#include "base/buffer.h"
#include "value/layout.h"

/* Returns a text of `size` unset bytes for the caller to fill, or NULL when memory runs out. */
sn_value *text_new(size_t size);

/* Returns a text with a copy of these bytes, which it does not check. It fails only for memory. */
NEVER_NULL sn_value *text_trusted(const char *utf8, size_t size);

/* Takes `text`, and returns it with `count` more texts at its end. One that is no text counts as
 * empty. It grows in place if nobody else holds it. It fails only for memory. */
NEVER_NULL sn_value *text_append(sn_value *text, sn_value *const *more, size_t count);

/* Frees a buffer, and returns its bytes as text without checking them. It fails only for memory,
 * which includes a buffer that was exhausted. */
NEVER_NULL sn_value *buffer_finish(buffer *source);

/* Whether `value`, which may be NULL or of any kind, is a text equal to `string`. */
bool text_is(const sn_value *value, const char *string);

/* Whether each of `count` values is text. */
static inline bool are_all_text(sn_value *const *items, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (items[i]->kind != SN_TEXT)
            return false;
    }
    return true;
}

#endif
