/* Encoding bytes as base64. */
#include "base/base64.h"
#include "base/sizes.h"
#include <stdint.h>
#include <string.h>

enum { GROUP_BYTES = 3, GROUP_DIGITS = 4, DIGIT_BITS = 6, DIGIT_MASK = 0x3F };

const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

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
