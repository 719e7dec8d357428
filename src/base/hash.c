/* A quick hash that may be stored. */
#include "base/hash.h"
#include <string.h>

/* The output function of SplitMix64, in which each bit of the input moves each of the result. */
static uint64_t scramble(uint64_t bits) {
    bits += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

uint64_t hash_number(uint64_t hash, uint64_t number) { return scramble(scramble(hash) ^ number); }

/* Returns up to eight bytes as a little-endian number. */
static uint64_t read_word(const unsigned char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    const unsigned char *rest = bytes;
    hash = hash_number(hash, size);
    for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t)) {
        hash = scramble(hash ^ read_word(rest, sizeof(uint64_t)));
        rest += sizeof(uint64_t);
    }
    if (size > 0)
        hash = scramble(hash ^ read_word(rest, size));
    return hash;
}
