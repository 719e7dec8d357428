/* Unicode, on top of utf8proc. Most text is ASCII, so the loops over text pass that by quickly. */
#include "base/unicode.h"
#include "base/ascii.h"
#include <string.h>
#include <utf8proc.h>

enum { FINAL_SIGMA = 0x3C2, SMALL_SIGMA = 0x3C3, REPLACEMENT_CHARACTER = 0xFFFD, LONGEST_UTF8 = 4 };

/* Whether `count` words of eight bytes are all ASCII. */
static inline bool are_ascii_words(const char *bytes, size_t count) {
    const uint64_t high_bits = 0x8080808080808080;
    uint64_t all_bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        memcpy(&word, bytes + (i * sizeof word), sizeof word);
        all_bits |= word;
    }
    return (all_bits & high_bits) == 0;
}

/* Returns how many bytes from the start are ASCII, counting in whole words. */
static size_t ascii_words_prefix(const char *bytes, size_t size) {
    enum { WORD_SIZE = sizeof(uint64_t), STRIDE_WORDS = 4, STRIDE = STRIDE_WORDS * WORD_SIZE };
    size_t done = 0;
    while (done + STRIDE <= size && are_ascii_words(bytes + done, STRIDE_WORDS))
        done += STRIDE;
    while (done + WORD_SIZE <= size && are_ascii_words(bytes + done, 1))
        done += WORD_SIZE;
    return done;
}

size_t utf8_valid_prefix(const char *bytes, size_t size) {
    size_t done = ascii_words_prefix(bytes, size);
    while (done < size) {
        const utf8proc_uint8_t *start = (const utf8proc_uint8_t *)bytes + done;
        if (*start < FIRST_NON_ASCII) {
            done++;
            continue;
        }

        utf8proc_int32_t character;
        utf8proc_ssize_t width =
            utf8proc_iterate(start, (utf8proc_ssize_t)(size - done), &character);
        if (width < 0)
            break;
        done += (size_t)width;
    }
    return done;
}

uint32_t next_character(const char **cursor) {
    const utf8proc_uint8_t *start = (const utf8proc_uint8_t *)*cursor;
    if (*start < FIRST_NON_ASCII) {
        *cursor += 1;
        return *start;
    }

    utf8proc_int32_t character;
    utf8proc_ssize_t width = utf8proc_iterate(start, LONGEST_UTF8, &character);
    if (width < 0) {
        *cursor += 1;
        return REPLACEMENT_CHARACTER;
    }
    *cursor += width;
    return (uint32_t)character;
}

void buffer_character(buffer *out, uint32_t character) {
    utf8proc_uint8_t bytes[LONGEST_UTF8];
    utf8proc_ssize_t size = utf8proc_encode_char((utf8proc_int32_t)character, bytes);
    buffer_add(out, bytes, (size_t)size);
}

size_t character_count(const char *utf8, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        if (!is_continuation_byte(utf8[i]))
            count++;
    }
    return count;
}

size_t character_offset(const char *utf8, size_t size, size_t count) {
    const char *cursor = utf8;
    for (size_t i = 0; i < count && cursor < utf8 + size; i++)
        next_character(&cursor);
    return (size_t)(cursor - utf8);
}

bool is_space(uint32_t character) {
    const utf8proc_property_t *property = utf8proc_get_property((utf8proc_int32_t)character);
    return property->category == UTF8PROC_CATEGORY_ZS ||
           property->bidi_class == UTF8PROC_BIDI_CLASS_WS ||
           property->bidi_class == UTF8PROC_BIDI_CLASS_B ||
           property->bidi_class == UTF8PROC_BIDI_CLASS_S;
}

bool is_printable(uint32_t character) {
    switch (utf8proc_category((utf8proc_int32_t)character)) {
    case UTF8PROC_CATEGORY_CC: /* Controls. */
    case UTF8PROC_CATEGORY_CF: /* Marks that only steer the layout. */
    case UTF8PROC_CATEGORY_CS: /* Surrogates. */
    case UTF8PROC_CATEGORY_CO: /* For private use. */
    case UTF8PROC_CATEGORY_CN: /* Unassigned. */
    case UTF8PROC_CATEGORY_ZL: /* The line separator. */
    case UTF8PROC_CATEGORY_ZP: /* The paragraph separator. */
        return false;
    case UTF8PROC_CATEGORY_ZS: /* Spaces. */
        return character == ' ';
    default:
        return true;
    }
}

void buffer_lower_case(buffer *out, uint32_t character) {
    if (character == FINAL_SIGMA)
        character = SMALL_SIGMA;
    buffer_character(out, (uint32_t)utf8proc_tolower((utf8proc_int32_t)character));
}
