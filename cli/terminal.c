/* Printing text that cannot steer the terminal. _state/errors.py has the same list for Python. */
#include "terminal.h"
#include <sennit.h>
#include <string.h>

enum { LONGEST_UTF8 = 4, FIRST_NON_ASCII = 0x80, CONTINUATION_BITS = 6, CONTINUATION_MASK = 0x3F };

static const struct {
    uint32_t first;
    uint32_t last;
} steering_ranges[] = {
    {0x0000, 0x0008}, /* The controls of ASCII before the tab, */
    {0x000B, 0x001F}, /* and after the line feed. */
    {0x007F, 0x009F}, /* Delete, and the controls that stand for escape sequences. */
    {0x061C, 0x061C}, /* The Arabic letter mark. */
    {0x200E, 0x200F}, /* The marks of direction. */
    {0x2028, 0x202E}, /* The separators of lines and paragraphs, embeddings and overrides. */
    {0x2066, 0x2069}, /* The isolates. */
};

static bool can_steer(uint32_t character) {
    for (size_t i = 0; i < sizeof steering_ranges / sizeof steering_ranges[0]; i++) {
        if (character >= steering_ranges[i].first && character <= steering_ranges[i].last)
            return true;
    }
    return false;
}

/* Returns the size of the character that a C string starts with, or 0 if that is not UTF-8. */
static size_t character_size(const char *text) {
    if ((unsigned char)text[0] < FIRST_NON_ASCII)
        return 1;
    for (size_t size = 2; size <= strnlen(text, LONGEST_UTF8); size++) {
        sn_value *character = sn_text(text, size);
        bool is_valid = !sn_failed(character);
        sn_release(character);
        if (is_valid)
            return size;
    }
    return 0;
}

static uint32_t decode(const char *utf8, size_t size) {
    uint32_t character = (unsigned char)utf8[0];
    if (size > 1)
        character &= (FIRST_NON_ASCII >> size) - 1;
    for (size_t i = 1; i < size; i++)
        character = character << CONTINUATION_BITS | (utf8[i] & CONTINUATION_MASK);
    return character;
}

void print_inert(FILE *out, const char *text) {
    /* Standard error has no buffer, so what needs no change is written in runs. */
    const char *unwritten = text;
    while (*text != '\0') {
        size_t size = character_size(text);
        if (size > 0 && !can_steer(decode(text, size))) {
            text += size;
            continue;
        }

        fwrite(unwritten, 1, (size_t)(text - unwritten), out);
        if (size == 0) {
            fputc('?', out);
            text++;
        } else {
            fprintf(out, "\\u%04x", (unsigned)decode(text, size));
            text += size;
        }
        unwritten = text;
    }
    fputs(unwritten, out);
}
