/* Mending JSON for jansson. These functions read text that ends in a NUL. */
#include "value/json_mend.h"
#include "base/ascii.h"
#include "base/decimal.h"
#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>

/* ---- Escapes ---- */

enum { UNICODE_ESCAPE_SIZE = 6, SURROGATE_PAIR_SIZE = 12 };

/* Whether `text` starts with an escape \uDxxx whose second digit is among `second_digits`. */
static bool starts_with_surrogate(const char *text, const char *second_digits) {
    if (text[0] != '\\' || text[1] != 'u' || (text[2] != 'd' && text[2] != 'D'))
        return false;
    if (text[3] == '\0' || strchr(second_digits, text[3]) == NULL)
        return false;
    return isxdigit((unsigned char)text[4]) && isxdigit((unsigned char)text[5]);
}

/* Copies the escape at `text`, and returns its size. Half a surrogate pair becomes U+FFFD. */
static size_t mend_escape(buffer *out, const char *text) {
    bool is_high = starts_with_surrogate(text, "89abAB");
    if (is_high && starts_with_surrogate(text + UNICODE_ESCAPE_SIZE, "cdefCDEF")) {
        buffer_add(out, text, SURROGATE_PAIR_SIZE);
        return SURROGATE_PAIR_SIZE;
    }
    if (is_high || starts_with_surrogate(text, "cdefCDEF")) {
        buffer_string(out, "\\ufffd");
        return UNICODE_ESCAPE_SIZE;
    }

    /* The escaped character is copied too, so that it is not taken for the end of the string. */
    size_t size = text[1] != '\0' ? 2 : 1;
    buffer_add(out, text, size);
    return size;
}

/* Whether the string whose first character is at `text` is a key. */
static bool is_key(const char *text) {
    text += strcspn(text, "\"\\");
    while (text[0] == '\\' && text[1] != '\0')
        text += 2 + strcspn(text + 2, "\"\\");
    return text[0] == '"' && text[1 + strspn(text + 1, " \t\r\n")] == ':';
}

/* ---- Numbers ---- */

static bool is_word_byte(char byte) {
    return is_digit(byte) || is_ascii_letter(byte) || byte == '+' || byte == '-' || byte == '.';
}

size_t json_word_size(const char *text) {
    size_t size = 0;
    while (is_word_byte(text[size]))
        size++;
    return size;
}

/* Whether `size` bytes are an integer other than 0, as JSON writes it. */
static bool is_integer(const char *text, size_t size) {
    const char *digits = text;
    if (*digits == '-')
        digits++;
    return *digits >= '1' && *digits <= '9' && digits + strspn(digits, "0123456789") == text + size;
}

bool is_long_integer(const char *text, size_t size) {
    if (!is_integer(text, size))
        return false;
    errno = 0;
    (void)strtoll(text, NULL, 10);
    return errno == ERANGE;
}

static bool word_is(const char *word, size_t size, const char *wanted) {
    return size == strlen(wanted) && has_prefix(word, wanted);
}

static bool is_too_large_for_float(const char *word, size_t size) {
    json_error_t error;
    json_t *number = json_loadb(word, size, JSON_DECODE_ANY, &error);
    if (number != NULL) {
        json_decref(number);
        return false;
    }
    bool has_read_all = (size_t)error.position == size;
    return has_read_all && json_error_code(&error) == json_error_numeric_overflow;
}

static bool needs_stand_in(const char *word, size_t size, bool any_number) {
    /* A number in the place of a key is a mistake, which the complaint should quote as it is. */
    const char *after = word + size;
    if (after[strspn(after, " \t\r\n")] == ':')
        return false;

    if (is_integer(word, size))
        return is_long_integer(word, size) || strtoll(word, NULL, 10) >= FIRST_STAND_IN;
    if (!any_number)
        return false;
    return word_is(word, size, "NaN") || word_is(word, size, "Infinity") ||
           word_is(word, size, "-Infinity") || is_too_large_for_float(word, size);
}

/* ---- The whole text ---- */

/* Copies the word at `offset`, or its stand-in. Returns the word's size. */
static size_t mend_word(buffer *out, json_source source, size_t offset) {
    const char *word = source.bytes + offset;
    size_t size = json_word_size(word);
    if (needs_stand_in(word, size, source.any_number))
        buffer_int(out, FIRST_STAND_IN + (int64_t)offset);
    else
        buffer_add(out, word, size);
    return size;
}

/* Mends until `out` has `limit` bytes or the source ends. Returns how much of that it has read. */
static size_t mend_up_to(buffer *out, json_source source, size_t limit) {
    bool in_string = false;
    bool in_lenient_key = false; /* jansson refuses a NUL in a key. */
    size_t offset = 0;
    while (offset < source.size && out->size < limit) {
        char byte = source.bytes[offset];
        if (!in_string && is_word_byte(byte)) {
            offset += mend_word(out, source, offset);
        } else if (in_lenient_key && has_prefix(source.bytes + offset, "\\u0000")) {
            buffer_string(out, "\\ufffd");
            offset += UNICODE_ESCAPE_SIZE;
        } else if (byte == '\\') {
            offset += mend_escape(out, source.bytes + offset);
        } else {
            if (byte == '"') {
                in_string = !in_string;
                in_lenient_key =
                    in_string && source.any_number && is_key(source.bytes + offset + 1);
            }
            buffer_char(out, byte);
            offset++;
        }
    }
    return offset;
}

void json_mend(buffer *out, json_source source) { mend_up_to(out, source, SIZE_MAX); }

size_t json_offset_before_mending(json_source source, size_t mended_offset) {
    buffer start = {0};
    size_t offset = mend_up_to(&start, source, mended_offset);
    buffer_free(&start);
    return offset;
}
