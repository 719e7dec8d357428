#include "prim/unicode.h"
#include <locale.h>
#include <wctype.h>

uint32_t next_character(const char **at) {
    const unsigned char *s = (const unsigned char *)*at;
    size_t size = s[0] < 0x80 ? 1 : s[0] < 0xE0 ? 2 : s[0] < 0xF0 ? 3 : 4;
    uint32_t c = size == 1 ? s[0] : s[0] & 0xFFU >> (size + 1);
    for (size_t i = 1; i < size; i++)
        c = c << 6 | (s[i] & 0x3F);
    *at += size;
    return c;
}

void buffer_character(buffer *b, uint32_t c) {
    unsigned more = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
    buffer_char(b, (char)(more ? 0xFF80U >> more | c >> 6 * more : c));
    while (more--)
        buffer_char(b, (char)(0x80 | (c >> 6 * more & 0x3F)));
}

size_t character_count(const char *bytes, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += (bytes[i] & 0xC0) != 0x80;
    return count;
}

size_t character_offset(const char *bytes, size_t size, size_t count) {
    const char *at = bytes;
    while (at < bytes + size && count--)
        next_character(&at);
    return (size_t)(at - bytes);
}

bool is_space(uint32_t c) {
    return (c >= 9 && c <= 13) || (c >= 0x1C && c <= 0x20) || c == 0x85 || c == 0xA0 ||
           c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 ||
           c == 0x202F || c == 0x205F || c == 0x3000;
}

/* The C library's Unicode tables, whatever the process's own locale is. NULL if it has none. */
static locale_t unicode_locale(void) {
    static _Atomic(locale_t) known;
    locale_t expected = known, fresh = expected ? NULL : newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (fresh && !atomic_compare_exchange_strong(&known, &expected, fresh))
        freelocale(fresh);
    return known;
}

bool is_printable(uint32_t c) {
    if (c < 0x80)
        return c >= ' ' && c != 0x7F;
    bool invisible = c == 0xAD || (c >= 0x200B && c <= 0x200F) || (c >= 0x202A && c <= 0x202E) ||
                     (c >= 0x2060 && c <= 0x206F) || (c >= 0xE000 && c <= 0xF8FF) || c == 0xFEFF;
    return !invisible && !is_space(c) && (!unicode_locale() || iswprint_l(c, unicode_locale()));
}

uint32_t with_case(uint32_t c, bool upper) {
    if (c < 0x80 || !unicode_locale())
        return (c | 32) >= 'a' && (c | 32) <= 'z' ? (upper ? c & ~32U : c | 32) : c;
    return upper ? towupper_l(c, unicode_locale()) : towlower_l(c, unicode_locale());
}
