/* Values cut to a width. */
#include "eval/clipped.h"
#include "base/unicode.h"
#include "value/repr.h"

enum { ELLIPSIS = 0x2026 };

size_t write_clipped(buffer *out, const sn_value *value, size_t width) {
    short_repr shown = short_repr_of(value);
    const char *cursor = shown.text;
    if (value->kind == SN_TEXT)
        cursor = sn_as_text(value);

    size_t count = 0;
    while (*cursor != '\0' && count < width) {
        uint32_t character = next_character(&cursor);
        count++;
        if (count == width && *cursor != '\0')
            character = ELLIPSIS;
        else if (!is_printable(character))
            character = ' ';
        buffer_character(out, character);
    }
    return count;
}
