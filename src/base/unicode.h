/* UTF-8 and the properties of characters. They come from utf8proc, so that no result depends on the
 * machine's locales. A character is a Unicode code point. */
#ifndef SN_BASE_UNICODE_H
#define SN_BASE_UNICODE_H

#include "base/buffer.h"
#include <stdint.h>

/* Spreadsheets and web pages leave these where a person sees a space. */
#define NO_BREAK_SPACE "\xc2\xa0"

/* UTF-16 writes a character from U+10000 on as a high and a low surrogate. They are no characters
 * themselves. */
enum { FIRST_HIGH_SURROGATE = 0xD800, FIRST_LOW_SURROGATE = 0xDC00, LAST_SURROGATE = 0xDFFF };

/* Returns how many of the `size` bytes, from the start, are valid UTF-8. */
size_t utf8_valid_prefix(const char *bytes, size_t size);

/* Whether a byte of UTF-8 is a later byte of a character, and not its first. */
static inline bool is_continuation_byte(char byte) { return (byte & 0xC0) == 0x80; }

/* Returns the character at `*cursor`, and moves the cursor past it. A byte that starts no valid
 * character counts as U+FFFD. The text must end in a whole character or in a NUL. */
uint32_t next_character(const char **cursor);

/* Appends a character as UTF-8. */
void buffer_character(buffer *out, uint32_t character);

/* Returns the number of characters in `size` bytes of valid UTF-8. */
size_t character_count(const char *utf8, size_t size);

/* Returns how many bytes the first `count` characters take, or `size` if there are fewer. */
size_t character_offset(const char *utf8, size_t size, size_t count);

/* Whether a character is white space, as Python's str.isspace has it. */
bool is_space(uint32_t character);

/* Whether a character can be shown as it is, as Python's str.isprintable has it. */
bool is_printable(uint32_t character);

/* Appends a character in lower case, for comparing texts whatever their case. So a sigma has only
 * one form. base/letter_case.h has the cases that are for people to read. */
void buffer_lower_case(buffer *out, uint32_t character);

#endif
