/* Tests on ASCII characters and on the start of a string. Unlike those of <ctype.h>, they do not
 * depend on the locale. Each test of a character also takes a byte, and is false beyond ASCII. */
#ifndef SN_BASE_ASCII_H
#define SN_BASE_ASCII_H

#include <stdbool.h>
#include <string.h>
#include <strings.h>

/* The first character beyond ASCII. In UTF-8, no byte of such a character is below this either. */
enum { FIRST_NON_ASCII = 0x80 };

/* Whether a character is a decimal digit. */
static inline bool is_digit(int character) { return character >= '0' && character <= '9'; }

/* Whether a character is one of the 26 letters, in either case. */
static inline bool is_ascii_letter(int character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

/* Whether the C string `text` starts with `prefix`. */
static inline bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Does what has_prefix does, but takes upper and lower case for the same. */
static inline bool has_prefix_in_any_case(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* Does what has_prefix does for `size` bytes, which need not end in a NUL. */
static inline bool bytes_have_prefix(const char *bytes, size_t size, const char *prefix) {
    size_t prefix_size = strlen(prefix);
    return size >= prefix_size && memcmp(bytes, prefix, prefix_size) == 0;
}

#endif
