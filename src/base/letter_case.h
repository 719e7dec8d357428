/* Whole texts in upper and in lower case, as Python's str.upper and str.lower give them. */
#ifndef SN_BASE_LETTER_CASE_H
#define SN_BASE_LETTER_CASE_H

#include "base/buffer.h"

/* Appends `size` bytes of valid UTF-8 in upper case. One character may become up to three. */
void buffer_upper_text(buffer *out, const char *utf8, size_t size);

/* Appends `size` bytes of valid UTF-8 in lower case. A sigma that ends a word gets its final form.
 */
void buffer_lower_text(buffer *out, const char *utf8, size_t size);

/* Appends `size` bytes of valid UTF-8 in lower case, but for the first letter of each word. */
void buffer_title_text(buffer *out, const char *utf8, size_t size);

/* Does the same, but only the very first character is a capital. */
void buffer_capitalized_text(buffer *out, const char *utf8, size_t size);

#endif
