/* What a word of the text form is, for its writer and its reader alike. Words are ASCII, whatever
 * the locale. A name that is no word is written between quotes. */
#ifndef SN_IR_TEXT_WORDS_H
#define SN_IR_TEXT_WORDS_H

#include "base/ascii.h"

/* What opens and closes a block, which is a text of several lines. */
#define BLOCK_QUOTES "\"\"\""
enum { BLOCK_QUOTES_SIZE = sizeof BLOCK_QUOTES - 1 };

/* Whether a byte may be the first of a word. */
static inline bool starts_word(char byte) { return byte == '_' || is_ascii_letter(byte); }

/* Whether a byte may be a later one of a word, such as "host.search_2". */
static inline bool continues_word(char byte) {
    return starts_word(byte) || is_digit(byte) || byte == '.';
}

/* Returns the first byte of a C string that cannot continue a word. */
static inline const char *end_of_word(const char *text) {
    while (continues_word(*text))
        text++;
    return text;
}

#endif
