/* Encoding bytes as base64, and decoding them. */
#include "base/base64.h"
#include "base/sizes.h"
#include <limits.h>
#include <stdint.h>
#include <string.h>

enum { GROUP_BYTES = 3, GROUP_DIGITS = 4, DIGIT_BITS = 6, DIGIT_MASK = 0x3F };

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Appends the four characters that stand for one, two or three bytes. */
static void write_group(buffer *out, const unsigned char *bytes, size_t count) {
    unsigned char padded[GROUP_BYTES] = {0};
    memcpy(padded, bytes, count);
    uint32_t bits = (uint32_t)padded[0] << 16 | (uint32_t)padded[1] << 8 | padded[2];

    char group[GROUP_DIGITS] = {'=', '=', '=', '='};
    for (size_t i = 0; i <= count; i++) {
        size_t shift = DIGIT_BITS * (GROUP_DIGITS - 1 - i);
        group[i] = base64_digits[(bits >> shift) & DIGIT_MASK];
    }
    buffer_add(out, group, sizeof group);
}

void buffer_base64(buffer *out, const void *bytes, size_t size) {
    const unsigned char *source = bytes;
    for (size_t i = 0; i < size; i += GROUP_BYTES)
        write_group(out, source + i, min_size(size - i, GROUP_BYTES));
}

bool buffer_from_base64(buffer *out, const char *text, size_t size) {
    while (size > 0 && text[size - 1] == '=')
        size--;

    /* Each digit's value plus 1, so that 0 stands for a character that is no digit. */
    unsigned char values[UCHAR_MAX + 1] = {0};
    for (unsigned i = 0; i <= DIGIT_MASK; i++)
        values[(unsigned char)base64_digits[i]] = (unsigned char)(i + 1);

    for (size_t start = 0; start < size; start += GROUP_DIGITS) {
        size_t count = min_size(size - start, GROUP_DIGITS);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t value = values[(unsigned char)text[start + i]];
            if (value == 0)
                return false;
            bits |= (value - 1) << (DIGIT_BITS * (GROUP_DIGITS - 1 - i));
        }
        unsigned char group[GROUP_BYTES] = {(unsigned char)(bits >> (2 * CHAR_BIT)),
                                            (unsigned char)(bits >> CHAR_BIT), (unsigned char)bits};
        buffer_add(out, group, count - 1);
    }
    return size % GROUP_DIGITS != 1; /* One digit alone makes no byte. */
}
